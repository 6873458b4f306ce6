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

macro_rules! remainder {
    ($name:ident, $long_division:ident, $float:ty, $digit_bits:ident:
     $unpack:ident $pack:ident $power_of_two:ident $nearest:ident $two_product:ident) => {
        /// x % y, exact for all inputs, whether or not the device flushes subnormals.
        ///
        /// Takes one trip if the exponents are within a digit, and at most 44 in f64 and 15 in f32.
        #[device]
        pub fn $name(x: $float, y: $float) -> $float {
            let (x_significand, x_exponent) = $unpack(x);
            let (y_significand, y_exponent) = $unpack(y);
            if !x.is_finite() || y.is_nan() || y_significand == 0.0 {
                return <$float>::NAN;
            }
            // Magnitudes are compared as bits, because a float compare may take a subnormal for zero.
            if x.to_bits() << 1 < y.to_bits() << 1 {
                return x;
            }

            let remainder = $long_division(x_significand.abs(), x_exponent - y_exponent, y_significand.abs());
            $pack(remainder.copysign(x_significand), 0.0, y_exponent)
        }

        /// significand·2^exponent % divisor, for two significands and an exponent of −2 or more.
        ///
        /// Each digit is estimated from a reciprocal, and its multiple of the divisor is subtracted without error. A
        /// digit that is one too large leaves a negative remainder, which the next digit absorbs. So the result does
        /// not depend on how the device divides.
        #[device]
        pub(crate) fn $long_division(significand: $float, exponent: i32, divisor: $float) -> $float {
            let inverse = 1.0 / divisor;
            let mut remainder = significand;
            let mut bits_left = exponent;
            loop {
                let dividend = remainder * $power_of_two(bits_left.min($digit_bits));
                let (digit, _) = $nearest(dividend * inverse);
                let (high, low) = $two_product(digit, divisor);
                // Both differences are multiples of an ulp of 1, below 2, so they are exact.
                remainder = (dividend - high) - low;
                bits_left -= $digit_bits;
                if bits_left <= 0 {
                    break;
                }
            }
            if remainder < 0.0 { remainder + divisor } else { remainder }
        }
    };
}

remainder!(fmod_f64, long_division_f64, f64, DIGIT_BITS_F64: unpack_f64 pack_f64 power_of_two_f64 nearest_f64 two_product_f64);
// It uses 32-bit types only.
remainder!(fmod_f32, long_division_f32, f32, DIGIT_BITS_F32: unpack_f32 pack_f32 power_of_two_f32 nearest_f32 two_product_f32);
