//! The hyperbolic tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, clamp_magnitude, quotient};
use super::expm1::expm1_reduced;
use crate::format::power_of_two;
use crate::pair::{add_ordered, fast_two_sum, pair};

/// From here on, tanh x rounds to 1.
const SATURATED: f64 = 20.0;

/// tanh x, within 0.7 ulp.
///
/// With e^(2|x|) = 2^k·(1 + p), it is (1 − 2^−k + p)/(1 + 2^−k + p), in pairs.
#[device]
pub fn tanh_f64(x: f64) -> f64 {
    let clamped = clamp_magnitude(x.abs(), SATURATED);
    let (p, k) = expm1_reduced(pair(2.0 * clamped, 0.0));
    let offset = power_of_two::<f64>(-k);
    let numerator = add_ordered(fast_two_sum(1.0, -offset), p);
    let denominator = add_ordered(fast_two_sum(1.0, offset), p);
    let result = quotient(numerator, denominator).high;
    if x.abs() >= LINEAR_BELOW { result.copysign(x) } else { x }
}
