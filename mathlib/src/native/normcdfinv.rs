//! The quantile function of the standard normal distribution.

use vulp::prelude::*;

use super::coefficients::SQRT_2;
use super::erfinv::{erfinv_pair, with_erfinv_special_values};
use crate::format::unpack;
use crate::pair::{fast_two_sum, normalized, rounded};

/// The x with Φ(x) = p, within 0.85 ulp: −√2·erfcinv 2p, in pairs.
#[device]
pub fn normcdfinv_f64(p: f64) -> f64 {
    let tail = if p <= 0.5 { p } else { 1.0 - p };
    let (significand, exponent) = unpack(tail);
    let z = erfinv_pair(fast_two_sum(1.0, -2.0 * tail), significand, exponent + 1);
    let magnitude = rounded(normalized(z) * SQRT_2);
    with_erfinv_special_values(magnitude, significand).copysign(p - 0.5)
}
