//! The length of a vector of two.

use vulp::prelude::*;

use super::arithmetic::{root_of_pair, round_scaled};
use super::single::{break_tie, is_tie, narrow, narrow_to_odd, widen};
use super::words::{from_high_word, is_between, magnitude_word};
use crate::format::{power_of_two, unpack};
use crate::pair::{rounded, two_product};

/// A side this many binades below the other adds nothing, so a wider gap can be narrowed to this.
const WIDEST_GAP: i32 = 100;
/// If the longer side is between these, no square that matters leaves the normal numbers.
const MODERATE: (f64, f64) = (1e-90, 1e90);

/// √(x² + y²), within 0.501 ulp: the root of the sum of the squares, in pairs. Extreme sides are scaled first.
#[device]
pub(crate) fn hypot_f64(x: f64, y: f64) -> f64 {
    let longer = from_high_word(magnitude_word(x).max(magnitude_word(y)));
    let is_moderate = is_between(longer, MODERATE.0, MODERATE.1);
    let (a, b, exponent) = if is_moderate { (x, y, 0) } else { scale_sides(x, y) };
    let length = root_of_pair(two_product(a, a) + two_product(b, b));
    if is_moderate {
        rounded(length)
    } else if x.is_infinite() || y.is_infinite() {
        f64::INFINITY
    } else if x.is_nan() || y.is_nan() {
        f64::NAN
    } else {
        round_scaled(length, exponent)
    }
}

/// x and y over 2^e, and the e that brings the longer to between 1 and 2.
#[device]
fn scale_sides(x: f64, y: f64) -> (f64, f64, i32) {
    let (x, x_exponent) = unpack(x);
    let (y, y_exponent) = unpack(y);
    let exponent = x_exponent.max(y_exponent).max(-1074);
    let x = x * power_of_two::<f64>((x_exponent - exponent).max(-WIDEST_GAP));
    let y = y * power_of_two::<f64>((y_exponent - exponent).max(-WIDEST_GAP));
    (x, y, exponent)
}

/// √(x² + y²), correctly rounded. If the f64 result is a tie between two f32s, the squares are compared without error.
#[device]
pub fn hypot_f32(x: f32, y: f32) -> f32 {
    let x = widen(x);
    let y = widen(y);
    let result = hypot_f64(x, y);
    let (long, short) = if x.abs() > y.abs() { (x, y) } else { (y, x) };
    narrow(if is_tie(result) { break_tie(result, (long * long - result * result) + short * short) } else { result })
}

/// √(x² + y²) rounded to odd, for a shorter float.
#[device]
pub(super) fn hypot_short(x: f32, y: f32) -> f32 {
    narrow_to_odd(hypot_f64(widen(x), widen(y)))
}
