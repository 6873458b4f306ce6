//! The last step of the inverse functions, which takes an angle from the nearest axis to its place in a half turn.

use vulp::prelude::*;

use super::TAIL_ERROR;
use super::coefficients::HALF_PI;
use crate::hardware::multiply_add;
use crate::native::pairs::rounding::{round_within, two_to};
use crate::pair::{Pair, pair};

/// The relative error of all but the tail. A quotient or a root is within 2^−42, and the low part that corrects it may
/// hide as much of the tail's error, by cancelling the tail. An arcsine's error may then be doubled.
const HEAD_ERROR: f32 = two_to(-40);

/// The n for which the angle of a point is |n·π/2 + a|, where a is its angle from the nearest axis.
///
/// The point is steep if that is the y axis.
#[device]
pub(super) fn quarter_turns(x: f32, is_steep: bool) -> f32 {
    let side = 1.0_f32.copysign(x);
    if is_steep { -side } else { side - 1.0 }
}

/// Rounds quarters·π/2 + factor·angle, where the first term is zero or the larger. Both `quarters` and `factor` are 0,
/// ±1 or ±2, so their products are exact.
#[device]
pub(super) fn round_turned(quarters: f32, factor: f32, angle: Pair<f32>) -> (f32, bool) {
    let axis = quarters * HALF_PI.high;
    let high = multiply_add(factor, angle.high, axis);
    let low = multiply_add(factor, angle.high, axis - high);
    let low = multiply_add(quarters, HALF_PI.low, low);
    let low = multiply_add(factor, angle.low, low);
    round_within(pair(high, low), multiply_add(low.abs(), TAIL_ERROR, high.abs() * HEAD_ERROR))
}
