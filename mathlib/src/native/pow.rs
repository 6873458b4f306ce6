use vulp::prelude::*;

use super::arithmetic::{limited, round_scaled, rounded};
use super::exp::{OUT_OF_RANGE, exp_reduced, reduce};
use super::log::{log_of_short, log_precise};
use super::single::{break_tie, is_tie, narrow, widen};
use crate::pair::{add_f64, scale_f64, unpack_f64};

/// An even integer that takes every |x| but 1 out of range, as any larger exponent does.
const HUGE_EXPONENT: f64 = (1u128 << 64) as f64;

/// x^y, within 0.85 ulp. A result that f64 can hold is exact.
///
/// It is e^(y·ln |x|). That product reaches 745, and its absolute error becomes the result's relative error, so the
/// logarithm has 68 bits.
#[device]
pub fn pow_f64(x: f64, y: f64) -> f64 {
    let (significand, exponent) = unpack_f64(x);
    let base = significand.abs();
    let power = limited(y, HUGE_EXPONENT);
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

/// Logarithms that agree to this are equal. Each is good to about 2^−102, and of the 2^59 or so pairs of f32 with a
/// result in range, the one nearest a tie without being one should be near 2^−83.
const SAME: f64 = 1.0 / (1u128 << 98) as f64;

/// x^y, correctly rounded. If the f64 result is a tie between two f32s, y·ln |x| is compared with its logarithm.
#[device]
pub fn pow_f32(x: f32, y: f32) -> f32 {
    let x = widen(x);
    let y = widen(y);
    let mut result = pow_f64(x, y);
    if is_tie(result) {
        // A loop, so that the logarithm's code is there once.
        let mut excess = (0.0, 0.0);
        let mut size = 0.0;
        for term in 0..2_u32 {
            let (argument, factor) = if term == 0 { (x, y) } else { (result, -1.0) };
            let product = scale_f64(log_of_short(argument.abs()), factor);
            (excess, size) = (add_f64(excess, product), product.0.abs());
        }
        if rounded(excess).abs() > SAME * size {
            result = break_tie(result, rounded(excess));
        }
    }
    narrow(result)
}
