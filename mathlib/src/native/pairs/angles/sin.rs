//! The sine and the cosine in pairs.
//!
//! An angle is a number of steps of π/64, and a rest r. A table has the sine and the cosine of the steps. Neither
//! function has a branch, so in a kernel the two of one angle share the reduction, the row and the powers of r.

use vulp::prelude::*;

use super::TAIL_ERROR;
use super::coefficients::{SINES, STEP, STEPS_PER_RADIAN, cosine_tail, sine_tail};
use crate::format::Format;
use crate::hardware::{cancelling_multiply_add, multiply_add};
use crate::native::pairs::rounding::{round_within, two_to};
use crate::pair::{Pair, pair};

/// Below this, the number of steps is under 2^22, and less than ¾ from the true quotient.
pub(super) const LARGEST: f32 = two_to(17);
/// The absolute error of r is then under 2^−55, which matters next to a zero of the function.
const REDUCTION_ERROR: f32 = two_to(-54);
/// The relative error of all but the tail. The low part takes about ten roundings of up to 2^−47, and the series are
/// within 2^−43.
const HEAD_ERROR: f32 = two_to(-41);

/// `steps`·π/64 + `rest`.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Angle {
    /// Only the low 7 bits count, which make a turn.
    pub(super) steps: u32,
    /// At most 0.037 in magnitude.
    pub(super) rest: Pair<f32>,
    /// The absolute error of the rest.
    pub(super) error: f32,
}

/// sin x. It is not sure of a tiny x.
#[device]
pub fn sin_in_pairs(x: f32) -> (f32, bool) {
    let angle = reduce(x);
    let (result, is_sure) = round_in_turn(sine(angle), angle);
    (result, is_sure & (x.abs() < LARGEST))
}

/// cos x.
#[device]
pub fn cos_in_pairs(x: f32) -> (f32, bool) {
    let angle = reduce(x);
    let (result, is_sure) = round_in_turn(cosine(angle), angle);
    (result, is_sure & (x.abs() < LARGEST))
}

/// The angle of x radians, by Cody and Waite's method.
#[device]
pub(super) fn reduce(x: f32) -> Angle {
    let shifted = multiply_add(x, STEPS_PER_RADIAN, f32::ROUNDER);
    let steps = shifted - f32::ROUNDER;
    // This is exact, and a multiple of an ulp of the next product. So `rough - high` is exact too, whichever is larger.
    let rough = cancelling_multiply_add(-steps, STEP.0, x);
    let high = rough - steps * STEP.1;
    let low = cancelling_multiply_add(-steps, STEP.1, rough - high);
    let rest = pair(high, multiply_add(-steps, STEP.2, low));
    Angle { steps: shifted.to_bits(), rest, error: REDUCTION_ERROR }
}

/// The sine of an angle less its whole half turns, and a bound on its error.
#[device]
pub(super) fn sine(angle: Angle) -> (Pair<f32>, f32) {
    let (sine, cosine) = row(angle);
    wave(sine, cosine, angle)
}

/// The same for the cosine.
#[device]
pub(super) fn cosine(angle: Angle) -> (Pair<f32>, f32) {
    let (sine, cosine) = row(angle);
    wave(cosine, pair(-sine.high, -sine.low), angle)
}

/// Rounds what [`sine()`] or [`cosine()`] gave, and changes its sign in the second half of a turn.
#[device]
pub(super) fn round_in_turn(estimate: (Pair<f32>, f32), angle: Angle) -> (f32, bool) {
    let (result, is_sure) = round_within(estimate.0, estimate.1);
    let half_turns = angle.steps / const { SINES.len() as u32 };
    (f32::from_bits(result.to_bits().wrapping_add(half_turns << 31)), is_sure)
}

/// The sine and the cosine of the steps within a half turn.
#[device]
fn row(angle: Angle) -> (Pair<f32>, Pair<f32>) {
    let row = SINES[(angle.steps % const { SINES.len() as u32 }) as usize];
    (pair(row[0], row[1]), pair(row[2], row[3]))
}

/// value·cos r + slope·sin r, and a bound on its error.
///
/// That is value + r·chord, with chord = slope − value·r/2 + r²·tail. Each of `value` and `slope` is zero or at least a
/// step, so it is larger than what is added to it. For `value - high` to be exact after a fused sum, |r| must also be
/// under 1/32. It is, because such a device does not round x·64/π before it counts the steps.
#[device]
fn wave(value: Pair<f32>, slope: Pair<f32>, angle: Angle) -> (Pair<f32>, f32) {
    let r = angle.rest.high;
    let half = 0.5 * r;
    let square = r * r;
    let tail = multiply_add(slope.high, sine_tail(square), value.high * (r * cosine_tail(square)));

    let chord_high = multiply_add(-value.high, half, slope.high);
    let chord_low = cancelling_multiply_add(-value.high, half, slope.high - chord_high) + slope.low;
    let chord_low = multiply_add(-value.low, half, chord_low);
    let chord_low = multiply_add(square, tail, chord_low);

    let high = multiply_add(chord_high, r, value.high);
    let low = cancelling_multiply_add(chord_high, r, value.high - high) + value.low;
    let derivative = multiply_add(-r, multiply_add(slope.high, half, value.high), slope.high);
    let low = multiply_add(derivative, angle.rest.low, low);
    let low = multiply_add(chord_low, r, low);

    let error = multiply_add(high.abs(), HEAD_ERROR, angle.error);
    (pair(high, low), multiply_add(low.abs(), TAIL_ERROR, error))
}
