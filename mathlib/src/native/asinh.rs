//! The inverse hyperbolic sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, root_of_pair};
use super::log::log_pair;
use super::words::{is_below, is_between};
use crate::pair::{fast_two_sum, pair, rounded, two_product, two_sum};

/// From here on, √(x² ± 1) is x to 80 bits.
const HUGE: f64 = (1u64 << 40) as f64;

/// asinh x, within 0.6 ulp: ln(|x| + √(x² + 1)), in pairs.
#[device]
pub fn asinh_f64(x: f64) -> f64 {
    let result = log_of_sum(x.abs(), 1.0).copysign(x);
    if is_between(x.abs(), LINEAR_BELOW, f64::INFINITY) { result } else { x }
}

/// ln(x + √(x² + offset)) for an offset of ±1. A huge x is not squared, and gives ln 2x.
#[device]
pub(super) fn log_of_sum(x: f64, offset: f64) -> f64 {
    let (sum, exponent) = if is_below(x, HUGE) {
        let square = two_product(x, x);
        let leading = two_sum(square.high, offset);
        let root = root_of_pair(fast_two_sum(leading.high, leading.low + square.low));
        let sum = two_sum(root.high, x);
        (pair(sum.high, sum.low + root.low), 0)
    } else {
        (pair(x, 0.0), 1)
    };
    rounded(log_pair(sum, exponent))
}
