//! The hyperbolic sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, quotient, round_scaled};
use super::exp::{OUT_OF_RANGE, reduce};
use super::expm1::{exp_precise, inverse_power, subtract_inverse_power};
use super::words::{clamp_magnitude, is_below};
use crate::pair::scale;

/// sinh x, within 0.7 ulp.
///
/// With E = e^|x| − 1, it is (E + E/(E + 1))/2, in which nothing cancels. The power of two is applied last, so nothing
/// overflows early.
#[device]
pub fn sinh_f64(x: f64) -> f64 {
    if is_below(x, LINEAR_BELOW) || x.is_nan() {
        return x;
    }
    let (power, k) = exp_precise(reduce(clamp_magnitude(x.abs(), OUT_OF_RANGE)));
    let e = subtract_inverse_power(power, k);
    let ratio = quotient(e, power);
    round_scaled(e + scale(ratio, inverse_power(k)), k - 1).copysign(x)
}
