//! The angle of a point.

use vulp::prelude::*;

use super::arithmetic::{VANISHING_EXPONENT, round_scaled};
use super::atan::angle;
use super::coefficients::INVERSE_FACTORIALS;
use super::single::{break_tie, is_tie, narrow, narrow_to_odd, widen};
use super::words::is_between;
use crate::format::{ZERO_EXPONENT, power_of_two, unpack};
use crate::pair::{pair, rounded};

/// Past this many binades between the coordinates, the angle is the slope itself, or rounds as π/2 or π does.
const WIDEST_GAP: i32 = 100;
/// Coordinates between these need no scaling.
const MODERATE: (f64, f64) = (1.0 / (1u128 << WIDEST_GAP) as f64, (1u128 << WIDEST_GAP) as f64);

/// The angle of the point (x, y), within 0.85 ulp.
///
/// For extreme coordinates, takes the angle of the significands, set no more than 100 binades apart. If that cuts the
/// gap short and the angle is tiny, the rest of the gap scales the result.
#[device]
pub(crate) fn atan2_f64(y: f64, x: f64) -> f64 {
    let is_moderate = is_between(y.abs(), MODERATE.0, MODERATE.1) & is_between(x.abs(), MODERATE.0, MODERATE.1);
    let (rise, run, exponent) = if is_moderate { (y.abs(), x.abs(), 0) } else { scale_coordinates(y, x) };
    let full = angle(rise, run, x.is_sign_negative());
    let mut magnitude = rounded(full);
    if !is_moderate {
        magnitude = if x.is_nan() || y.is_nan() { f64::NAN } else { round_scaled(full, exponent) };
    }
    magnitude.copysign(y)
}

/// (rise, run, e), where the angle of (±run, rise) times 2^e is that of (x, |y|).
#[device]
fn scale_coordinates(y: f64, x: f64) -> (f64, f64, i32) {
    let (rise, y_exponent) = unpack_coordinate(y);
    let (run, x_exponent) = unpack_coordinate(x);
    let gap = if y_exponent == ZERO_EXPONENT { ZERO_EXPONENT } else { y_exponent - x_exponent };
    let exponent = if x.is_sign_negative() { 0 } else { (gap + WIDEST_GAP).clamp(VANISHING_EXPONENT, 0) };
    (rise * power_of_two::<f64>(gap.clamp(-WIDEST_GAP, WIDEST_GAP)), run, exponent)
}

/// |x| as a significand and an exponent. Zero and infinity are powers of two far out of range.
#[device]
fn unpack_coordinate(x: f64) -> (f64, i32) {
    let (significand, exponent) = unpack(x);
    let is_finite = significand.abs() < 2.0;
    let magnitude = if is_finite && significand != 0.0 { significand.abs() } else { 1.0 };
    (magnitude, if is_finite { exponent } else { -ZERO_EXPONENT })
}

/// The angle of the point (x, y), correctly rounded.
///
/// If the f64 result is a tie t between two f32s, the sign of |y|·cos t − x·sin t tells which side the point is on. Its
/// Taylor series gives that to 100 bits.
#[device]
pub fn atan2_f32(y: f32, x: f32) -> f32 {
    let y = widen(y);
    let x = widen(x);
    let mut result = atan2_f64(y, x);
    if is_tie(result) {
        let mut excess = pair(0.0, 0.0);
        // A small angle needs fewer terms. That the number varies also keeps a driver from unrolling this rare loop.
        let terms = if result.abs() < 1.0 { 32 } else { INVERSE_FACTORIALS.len() };
        for n in (0..terms).rev() {
            let coordinate = if n & 1 == 0 { y.abs() } else { -x };
            let term = INVERSE_FACTORIALS[n.min(const { INVERSE_FACTORIALS.len() - 1 })]
                * if n & 2 == 0 { coordinate } else { -coordinate };
            excess = term + excess * result.abs();
        }
        result = break_tie(result, rounded(excess));
    }
    narrow(result)
}

/// The angle rounded to odd, for a shorter float. A tiny slope may be one of its ties, and the angle is then a little
/// less.
#[device]
pub(super) fn atan2_short(y: f32, x: f32) -> f32 {
    narrow_to_odd(atan2_f64(widen(y), widen(x)) * (1.0 - f64::EPSILON))
}
