//! The inverse hyperbolic sine, cosine and tangent.
//!
//! Each is the logarithm of a pair, whose relative error becomes an absolute one. So they are less often sure the
//! smaller the result is, and there the function for the edges has a series.

use vulp::prelude::*;

use super::log::log_of_pair;
use super::quotient::quotient;
use super::{error_of, round_within, two_to};
use crate::hardware::{estimate_reciprocal_root, multiply_add};
use crate::pair::{Pair, fast_two_sum, pair, two_product, two_sum};

/// Below this, x² is far from overflow.
const SQUARE_LIMIT: f32 = two_to(60);
/// The series is for less than this. Its first missing term is then below 2^−25 of its cubic one.
const SERIES_LIMIT: f32 = two_to(-6);
/// Below this, the series rounds to x.
const LINEAR_LIMIT: f32 = two_to(-13);

/// ln x for an x that is at least 1, and is within 2^−41 of its value.
#[device]
fn rounded_log(x: Pair<f32>) -> (f32, bool) {
    let log = log_of_pair(x);
    round_within(log, error_of(log) + const { two_to(-41) })
}

/// x + √(x² + `one`) within 2^−42, relatively, where `one` is ±1. The root takes one of Newton's steps from an estimate.
#[device]
fn plus_root(x: f32, one: f32) -> Pair<f32> {
    let square = two_product(x, x);
    let sum = two_sum(square.high, one);
    let low = sum.low + square.low;
    let radicand = sum.high + low;

    let inverse = estimate_reciprocal_root(radicand);
    let root = radicand * inverse;
    let root_squared = two_product(root, root);
    let residual = ((sum.high - root_squared.high) + low) - root_squared.low;
    let total = two_sum(x, root);
    pair(total.high, multiply_add(0.5 * residual, inverse, total.low))
}

/// x + cubic·x³ + quintic·x⁵, for a small x. What follows x is rounded six times.
#[device]
fn series(x: f32, cubic: f32, quintic: f32) -> (f32, bool) {
    let square = x * x;
    let tail = square * x * multiply_add(square, quintic, cubic);
    let (result, is_sure) = round_within(pair(x, tail), tail * const { two_to(-21) });
    let is_linear = x.abs() < LINEAR_LIMIT;
    (if is_linear { x } else { result }, is_linear | (is_sure & (x.abs() < SERIES_LIMIT)))
}

/// asinh x, whose magnitude is ln(|x| + √(x² + 1)).
#[device]
pub fn asinh_in_pairs(x: f32) -> (f32, bool) {
    let (result, is_sure) = rounded_log(plus_root(x.abs(), 1.0));
    (result.copysign(x), is_sure & (x.abs() < SQUARE_LIMIT))
}

/// asinh x for a small or an infinite x.
#[device]
pub fn asinh_at_edges(x: f32) -> (f32, bool) {
    let (result, is_sure) = series(x, const { -1.0 / 6.0 }, const { 3.0 / 40.0 });
    (if x.is_infinite() { x } else { result }, is_sure | x.is_infinite())
}

/// acosh x, which is ln(x + √(x² − 1)).
#[device]
pub fn acosh_in_pairs(x: f32) -> (f32, bool) {
    let (result, is_sure) = rounded_log(plus_root(x, -1.0));
    (result, is_sure & (x > 1.0) & (x < SQUARE_LIMIT))
}

/// acosh x of 1 or infinity.
#[device]
pub fn acosh_at_edges(x: f32) -> (f32, bool) {
    if x == 1.0 { (0.0, true) } else { (x, x == f32::INFINITY) }
}

/// atanh x, whose magnitude is ½·ln((1 + |x|)/(1 − |x|)).
#[device]
pub fn atanh_in_pairs(x: f32) -> (f32, bool) {
    let (twice, is_sure) = rounded_log(quotient(fast_two_sum(1.0, x.abs()), fast_two_sum(1.0, -x.abs())));
    (twice * 0.5_f32.copysign(x), is_sure & (x.abs() < 1.0))
}

/// atanh x for a small x, or ±1.
#[device]
pub fn atanh_at_edges(x: f32) -> (f32, bool) {
    let (result, is_sure) = series(x, const { 1.0 / 3.0 }, const { 1.0 / 5.0 });
    let is_pole = x.abs() == 1.0;
    (if is_pole { f32::INFINITY.copysign(x) } else { result }, is_sure | is_pole)
}
