use vulp::prelude::*;

use super::arithmetic::{limited, normalized, rounded};
use super::coefficients::expm1_tail;
use super::exp::{OUT_OF_RANGE, reduce};
use crate::pair::{add_f64, fast_two_sum_f64, power_of_two_f64, two_product_f64, two_sum_f64};

/// Below this, e^x − 1 and ln(1 + x) round to x.
pub(super) const NEGLIGIBLE: f64 = f64::EPSILON / 4.0;
/// Below this, e^x − 1 rounds to −1.
const SATURATED: f64 = -40.0;

/// e^x − 1, within 0.7 ulp.
///
/// With x = k·ln 2 + r, it is 2^k·((e^r − 1) + (1 − 2^−k)), and both terms are pairs.
#[device]
pub fn expm1_f64(x: f64) -> f64 {
    let (p, k) = expm1_reduced((if x < SATURATED { SATURATED } else { limited(x, OUT_OF_RANGE) }, 0.0));
    let half = k >> 1;
    let result = rounded(scaled_expm1(p, k)) * power_of_two_f64(half) * power_of_two_f64(k - half);
    if x.abs() >= NEGLIGIBLE { result } else { x }
}

/// (p, k) with e^x = 2^k·(1 + p), for |x| ≤ 1100. p is good to 56 bits, since its first two terms are exact.
#[device]
pub(super) fn expm1_reduced(x: (f64, f64)) -> ((f64, f64), i32) {
    let (reduced, k) = reduce(x.0);
    let (r, r_low) = two_sum_f64(reduced.0, reduced.1 + x.1);
    let (square, square_low) = two_product_f64(r, r);
    let (high, low) = fast_two_sum_f64(r, 0.5 * square);
    let small = low + (0.5 * square_low + (r_low + r_low * high));
    (fast_two_sum_f64(high, small + square * r * expm1_tail(r)), k)
}

/// (e^x − 1)/2^k, from what [`expm1_reduced`] gives.
#[device]
pub(super) fn scaled_expm1(p: (f64, f64), k: i32) -> (f64, f64) {
    normalized(add_f64(two_sum_f64(1.0, -inverse_power(k)), p))
}

/// 2^−k, or 2^−200 if that is more, which is as negligible beside 1 and keeps products clear of the subnormals.
#[device]
pub(super) fn inverse_power(k: i32) -> f64 {
    power_of_two_f64(-k.min(200))
}
