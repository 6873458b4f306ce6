//! The sine and the cosine of an angle in half turns, in pairs. Only the reduction differs from that of radians.

use vulp::prelude::*;

use super::coefficients::{HALF_PI, SINES};
use super::sin::{Angle, cosine, round_in_turn, sine};
use crate::format::{Format, is_zero};
use crate::hardware::multiply_add;
use crate::native::pairs::rounding::{round_and_test, two_to};
use crate::pair::{Pair, pair, two_product};

/// From here on, every float is an integer.
const WHOLE: f32 = two_to(23);
/// From here on, it is even.
const EVEN: f32 = two_to(24);
/// The floats around this are the even integers.
const TURN_ROUNDER: f32 = 2.0 * f32::ROUNDER;
/// The floats around this are the multiples of a step.
const STEP_ROUNDER: f32 = f32::ROUNDER / SINES.len() as f32;
/// More than all that a device can lose by flushing subnormals.
const FLUSHING_ERROR: f32 = two_to(-120);
/// Below this, sin πx is πx to 2^−79.
const LINEAR: f32 = two_to(-40);

/// sin πx. It is not sure of a result that is zero or tiny.
#[device]
pub fn sinpi_in_pairs(x: f32) -> (f32, bool) {
    let angle = reduce(x);
    let (result, is_sure) = round_in_turn(sine(angle), angle);
    (result, is_sure & (x.abs() < WHOLE))
}

/// cos πx. It is not sure of a result that is zero.
#[device]
pub fn cospi_in_pairs(x: f32) -> (f32, bool) {
    let angle = reduce(x);
    let (result, is_sure) = round_in_turn(cosine(angle), angle);
    (result, is_sure & (x.abs() < WHOLE))
}

/// sin πx for an integer, and for a tiny normal x, which is scaled up so that no part of πx is subnormal.
#[device]
pub fn sinpi_at_edges(x: f32) -> (f32, bool) {
    if x.abs() < LINEAR && !is_zero(x) {
        let (scaled, is_sure) = round_and_test(times_pi(x * const { two_to(64) }), const { two_to(-45) });
        (scaled * const { two_to(-64) }, is_sure & (x.abs() >= f32::MIN_POSITIVE))
    } else {
        let is_whole = x.abs() >= WHOLE || (x.abs() + WHOLE) - WHOLE == x.abs();
        (0.0_f32.copysign(x), is_whole & x.is_finite())
    }
}

/// cos πx half way between integers, and where every float is an integer.
#[device]
pub fn cospi_at_edges(x: f32) -> (f32, bool) {
    if x.abs() < WHOLE {
        let nearest_whole = (x.abs() + WHOLE) - WHOLE;
        (0.0, (x.abs() - nearest_whole).abs() == 0.5)
    } else {
        let is_odd = x.abs() < EVEN && x.to_bits() & 1 == 1;
        (if is_odd { -1.0 } else { 1.0 }, x.is_finite())
    }
}

/// The angle of x half turns, for |x| < 2^23. Whole turns and steps are taken from x without error.
#[device]
fn reduce(x: f32) -> Angle {
    let in_turn = x - ((x + TURN_ROUNDER) - TURN_ROUNDER);
    let shifted = in_turn + STEP_ROUNDER;
    let rest = in_turn - (shifted - STEP_ROUNDER);
    Angle { steps: shifted.to_bits(), rest: times_pi(rest), error: FLUSHING_ERROR }
}

/// πx, within 2^−46.
#[device]
fn times_pi(x: f32) -> Pair<f32> {
    let product = two_product(x, const { 2.0 * HALF_PI.high });
    pair(product.high, multiply_add(x, const { 2.0 * HALF_PI.low }, product.low))
}
