//! The length of a vector of two, in pairs.

use vulp::prelude::*;

use super::round_corrected;
use crate::format::is_zero;
use crate::hardware::{cancelling_multiply_add, estimate_reciprocal_root, multiply_add};
use crate::native::pairs::rounding::two_to;
use crate::pair::two_product;

/// With the longer side between these, no square overflows, and what a device may flush is under 2^−51 of their sum.
const SHORTEST: f32 = two_to(-36);
const LONGEST: f32 = two_to(60);

/// √(x² + y²). With the sum s in a pair, the estimate is r = s/√s, and the result is r + (s − r²)/(2√s).
///
/// The device's 1/√s costs the correction 5 roundings, the next term of the series 3, and computing it at most 12.
#[device]
pub fn hypot_in_pairs(x: f32, y: f32) -> (f32, bool) {
    let (long, short) = if x.abs() > y.abs() { (x, y) } else { (y, x) };
    let square = two_product(long, long);
    let sum = multiply_add(short, short, square.high);
    let sum_low = cancelling_multiply_add(short, short, square.high - sum) + square.low;

    let inverse = estimate_reciprocal_root(sum);
    let estimate = sum * inverse;
    let remainder = cancelling_multiply_add(-estimate, estimate, sum) + sum_low;
    let (result, is_sure) = round_corrected(estimate, 0.5, remainder * inverse);
    // A NaN on either side makes the sum fail both tests.
    (result, is_sure & (sum >= const { SHORTEST * SHORTEST }) & (sum <= const { LONGEST * LONGEST }))
}

/// √(x² + y²) for two zeros, for an infinity, and for tiny or huge sides, which are scaled.
#[device]
pub fn hypot_at_edges(x: f32, y: f32) -> (f32, bool) {
    if x.is_infinite() | y.is_infinite() {
        return (f32::INFINITY, true);
    }
    if is_zero(x) & is_zero(y) {
        return (0.0, true);
    }

    let is_short = (x.abs() < 1.0) & (y.abs() < 1.0);
    let (before, after) =
        if is_short { const { (two_to(90), two_to(-90)) } } else { const { (two_to(-90), two_to(90)) } };
    let (scaled, is_sure) = hypot_in_pairs(x * before, y * before);
    // Scaling may flush a subnormal side, which is negligible only beside a huge one.
    let is_kept = !is_short | ((is_zero(x) | x.is_normal()) & (is_zero(y) | y.is_normal()));
    (scaled * after, is_sure & is_kept)
}
