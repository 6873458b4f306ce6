use vulp::prelude::*;

use super::arithmetic::{limited, round_scaled};
use super::exp::{OUT_OF_RANGE, exp_reduced, reduce};
use super::log::log_precise;
use crate::pair::{scale_f64, unpack_f64};

/// An even integer that takes every |x| but 1 out of range, as any larger exponent does.
const HUGE_EXPONENT: f64 = (1u128 << 64) as f64;

/// x^y, within 0.85 ulp. A result that f64 can hold is exact.
///
/// It is e^(y·ln |x|). That product reaches 745, and its absolute error becomes the result's relative error, so the
/// logarithm has 68 bits.
#[device]
pub fn pow_f64(x: f64, y: f64) -> f64 {
    let (significand, exponent) = unpack_f64(x);
    let (base, power) = (significand.abs(), limited(y, HUGE_EXPONENT));
    let magnitude = if base > 0.0 && base < 2.0 {
        let (high, low) = scale_f64(log_precise((base, 0.0), exponent), power);
        let (r, k) = reduce(limited(high, OUT_OF_RANGE));
        round_scaled(exp_reduced((r.0, r.1 + if high.abs() < OUT_OF_RANGE { low } else { 0.0 })), k)
    } else if (base == 0.0) ^ y.is_sign_positive() {
        f64::INFINITY
    } else {
        0.0
    };

    // A device that flushes subnormals would take a subnormal y for zero, and so for an integer.
    let (y_significand, _) = unpack_f64(y);
    let whole = power.abs() >= 1.0 && power.floor() == power;
    let odd = whole && (0.5 * power).floor() != 0.5 * power;
    if y_significand == 0.0 || x == 1.0 {
        1.0
    } else if x.is_nan() || y.is_nan() || (significand < 0.0 && base < 2.0 && !whole) {
        f64::NAN
    } else {
        magnitude.copysign(if odd { significand } else { 1.0 })
    }
}
