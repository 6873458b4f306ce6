//! The remainder of truncated division: Rust's `%` on floats, and C's `fmod`.

use vulp::prelude::*;

use crate::format::{Format, nearest, pack, power_of_two, unpack};
use crate::pair::{residual, two_product};

/// x % y, exact for all inputs, whether or not the device flushes subnormals. It uses no wider type.
///
/// A long division, of one iteration if the exponents are within a digit, and at most 44 in f64 and 15 in f32.
#[device]
pub fn fmod<T: Format>(x: T, y: T) -> T {
    let (x_significand, x_exponent) = unpack(x);
    let (y_significand, y_exponent) = unpack(y);
    if !x.is_finite() || y.is_nan() || y_significand == T::ZERO {
        return T::NAN;
    }
    // Magnitudes are compared as bits, because a float compare may take a subnormal for zero.
    if x.to_bits() << 1 < y.to_bits() << 1 {
        return x;
    }

    let remainder = long_division(x_significand.abs(), x_exponent - y_exponent, y_significand.abs());
    pack(remainder.copysign(x_significand), T::ZERO, y_exponent)
}

/// significand·2^exponent % divisor, for two significands and an exponent of −2 or more.
///
/// Each digit is estimated from a reciprocal, and its multiple of the divisor is subtracted without error. A digit that
/// is one too large leaves a negative remainder, which the next digit absorbs. So the result does not depend on how the
/// device divides.
#[device]
pub(crate) fn long_division<T: Format>(significand: T, exponent: i32, divisor: T) -> T {
    // With a reciprocal 2.5 ulp off, the estimate of such a digit is off by at most 3/8 before it is rounded and 7/8
    // after, which keeps the remainder smaller than the divisor.
    let digit_bits = const { T::PRECISION - 5 };

    let inverse = T::ONE / divisor;
    let mut remainder = significand;
    let mut bits_left = exponent;
    loop {
        let dividend = remainder * power_of_two(bits_left.min(digit_bits));
        let (digit, _) = nearest(dividend * inverse);
        // Both of its differences are multiples of an ulp of 1, below 2, so they are exact.
        remainder = residual(dividend, two_product(digit, divisor));
        bits_left -= digit_bits;
        if bits_left <= 0 {
            break;
        }
    }
    if remainder < T::ZERO { remainder + divisor } else { remainder }
}
