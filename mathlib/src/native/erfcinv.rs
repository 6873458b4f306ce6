//! The inverse of the complementary error function.

use vulp::prelude::*;

use super::erfinv::{erfinv_pair, with_erfinv_special_values};
use crate::format::unpack;
use crate::pair::{fast_two_sum, rounded};

/// The x with erfc x = p, within 0.85 ulp: erfinv(1 − p), with that argument in a pair and p kept whole.
#[device]
pub fn erfcinv_f64(p: f64) -> f64 {
    let complement = if p <= 1.0 { p } else { 2.0 - p };
    let (significand, exponent) = unpack(complement);
    let x = erfinv_pair(fast_two_sum(1.0, -complement), significand, exponent);
    with_erfinv_special_values(rounded(x), significand).copysign(1.0 - p)
}
