use vulp::prelude::*;

use super::exp::expm1_reduced;
use super::{quotient, rounded};
use crate::pair::{add_f32, fast_two_sum_f32, power_of_two_f32};

/// Below this, tanh x rounds to x.
const LINEAR_BELOW: f32 = 1.0 / 8192.0;
/// From here on, it rounds to 1.
const SATURATED: f32 = 10.0;

/// tanh x. With e^(2|x|) = 2^k·(1 + p), it is (1 − 2^−k + p)/(1 + 2^−k + p).
#[device]
pub fn tanh_in_pairs(x: f32) -> (f32, bool) {
    let (p, k) = expm1_reduced(2.0 * if x.abs() < SATURATED { x.abs() } else { SATURATED });
    let offset = power_of_two_f32(-k);
    let (result, is_sure) =
        rounded(quotient(add_f32(fast_two_sum_f32(1.0, -offset), p), add_f32(fast_two_sum_f32(1.0, offset), p)));
    if x.abs() >= LINEAR_BELOW { (result.copysign(x), is_sure) } else { (x, true) }
}
