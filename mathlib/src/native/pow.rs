//! A float to the power of a float.

use vulp::prelude::*;

use super::arithmetic::{clamp_magnitude, round_scaled};
use super::exp::{OUT_OF_RANGE, exp_reduced, reduce_by_ln_2};
use super::log::{log_of_short, log_precise};
use super::single::{break_tie, is_tie, narrow, narrow_to_odd, widen};
use crate::format::unpack;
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
    let (significand, exponent) = unpack(x);
    let base = significand.abs();
    let power = clamp_magnitude(y, HUGE_EXPONENT);
    let magnitude = if base > 0.0 && base < 2.0 {
        let log = log_precise(pair(base, 0.0), exponent) * power;
        let (r, k) = reduce_by_ln_2(clamp_magnitude(log.high, OUT_OF_RANGE));
        let log_low = if log.high.abs() < OUT_OF_RANGE { log.low } else { 0.0 };
        round_scaled(exp_reduced(pair(r.high, r.low + log_low)), k)
    } else if (base == 0.0) ^ y.is_sign_positive() {
        f64::INFINITY
    } else {
        0.0
    };

    // A device that flushes subnormals would take a subnormal y for zero, and so for an integer.
    let (y_significand, _) = unpack(y);
    let is_whole = power.abs() >= 1.0 && power.floor() == power;
    let is_odd = is_whole && (0.5 * power).floor() != 0.5 * power;
    if y_significand == 0.0 || x == 1.0 {
        1.0
    } else if x.is_nan() || y.is_nan() || (significand < 0.0 && base < 2.0 && !is_whole) {
        f64::NAN
    } else {
        magnitude.copysign(if is_odd { significand } else { 1.0 })
    }
}

/// x^y, correctly rounded. If the f64 result is a tie between two f32s, y·ln |x| is compared with its logarithm.
#[device]
pub(crate) fn pow_f32(x: f32, y: f32) -> f32 {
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
