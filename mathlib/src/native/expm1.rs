//! e^x − 1, and the precise exponential that the hyperbolic functions, `erfc` and `tgamma` share.

use vulp::prelude::*;

use super::arithmetic::clamp_magnitude;
use super::coefficients::expm1_tail;
use super::exp::{OUT_OF_RANGE, reduce_by_ln_2};
use crate::format::power_of_two;
use crate::pair::{Pair, fast_two_sum, normalized, pair, rounded, two_product, two_sum};

/// Below this, e^x − 1 and ln(1 + x) round to x.
pub(super) const NEGLIGIBLE: f64 = f64::EPSILON / 4.0;
/// Below this, e^x − 1 rounds to −1.
const SATURATED: f64 = -40.0;

/// e^x − 1, within 0.7 ulp.
///
/// With x = k·ln 2 + r, it is 2^k·((e^r − 1) + (1 − 2^−k)), and both terms are pairs.
#[device]
pub fn expm1_f64(x: f64) -> f64 {
    let clamped = if x < SATURATED { SATURATED } else { clamp_magnitude(x, OUT_OF_RANGE) };
    let (p, k) = expm1_reduced(pair(clamped, 0.0));
    let half = k >> 1;
    let result = rounded(scaled_expm1(p, k)) * power_of_two::<f64>(half) * power_of_two::<f64>(k - half);
    if x.abs() >= NEGLIGIBLE { result } else { x }
}

/// (p, k) with e^x = 2^k·(1 + p), for |x| ≤ 1100. p is good to 56 bits, since its first two terms are exact.
#[device]
pub(super) fn expm1_reduced(x: Pair<f64>) -> (Pair<f64>, i32) {
    let (reduced, k) = reduce_by_ln_2(x.high);
    let r = two_sum(reduced.high, reduced.low + x.low);
    let square = two_product(r.high, r.high);
    let leading = fast_two_sum(r.high, 0.5 * square.high);
    let small = leading.low + (0.5 * square.low + (r.low + r.low * leading.high));
    (fast_two_sum(leading.high, small + square.high * r.high * expm1_tail(r.high)), k)
}

/// (e^x − 1)/2^k, from what [`expm1_reduced`] gives.
#[device]
pub(super) fn scaled_expm1(p: Pair<f64>, k: i32) -> Pair<f64> {
    normalized(two_sum(1.0, -inverse_power(k)) + p)
}

/// 2^−k, or 2^−200 if that is more, which is as negligible beside 1 and keeps products clear of the subnormals.
#[device]
pub(super) fn inverse_power(k: i32) -> f64 {
    power_of_two(-k.min(200))
}
