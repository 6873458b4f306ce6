//! The remainder of truncated division: Rust's `%` on floats, and C's `fmod`.

use vulp::prelude::*;

use crate::pair::{
    nearest_f32, nearest_f64, pack_f32, pack_f64, power_of_two_f32, power_of_two_f64, two_product_f32, two_product_f64,
    unpack_f32, unpack_f64,
};

/// Quotient bits a trip: five fewer than the precision. With a reciprocal 2.5 ulp off, the estimate of a digit is then
/// off by at most 3/8 before it is rounded and 7/8 after, which keeps the remainder smaller than the divisor.
const DIGIT_BITS_F64: i32 = 53 - 5;
const DIGIT_BITS_F32: i32 = 24 - 5;

/// x % y, exact for all inputs, whether or not the device flushes subnormals.
///
/// Long division of the significands, with each digit estimated from a reciprocal and its multiple of the divisor
/// subtracted without error. A digit that is one too large leaves a negative remainder, which the next digit absorbs.
/// Takes one trip if the exponents are within 48, and 44 at most.
#[device]
pub fn fmod_f64(x: f64, y: f64) -> f64 {
    let (x_significand, x_exponent) = unpack_f64(x);
    let (y_significand, y_exponent) = unpack_f64(y);
    if !x.is_finite() || y.is_nan() || y_significand == 0.0 {
        return f64::NAN;
    }
    // Magnitudes are compared as bits, because a float compare may take a subnormal for zero.
    if x.to_bits() << 1 < y.to_bits() << 1 {
        return x;
    }

    let divisor = y_significand.abs();
    let inverse = 1.0 / divisor;
    let mut remainder = x_significand.abs();
    let mut bits_left = x_exponent - y_exponent;
    loop {
        let dividend = remainder * power_of_two_f64(bits_left.min(DIGIT_BITS_F64));
        let (digit, _) = nearest_f64(dividend * inverse);
        let (high, low) = two_product_f64(digit, divisor);
        // Both differences are multiples of 2^−52 below 2, so they are exact.
        remainder = (dividend - high) - low;
        bits_left -= DIGIT_BITS_F64;
        if bits_left <= 0 {
            break;
        }
    }
    if remainder < 0.0 {
        remainder += divisor;
    }
    pack_f64(remainder.copysign(x_significand), 0.0, y_exponent)
}

/// x % y, exact for all inputs, whether or not the device flushes subnormals.
///
/// The method of [`fmod_f64`], in 32-bit types only. Takes one trip if the exponents are within 19, and 15 at most.
#[device]
pub fn fmod_f32(x: f32, y: f32) -> f32 {
    let (x_significand, x_exponent) = unpack_f32(x);
    let (y_significand, y_exponent) = unpack_f32(y);
    if !x.is_finite() || y.is_nan() || y_significand == 0.0 {
        return f32::NAN;
    }
    if x.to_bits() << 1 < y.to_bits() << 1 {
        return x;
    }

    let divisor = y_significand.abs();
    let inverse = 1.0 / divisor;
    let mut remainder = x_significand.abs();
    let mut bits_left = x_exponent - y_exponent;
    loop {
        let dividend = remainder * power_of_two_f32(bits_left.min(DIGIT_BITS_F32));
        let (digit, _) = nearest_f32(dividend * inverse);
        let (high, low) = two_product_f32(digit, divisor);
        remainder = (dividend - high) - low;
        bits_left -= DIGIT_BITS_F32;
        if bits_left <= 0 {
            break;
        }
    }
    if remainder < 0.0 {
        remainder += divisor;
    }
    pack_f32(remainder.copysign(x_significand), 0.0, y_exponent)
}
