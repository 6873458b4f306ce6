use vulp::prelude::*;

use super::arithmetic::{root, round_scaled};
use super::single::{break_tie, is_tie, narrow, widen};
use crate::pair::{add_f64, power_of_two_f64, two_product_f64, unpack_f64};

/// A side this many binades below the other adds nothing, so a wider gap can be narrowed to this.
const WIDEST_GAP: i32 = 100;

/// √(x² + y²), within 0.501 ulp.
///
/// Scales the longer side to between 1 and 2, and takes the root of the sum of the squares in pairs.
#[device]
pub fn hypot_f64(x: f64, y: f64) -> f64 {
    if x.is_infinite() || y.is_infinite() {
        return f64::INFINITY;
    }
    let (x, x_exponent) = unpack_f64(x);
    let (y, y_exponent) = unpack_f64(y);
    let exponent = x_exponent.max(y_exponent).max(-1074);
    let x = x * power_of_two_f64((x_exponent - exponent).max(-WIDEST_GAP));
    let y = y * power_of_two_f64((y_exponent - exponent).max(-WIDEST_GAP));
    round_scaled(root(add_f64(two_product_f64(x, x), two_product_f64(y, y))), exponent)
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
