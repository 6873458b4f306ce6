//! The guard of `pow`.

use std::f64::consts::{LOG2_E, SQRT_2};

use vulp::prelude::*;
use vulp_mathlib::format::{Cast, Format, unpack};

use super::scaling::{is_zero, size, tiny_square};

/// 2^64. Any larger exponent is an even integer, and takes every base but ±1 out of range.
const SATURATING_EXPONENT: f64 = 18_446_744_073_709_551_616.0;

/// libclc finds |x|^y, and this sees to the sign and the special values.
///
/// On a device that `flushes`, a result that may be subnormal is the square of |x|^(y/2).
#[device]
pub(super) fn pow<T: Format>(x: T, y: T, is_ordinary: bool, flushes: bool) -> T {
    let is_plain = is_ordinary & !(flushes & may_be_tiny(x, y));
    let (base, exponent, is_halved) = if is_plain {
        (x, y, false)
    } else {
        let base = if x.is_finite() & !is_zero(x) { size(x) } else { T::ONE };
        let exponent = if y.abs() < T::from_f64(SATURATING_EXPONENT) { y } else { T::ONE };
        let is_halved = flushes & (exponent * rough_log2(base) < -tiny_from::<T>());
        (base, if is_halved { exponent * T::HALF } else { exponent }, is_halved)
    };
    let result = base.powf(exponent);
    if is_plain { result } else { signed_power(x, y, if is_halved { tiny_square(result, T::ONE) } else { result }) }
}

/// A result that is this many binades below 1 is near the subnormals, by more than [`rough_log2`] can be off.
#[device]
fn tiny_from<T: Format>() -> T {
    T::from_f64(const { 0.955 * T::BIAS as f64 })
}

/// False only if x^y is far from the subnormals, for a positive x.
#[device]
fn may_be_tiny<T: Format>(x: T, y: T) -> bool {
    let field = (x.to_bits() >> T::FRACTION_BITS).to_i32();
    // A subnormal x is further from 1 than its field says.
    let binades = (field - T::BIAS).abs() + if field == 0 { T::PRECISION } else { 1 };
    T::from_i32(binades) * y.abs() >= tiny_from::<T>()
}

/// log₂ x within 2%, by three terms of its series.
#[device]
fn rough_log2<T: Format>(x: T) -> T {
    let (m, exponent) = unpack(x);
    let is_high = m > T::from_f64(SQRT_2);
    let t = (if is_high { m * T::HALF } else { m }) - T::ONE;
    let ln = t * (T::ONE - t * (T::HALF - t * T::from_f64(const { 1.0 / 3.0 })));
    T::from_i32(exponent + i32::from(is_high)) + ln * T::from_f64(LOG2_E)
}

/// x^y, as C's Annex F has it. `of_size` is |x|^y, unless x is zero or infinite, or y is huge.
#[device]
fn signed_power<T: Format>(x: T, y: T, of_size: T) -> T {
    let is_whole = (y.abs() >= T::ONE) & (y.floor() == y);
    let half = y * T::HALF;
    let is_odd = is_whole & (half.floor() != half);
    let is_endless = is_zero(x) | x.is_infinite();

    if is_zero(y) | (x == T::ONE) {
        T::ONE
    } else if x.is_nan() | y.is_nan() | (x.is_sign_negative() & !is_endless & !is_whole) {
        T::NAN
    } else {
        let is_saturated = is_endless | ((y.abs() >= T::from_f64(SATURATING_EXPONENT)) & (x != -T::ONE));
        let limit = if (x.abs() > T::ONE) == y.is_sign_positive() { T::INFINITY } else { T::ZERO };
        let magnitude = if is_saturated { limit } else { of_size };
        if is_odd { magnitude.copysign(x) } else { magnitude }
    }
}
