//! The hyperbolic sine, cosine and tangent.

use vulp::prelude::*;

use super::exp::{NORMAL, exactly, exp_of};
use super::expm1::{expm1_of, split_exp};
use super::quotient::quotient;
use super::{TINY, error_of, round_and_test, round_within, two_to};
use crate::format::power_of_two;
use crate::pair::{add_ordered, add_small, fast_two_sum, normalized, pair, scale, two_sum};

/// Past this, sinh x and cosh x round to infinity.
const OVERFLOW: f32 = 89.5;
/// From here on, tanh x rounds to 1.
const SATURATED: f32 = 10.0;

/// sinh x. With m = e^|x| − 1 it is (m + m/(m + 1))/2, in which nothing cancels.
#[device]
pub fn sinh_in_pairs(x: f32) -> (f32, bool) {
    let m = expm1_of(x.abs());
    let power = two_sum(m.high, 1.0);
    let twice = m + quotient(m, pair(power.high, power.low + m.low));
    // Each term has up to m's error.
    let (result, is_sure) = round_within(twice, 2.0 * error_of(m));
    (result * 0.5_f32.copysign(x), is_sure & (x.abs() >= TINY) & (x.abs() < NORMAL))
}

/// sinh x where that rounds to x or to infinity.
#[device]
pub fn sinh_at_edges(x: f32) -> (f32, bool) {
    if x.abs() < TINY { (x, true) } else { (f32::INFINITY.copysign(x), x.abs() > OVERFLOW) }
}

/// cosh x. With h = e^|x|/2 it is h + 1/(4h). That has no more than h's error, and half of the quotient's.
#[device]
pub fn cosh_in_pairs(x: f32) -> (f32, bool) {
    let (significand, exponent) = exp_of(exactly(x.abs()));
    let half = scale(normalized(significand), power_of_two::<f32>(exponent - 1));
    let (result, is_sure) = round_and_test(add_ordered(half, quotient(exactly(0.25), half)), const { two_to(-38) });
    (result, is_sure & (x.abs() < NORMAL))
}

/// cosh x where that rounds to infinity.
#[device]
pub fn cosh_at_edges(x: f32) -> (f32, bool) {
    (f32::INFINITY, x.abs() > OVERFLOW)
}

/// tanh x. With m = e^(−2|x|) − 1, its magnitude is −m/(m + 2). Each sum then has a larger term that is known.
#[device]
pub fn tanh_in_pairs(x: f32) -> (f32, bool) {
    let (power, rest) = split_exp(-2.0 * x.abs());
    let m = add_ordered(fast_two_sum(-1.0, power), rest);
    let ratio = quotient(m, add_small(pair(2.0, m.low), m.high));
    // The ratio is no larger than m, and has half of its error where that matters.
    let (result, is_sure) = round_within(ratio, error_of(m));
    (result.copysign(x), is_sure & (x.abs() >= TINY) & (x.abs() < const { NORMAL / 2.0 }))
}

/// tanh x where that rounds to x or to ±1.
#[device]
pub fn tanh_at_edges(x: f32) -> (f32, bool) {
    if x.abs() < TINY { (x, true) } else { (1.0_f32.copysign(x), x.abs() >= SATURATED) }
}
