//! The hyperbolic tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, quotient};
use super::exp::reduce;
use super::expm1::{add_inverse_power, exp_precise};
use super::words::{clamp_magnitude, is_below, times_power_of_two};
use crate::pair::rounded;

/// From here on, tanh x rounds to 1.
const SATURATED: f64 = 20.0;

/// tanh x, within 0.7 ulp.
///
/// With e^(2|x|) = 2^k·E, it is (E − 2^−k)/(E + 2^−k), in pairs.
#[device]
pub fn tanh_f64(x: f64) -> f64 {
    let twice = times_power_of_two(clamp_magnitude(x.abs(), SATURATED), 1);
    let (power, k) = exp_precise(reduce(twice));
    let result = rounded(quotient(add_inverse_power(power, -1.0, k), add_inverse_power(power, 1.0, k)));
    if is_below(x, LINEAR_BELOW) || x.is_nan() { x } else { result.copysign(x) }
}
