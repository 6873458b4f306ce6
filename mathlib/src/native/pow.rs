//! A float to the power of a float.

use vulp::prelude::*;

use super::exp::{exp_reduced, reduce_pair};
use super::log::{log_of_short, log_precise};
use super::single::{break_tie, is_tie, narrow, narrow_to_odd, widen};
use super::words::{clamp_magnitude, high_word, is_below, is_between, normal_magnitude};
use crate::pair::{pair, rounded};

/// An even integer that takes every |x| but 1 out of range, as any larger exponent does.
const HUGE_EXPONENT: f64 = (1u128 << 64) as f64;
/// Logarithms that agree to this are equal. Each is good to about 2^−102, and of the 2^59 or so pairs of f32 with a
/// result in range, the one nearest a tie without being one should be near 2^−83.
const TIE_TOLERANCE: f64 = 1.0 / (1u128 << 98) as f64;

/// x^y, within 0.85 ulp. A result that f64 can hold is exact.
///
/// It is e^(y·ln |x|). That product reaches 745, and its absolute error becomes the result's relative error, so the
/// logarithm has 68 bits.
#[device]
pub(crate) fn pow_f64(x: f64, y: f64) -> f64 {
    let (base, exponent) = normal_magnitude(x);
    let power = clamp_magnitude(y, HUGE_EXPONENT);
    let log = log_precise(base, exponent) * power;
    let magnitude = exp_reduced(reduce_pair(log), log.high);
    if is_between(x, f64::MIN_POSITIVE, f64::INFINITY) && is_below(y, HUGE_EXPONENT) {
        magnitude
    } else {
        with_pow_special_values(magnitude, x, y)
    }
}

/// x^y for any x and y, given |x|^y where x is finite and not zero.
#[device]
fn with_pow_special_values(magnitude: f64, x: f64, y: f64) -> f64 {
    // These tests are on words, since a device that flushes would take a subnormal for zero, and so for an integer.
    let is_x_zero = high_word(normal_magnitude(x).0) == 0;
    let is_y_zero = high_word(normal_magnitude(y).0) == 0;
    let has_logarithm = !is_x_zero && is_below(x, f64::INFINITY);
    let limit = if is_x_zero ^ y.is_sign_positive() { f64::INFINITY } else { 0.0 };

    let power = clamp_magnitude(y, HUGE_EXPONENT);
    let is_whole = !is_below(power, 1.0) && power.floor() == power;
    let is_odd = is_whole && (0.5 * power).floor() != 0.5 * power;
    if is_y_zero || x == 1.0 {
        1.0
    } else if x.is_nan() || y.is_nan() || (x.is_sign_negative() && has_logarithm && !is_whole) {
        f64::NAN
    } else {
        (if has_logarithm { magnitude } else { limit }).copysign(if is_odd { x } else { 1.0 })
    }
}

/// x^y, correctly rounded. If the f64 result is a tie between two f32s, y·ln |x| is compared with its logarithm.
#[device]
pub fn pow_f32(x: f32, y: f32) -> f32 {
    let x = widen(x);
    let y = widen(y);
    let mut result = pow_f64(x, y);
    if is_tie(result) {
        // A loop, so that the logarithm's code is there once.
        let mut excess = pair(0.0, 0.0);
        let mut magnitude = 0.0;
        for term in 0..2_u32 {
            let (argument, factor) = if term == 0 { (x, y) } else { (result, -1.0) };
            let product = log_of_short(argument.abs()) * factor;
            excess = excess + product;
            magnitude = product.high.abs();
        }
        if rounded(excess).abs() > TIE_TOLERANCE * magnitude {
            result = break_tie(result, rounded(excess));
        }
    }
    narrow(result)
}

/// x^y rounded to odd, for a shorter float.
#[device]
pub(super) fn pow_short(x: f32, y: f32) -> f32 {
    narrow_to_odd(pow_f64(widen(x), widen(y)))
}
