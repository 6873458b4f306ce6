//! The length of a vector of two.

use vulp::prelude::*;

use super::arithmetic::{root, round_scaled};
use super::single::{break_tie, is_tie, narrow, narrow_to_odd, widen};
use crate::format::{power_of_two, unpack};
use crate::pair::two_product;

/// A side this many binades below the other adds nothing, so a wider gap can be narrowed to this.
const WIDEST_GAP: i32 = 100;

/// √(x² + y²), within 0.501 ulp.
///
/// Scales the longer side to between 1 and 2, and takes the root of the sum of the squares in pairs.
#[device]
pub(crate) fn hypot_f64(x: f64, y: f64) -> f64 {
    if x.is_infinite() || y.is_infinite() {
        return f64::INFINITY;
    }
    let (x, x_exponent) = unpack(x);
    let (y, y_exponent) = unpack(y);
    let exponent = x_exponent.max(y_exponent).max(-1074);
    let x = x * power_of_two::<f64>((x_exponent - exponent).max(-WIDEST_GAP));
    let y = y * power_of_two::<f64>((y_exponent - exponent).max(-WIDEST_GAP));
    round_scaled(root(two_product(x, x) + two_product(y, y)), exponent)
}

/// √(x² + y²), correctly rounded. If the f64 result is a tie between two f32s, the squares are compared without error.
#[device]
pub(crate) fn hypot_f32(x: f32, y: f32) -> f32 {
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
