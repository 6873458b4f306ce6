//! e^x − 1.

use vulp::prelude::*;

use super::coefficients::expm1_tail;
use super::exp::{NORMAL, exactly, reduce, scaled};
use super::{TINY, round_series, times};
use crate::hardware::multiply_add;
use crate::pair::{Pair, add_ordered, fast_two_sum, pair, two_product, two_sum};

/// (s, t) with e^x = s + t, within 2^−46 of s. s is 1 if x is near 0, and t is then within 2^−40 of itself.
#[device]
pub(super) fn split_exp(x: f32) -> (f32, Pair<f32>) {
    let reduced = reduce(exactly(x));
    let r = reduced.rest.high;
    let quadratic = two_product(0.5 * r, r);
    let sum = fast_two_sum(r, quadratic.high);
    let small_terms = multiply_add(quadratic.high * r, expm1_tail(r), quadratic.low);
    // The low part of the argument counts for e^r times itself.
    let from_low = multiply_add(reduced.rest.low, sum.high, reduced.rest.low);
    let power = scaled(reduced.power, reduced.exponent);
    (power, times(pair(sum.high, (sum.low + small_terms) + from_low), power))
}

/// e^x − 1 within its [`error_of`](super::error_of()), for [`TINY`] ≤ |x| < [`NORMAL`].
///
/// That is worst near ±2^−8.5, where the table's low part is 2^−15.5 of the result.
#[device]
pub(super) fn expm1_of(x: f32) -> Pair<f32> {
    let (power, rest) = split_exp(x);
    add_ordered(two_sum(power, -1.0), rest)
}

/// e^x − 1. It reduces x as the exponential does, and keeps the quadratic term in a pair too, since 1 may cancel.
#[device]
pub fn expm1_in_pairs(x: f32) -> (f32, bool) {
    let (result, is_sure) = round_series(expm1_of(x));
    (result, is_sure & (x.abs() >= TINY) & (x.abs() < NORMAL))
}

/// e^x − 1 where that rounds to x, −1 or ∞.
#[device]
pub fn expm1_at_edges(x: f32) -> (f32, bool) {
    if x.abs() < TINY { (x, true) } else { (if x < 0.0 { -1.0 } else { f32::INFINITY }, x <= -NORMAL || x > 89.0) }
}
