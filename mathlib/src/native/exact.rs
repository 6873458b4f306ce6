//! `frexp`, `ldexp` and `remainder`, which work on a float's significand and exponent, in its own type.

use vulp::prelude::*;

use crate::fmod::long_division;
use crate::format::{Format, pack, unpack};

/// Any larger exponent takes every float out of range too.
const LARGEST_EXPONENT: i32 = 4096;

/// The f in x = f·2^e, with ½ ≤ |f| < 1. A zero, an infinity or a NaN is its own.
#[device]
pub(crate) fn fraction<T: Format>(x: T) -> T {
    T::HALF * unpack(x).0
}

/// The e in x = f·2^e, with ½ ≤ |f| < 1. It is 0 for a zero, an infinity or a NaN.
#[device]
pub(crate) fn exponent<T: Format>(x: T) -> T {
    let (significand, exponent) = unpack(x);
    T::from_i32(if significand != T::ZERO && x.is_finite() { exponent + 1 } else { 0 })
}

/// x·2^n, correctly rounded. n is truncated to an integer.
#[device]
pub(crate) fn ldexp<T: Format>(x: T, n: T) -> T {
    let (significand, exponent) = unpack(x);
    let scaled = pack(significand, T::ZERO, exponent + n.to_i32().clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT));
    if n.is_nan() {
        n
    } else if x.is_finite() {
        scaled
    } else {
        x
    }
}

/// x − n·y, exactly, where n is the integer nearest x/y, and the even one of two.
///
/// Divides by 2y, which tells whether the quotient by y is even, and then subtracts y up to twice.
#[device]
pub(crate) fn remainder<T: Format>(x: T, y: T) -> T {
    let (dividend, x_exponent) = unpack(x);
    let (divisor, y_exponent) = unpack(y);
    if !x.is_finite() || y.is_nan() || divisor == T::ZERO {
        return T::NAN;
    }
    if y.is_infinite() || x_exponent < y_exponent - 1 {
        return x;
    }

    // Both are scaled so that `divisor` stands for 2y, and so `step` for y.
    let step = T::HALF * divisor.abs();
    let mut rest = long_division(dividend.abs(), x_exponent - y_exponent - 1, divisor.abs());
    if rest > T::HALF * step {
        rest -= step;
        if rest >= T::HALF * step {
            rest -= step;
        }
    }
    let signed = rest.abs().copysign(if rest < T::ZERO { -dividend } else { dividend });
    pack(signed, T::ZERO, y_exponent + 1)
}
