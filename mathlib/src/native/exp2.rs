//! Powers of two.

use vulp::prelude::*;

use super::arithmetic::{clamp_magnitude, round_scaled};
use super::coefficients::LN_2;
use super::exp::{OUT_OF_RANGE, exp_reduced};
use crate::format::nearest;

/// 2^x, within 0.8 ulp, and exact at the integers.
///
/// With k the integer nearest x, it is 2^k·e^r, where r = (x − k)·ln 2 is a pair.
#[device]
pub fn exp2_f64(x: f64) -> f64 {
    let clamped = clamp_magnitude(x, OUT_OF_RANGE);
    let (k, exponent) = nearest(clamped);
    let result = round_scaled(exp_reduced(LN_2 * (clamped - k)), exponent);
    if x.is_nan() { x } else { result }
}
