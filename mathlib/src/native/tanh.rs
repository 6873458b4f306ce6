use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, limited, quotient};
use super::expm1::expm1_reduced;
use crate::pair::{fast_two_sum_f64, power_of_two_f64};

/// From here on, tanh x rounds to 1.
const SATURATED: f64 = 20.0;

/// tanh x, within 0.7 ulp.
///
/// With e^(2|x|) = 2^k·(1 + p), it is (1 − 2^−k + p)/(1 + 2^−k + p), in pairs.
#[device]
pub fn tanh_f64(x: f64) -> f64 {
    let (p, k) = expm1_reduced((2.0 * limited(x.abs(), SATURATED), 0.0));
    let offset = power_of_two_f64(-k);
    let (result, _) = quotient(plus(fast_two_sum_f64(1.0, -offset), p), plus(fast_two_sum_f64(1.0, offset), p));
    if x.abs() >= LINEAR_BELOW { result.copysign(x) } else { x }
}

/// a + b, where a is zero or the larger.
#[device]
fn plus(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let (high, low) = fast_two_sum_f64(a.0, b.0);
    (high, low + (a.1 + b.1))
}
