//! The hyperbolic sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, clamp_magnitude, quotient, round_scaled};
use super::exp::OUT_OF_RANGE;
use super::expm1::{expm1_reduced, inverse_power, scaled_expm1};
use crate::pair::{one_plus, pair, scale};

/// sinh x, within 0.7 ulp.
///
/// With E = e^|x| − 1, it is (E + E/(E + 1))/2, in which nothing cancels. The power of two is applied last, so nothing
/// overflows early.
#[device]
pub fn sinh_f64(x: f64) -> f64 {
    let clamped = clamp_magnitude(x.abs(), OUT_OF_RANGE);
    let (p, k) = expm1_reduced(pair(clamped, 0.0));
    let e = scaled_expm1(p, k);
    let ratio = quotient(e, one_plus(p));
    let result = round_scaled(e + scale(ratio, inverse_power(k)), k - 1);
    if x.abs() >= LINEAR_BELOW { result.copysign(x) } else { x }
}
