//! The inverse tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, add_exact_product, reciprocal, sum_with_exact_product};
use super::coefficients::{ATAN_HALF, ATAN_ONE, ATAN_QUARTER, RIGHT_ANGLE, atan_tail};
use super::words::{clamp_magnitude, high_word, is_below, leading_bits, truncate_to_f32};
use crate::pair::{Pair, fast_two_sum, pair, rounded};

/// From here on, atan x rounds as π/2 does.
const SATURATED: f64 = (1u64 << 60) as f64;

/// atan x, within 0.85 ulp: the angle of the point (1, |x|).
#[device]
pub fn atan_f64(x: f64) -> f64 {
    let slope = clamp_magnitude(x.abs(), SATURATED);
    let result = rounded(angle(slope, 1.0, false));
    if is_below(x, LINEAR_BELOW) || x.is_nan() { x } else { result.copysign(x) }
}

/// Plus or minus the angle of the point (x, y), or of (−x, y) if `is_left`. The low part is up to 1% of the high one.
///
/// x and y must be positive, and in the range of normal f32s. Reflects the point to a slope of at most 1, and turns it
/// back by the angle of the nearest slope c of 0, ¼, ½ and 1. That leaves a slope below 0.163, for an odd series.
#[device]
pub(super) fn angle(y: f64, x: f64, is_left: bool) -> Pair<f64> {
    let is_steep = high_word(y) > high_word(x);
    let (rise, run) = if is_steep { (x, y) } else { (y, x) };
    let right_angles = if is_steep {
        if is_left { 1.0 } else { -1.0 }
    } else if is_left {
        -2.0
    } else {
        0.0
    };

    // The slope is at least c/2, so the new rise is exact.
    let (c, turn) = nearest_slope(truncate_to_f32(rise), truncate_to_f32(run));
    let (t, estimate) = slope(add_exact_product(run, -c, rise), sum_with_exact_product(rise, c, run));

    let sum = fast_two_sum(add_exact_product(right_angles, RIGHT_ANGLE.high, turn.high), t.high);
    let small = sum.low + (add_exact_product(right_angles, RIGHT_ANGLE.low, turn.low) + t.low);
    let u = estimate * estimate;
    pair(sum.high, small + estimate * u * atan_tail(u))
}

/// Of 0, ¼, ½ and 1, the slope whose angle is about the nearest to that of rise/run, and that angle.
#[device]
fn nearest_slope(rise: f32, run: f32) -> (f64, Pair<f64>) {
    let nearest = if rise > 0.1375 * run { (0.25, ATAN_QUARTER) } else { (0.0, pair(0.0, 0.0)) };
    let nearest = if rise > 0.37 * run { (0.5, ATAN_HALF) } else { nearest };
    if rise > 0.7208 * run { (1.0, ATAN_ONE) } else { nearest }
}

/// rise/run for a normalized run: as [`quotient`](super::arithmetic::quotient()) gives it, and to 50 bits.
#[device]
fn slope(rise: f64, run: Pair<f64>) -> (Pair<f64>, f64) {
    let inverse = reciprocal(run.high);
    let estimate = rise * inverse;
    let short = leading_bits(estimate);
    let short_run = leading_bits(run.high);
    let remainder = add_exact_product(-short, short_run, rise) - short * ((run.high - short_run) + run.low);
    (pair(short, remainder * inverse), estimate)
}
