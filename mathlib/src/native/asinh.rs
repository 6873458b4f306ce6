//! The inverse hyperbolic sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, root};
use super::log::log_pair;
use crate::pair::{normalized, pair, rounded, two_product};

/// From here on, √(x² ± 1) is x to 80 bits.
const HUGE: f64 = (1u64 << 40) as f64;

/// asinh x, within 0.6 ulp: ln(|x| + √(x² + 1)), in pairs.
#[device]
pub fn asinh_f64(x: f64) -> f64 {
    let result = log_of_sum(x.abs(), 1.0).copysign(x);
    if x.abs() >= LINEAR_BELOW && x.is_finite() { result } else { x }
}

/// ln(x + √(x² + offset)) for an offset of ±1. A huge x is not squared, and gives ln 2x.
#[device]
pub(super) fn log_of_sum(x: f64, offset: f64) -> f64 {
    let (sum, exponent) = if x < HUGE {
        let radicand = normalized(two_product(x, x) + pair(offset, 0.0));
        (root(radicand) + pair(x, 0.0), 0)
    } else {
        (pair(x, 0.0), 1)
    };
    rounded(log_pair(sum, exponent))
}
