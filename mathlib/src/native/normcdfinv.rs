use vulp::prelude::*;

use super::arithmetic::{normalized, rounded};
use super::coefficients::SQRT_2;
use super::erfinv::{inverse, or_at_ends};
use crate::pair::{fast_two_sum_f64, multiply_f64, unpack_f64};

/// The quantile function of the standard normal distribution, within 0.85 ulp: −√2·erfcinv 2p, in pairs.
#[device]
pub fn normcdfinv_f64(p: f64) -> f64 {
    let nearer = if p <= 0.5 { p } else { 1.0 - p };
    let (significand, exponent) = unpack_f64(nearer);
    let root = inverse(fast_two_sum_f64(1.0, -2.0 * nearer), (significand, exponent + 1));
    or_at_ends(rounded(multiply_f64(normalized(root), SQRT_2)), significand).copysign(p - 0.5)
}
