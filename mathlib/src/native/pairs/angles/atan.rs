//! The inverse tangent, and the angle of a point, in pairs.
//!
//! Both come from the angle of a slope of at most 1. With c the multiple of 1/64 nearest that slope, a table has atan c,
//! and turning the point back by that angle leaves a slope of at most 1/128, for a short series.

use vulp::prelude::*;

use super::coefficients::{ARCTANGENTS, HALF_PI, arctangent_tail};
use super::octant::{quarter_turns, round_turned};
use crate::format::{Format, is_zero};
use crate::hardware::{cancelling_multiply_add, estimate_quotient, multiply_add};
use crate::native::pairs::rounding::{round_and_test, two_to};
use crate::pair::{Pair, fast_two_sum, pair};

const STEPS: u32 = ARCTANGENTS.len() as u32 - 1;
/// The floats around this are the multiples of a step.
const STEP_ROUNDER: f32 = f32::ROUNDER / STEPS as f32;
/// Shrinks a slope by more than its estimate may be too large. So c is never over twice the slope, and the new rise is
/// exact.
const SHRINK: f32 = 1.0 - two_to(-16);

/// From here on, what a device may flush is far below the error. Below it, a slope is its angle to 2^−120.
const LEAST_SLOPE: f32 = two_to(-60);
/// The difference between the bits of two floats with that ratio.
const WIDEST_GAP: u32 = f32::ONE_BITS - LEAST_SLOPE.to_bits();
/// Below this difference, the ratio is a normal number.
const NORMAL_GAP: u32 = 125 << 23;
/// From this one on, it rounds to zero.
const VANISHING_GAP: u32 = 152 << 23;
const MIN_POSITIVE_BITS: u32 = f32::MIN_POSITIVE.to_bits();

/// atan x. It is not sure of a tiny x, nor of a huge one.
#[device]
pub fn atan_in_pairs(x: f32) -> (f32, bool) {
    let is_steep = x.abs() > 1.0;
    let (quarters, rise, run) = if is_steep { (-1.0, 1.0, x.abs()) } else { (0.0, x.abs(), 1.0) };
    let (result, is_sure) = round_turned(quarters, 1.0, arctangent(rise, run));
    (result.copysign(x), is_sure & (x.abs() >= LEAST_SLOPE) & (x.abs() <= const { 1.0 / LEAST_SLOPE }))
}

/// atan x for a tiny x or a huge one.
#[device]
pub fn atan_at_edges(x: f32) -> (f32, bool) {
    if x.abs() < LEAST_SLOPE { (x, true) } else { (HALF_PI.high.copysign(x), x.abs() > const { 1.0 / LEAST_SLOPE }) }
}

/// The angle of the point (x, y), if both are normal numbers, and it is not next to an axis.
#[device]
pub fn atan2_in_pairs(y: f32, x: f32) -> (f32, bool) {
    let (smaller, larger, is_steep) = sorted_bits(y, x);
    let gap = larger - smaller;
    let (rise, run) = scaled(larger, gap);
    let (result, is_sure) = round_turned(quarter_turns(x, is_steep), 1.0, arctangent(rise, run));
    let are_normal = (smaller >= MIN_POSITIVE_BITS) & (larger < f32::INFINITY_BITS);
    (result.copysign(y), is_sure & are_normal & (gap < WIDEST_GAP))
}

/// The angle of a point on an axis or next to one, unless that is subnormal.
#[device]
pub fn atan2_at_edges(y: f32, x: f32) -> (f32, bool) {
    let (smaller, larger, is_steep) = sorted_bits(y, x);
    let gap = larger - smaller;
    let is_on_axis = is_zero(f32::from_bits(smaller)) | (gap >= VANISHING_GAP);
    let is_infinitely_far = (larger == f32::INFINITY_BITS) & (gap > 0);
    let is_near_axis = is_on_axis | is_infinitely_far | (gap >= WIDEST_GAP);

    let (result, is_sure) = if is_steep {
        (HALF_PI.high, true)
    } else if x.is_sign_negative() {
        (const { 2.0 * HALF_PI.high }, true)
    } else if is_on_axis | is_infinitely_far {
        (0.0, true)
    } else {
        // The angle is the slope. The whole binades of the gap are left out of the division, and put back on the bits.
        let (rise, run) = scaled(larger, gap & f32::FRACTION_MASK);
        let (slope, is_sure) = round_and_test(quotient(rise, pair(run, 0.0)), const { two_to(-41) });
        let result = f32::from_bits(slope.to_bits().wrapping_sub(gap & !f32::FRACTION_MASK));
        (result, is_sure & (smaller >= MIN_POSITIVE_BITS) & (gap < NORMAL_GAP))
    };
    (result.copysign(y), is_sure & is_near_axis & (larger <= f32::INFINITY_BITS))
}

/// The bits of the smaller magnitude and of the larger, and whether y's is the larger.
#[device]
fn sorted_bits(y: f32, x: f32) -> (u32, u32, bool) {
    let y = y.to_bits() & !f32::SIGN_BIT;
    let x = x.to_bits() & !f32::SIGN_BIT;
    (y.min(x), y.max(x), y > x)
}

/// The normal floats with the bits `larger - gap` and `larger`, both scaled so that the second is from 1 to 2.
#[device]
fn scaled(larger: u32, gap: u32) -> (f32, f32) {
    let run = f32::ONE_BITS | (larger & f32::FRACTION_MASK);
    (f32::from_bits(run.wrapping_sub(gap)), f32::from_bits(run))
}

/// atan(rise/run), for a slope of at most 1. The tail is at most 2^−15.5 of it.
#[device]
fn arctangent(rise: f32, run: f32) -> Pair<f32> {
    let shifted = multiply_add(estimate_quotient(rise, run), SHRINK, STEP_ROUNDER);
    let c = shifted - STEP_ROUNDER;
    // The limit changes only what is not sure anyway, and lets the compiler drop the bounds check.
    let row = ARCTANGENTS[(shifted.to_bits() % const { 2 * STEPS }).min(STEPS) as usize];

    let turned_rise = cancelling_multiply_add(-c, run, rise);
    let turned_run = multiply_add(c, rise, run);
    let t = quotient(turned_rise, pair(turned_run, cancelling_multiply_add(c, rise, run - turned_run)));

    // The derivative is 1 − t², and the low part is multiplied by that.
    let square = t.high * t.high;
    let tail = multiply_add(t.high, arctangent_tail(square), -t.low);
    let sum = fast_two_sum(row[0], t.high);
    pair(sum.high, multiply_add(square, tail, (sum.low + row[1]) + t.low))
}

/// a/b within 2^−41.9: an estimate that is off by up to 7 roundings, and its remainder over b, off by up to 10.
#[device]
fn quotient(a: f32, b: Pair<f32>) -> Pair<f32> {
    let inverse = estimate_quotient(1.0, b.high);
    let high = a * inverse;
    let remainder = multiply_add(-high, b.low, cancelling_multiply_add(-high, b.high, a));
    pair(high, remainder * inverse)
}
