//! The inverse sine and cosine in pairs.
//!
//! Both come from an arcsine of at most ½, which a table has in 32 pieces. Past ½, acos |x| = 2·asin √((1 − |x|)/2).

use vulp::prelude::*;

use super::coefficients::{ARCSINE_STEP, ARCSINES};
use super::octant::{quarter_turns, round_turned};
use crate::format::Format;
use crate::hardware::{cancelling_multiply_add, estimate_reciprocal_root, multiply_add};
use crate::native::pairs::rounding::two_to;
use crate::pair::{Pair, pair};

/// From here on, what a device may flush is far below the error.
const SMALLEST: f32 = two_to(-60);

/// asin x. It is not sure of a tiny x.
#[device]
pub fn asin_in_pairs(x: f32) -> (f32, bool) {
    let (is_small, factor, angle) = from_axis(x.abs());
    let (result, is_sure) = round_turned(if is_small { 0.0 } else { -1.0 }, factor, angle);
    (result.copysign(x), is_sure & (x.abs() >= SMALLEST) & (x.abs() <= 1.0))
}

/// acos x.
#[device]
pub fn acos_in_pairs(x: f32) -> (f32, bool) {
    let (is_small, factor, angle) = from_axis(x.abs());
    let (result, is_sure) = round_turned(quarter_turns(x, is_small), factor, angle);
    (result.abs(), is_sure & (x.abs() <= 1.0))
}

/// Whether x is at most ½, and a factor and an angle whose product is asin x if so, and acos x if not.
#[device]
fn from_axis(x: f32) -> (bool, f32, Pair<f32>) {
    let is_small = x <= 0.5;
    let root = root(multiply_add(x, -0.5, 0.5));
    let (factor, sine) = if is_small { (1.0, pair(x, 0.0)) } else { (2.0, root) };
    (is_small, factor, arcsine(sine))
}

/// √x within 2^−42, for an x that is zero or at least 2^−25.
#[device]
fn root(x: f32) -> Pair<f32> {
    // The sum changes only zero, which has no estimate.
    let inverse = estimate_reciprocal_root(x + SMALLEST);
    let high = x * inverse;
    pair(high, cancelling_multiply_add(-high, high, x) * (0.5 * inverse))
}

/// asin x, for x from 0 to ½. The tail is at most 2^−13.7 of it.
#[device]
fn arcsine(x: Pair<f32>) -> Pair<f32> {
    let shifted = multiply_add(x.high, const { 1.0 / ARCSINE_STEP }, f32::ROUNDER);
    let h = multiply_add(shifted - f32::ROUNDER, -ARCSINE_STEP, x.high);
    let row = ARCSINES[(shifted.to_bits() % const { ARCSINES.len() as u32 }) as usize];
    let value = pair(row[0], row[1]);
    let slope = pair(row[2], row[3]);

    // The result is value + h·chord, where the chord is `slope.high + chord_low`.
    let cubic = multiply_add(multiply_add(row[7], h, row[6]), h, row[5]);
    let quadratic = multiply_add(cubic, h, row[4]);
    let chord_low = multiply_add(quadratic, h, slope.low);
    let derivative = multiply_add(multiply_add(cubic, h, quadratic), h, slope.high + chord_low);

    let high = multiply_add(slope.high, h, value.high);
    let low = cancelling_multiply_add(slope.high, h, value.high - high) + value.low;
    let low = multiply_add(derivative, x.low, low);
    pair(high, multiply_add(chord_low, h, low))
}
