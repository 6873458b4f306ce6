//! The hyperbolic tangent in pairs.

use vulp::prelude::*;

use super::exp::expm1_reduced;
use super::{quotient, round_and_test, two_to};
use crate::format::power_of_two;
use crate::pair::fast_two_sum;

/// Below this, tanh x rounds to x.
const LINEAR_BELOW: f32 = 1.0 / 8192.0;
/// From here on, it rounds to 1.
const SATURATED: f32 = 10.0;

/// tanh x. With e^(2|x|) = 2^k·(1 + p), it is (1 − 2^−k + p)/(1 + 2^−k + p).
#[device]
pub fn tanh_in_pairs(x: f32) -> (f32, bool) {
    let clamped = if x.abs() < SATURATED { x.abs() } else { SATURATED };
    let (p, k) = expm1_reduced(2.0 * clamped);
    let offset = power_of_two::<f32>(-k);
    let ratio = quotient(fast_two_sum(1.0, -offset) + p, fast_two_sum(1.0, offset) + p);
    let (result, is_sure) = round_and_test(ratio, const { two_to(-37) });
    // A NaN is left to f64, so that its bits are the same either way.
    if x.abs() >= LINEAR_BELOW { (result.copysign(x), is_sure) } else { (x, !x.is_nan()) }
}
