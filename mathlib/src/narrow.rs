//! Rounds a float to any narrower format, in any direction. It works on the bits, so subnormals are kept everywhere.

use vulp::prelude::*;

use crate::rounded_fma::{DOWNWARD, NEAREST_AWAY, NEAREST_EVEN, TOWARD_ZERO, UPWARD};

macro_rules! narrow {
    ($name:ident, $float:ty, $word:ty) => {
        /// The magnitude of `x` in a format with these bits of fraction and this bias. Past `largest` it is
        /// `largest + 1`, unless `x` is finite and `mode` rounds it toward zero.
        #[device]
        pub(crate) fn $name(x: $float, fraction_bits: i32, bias: i32, largest: u32, mode: u32) -> u32 {
            let own_bits = <$float>::MANTISSA_DIGITS as i32 - 1;
            let magnitude = x.to_bits() & (<$word>::MAX >> 1);
            let field = ((magnitude >> own_bits) as i32).max(1);
            let unnormalized = magnitude - (((field - 1) as $word) << own_bits);
            let zeros = unnormalized.leading_zeros() as i32 - (<$word>::BITS as i32 - 1 - own_bits);
            let (significand, exponent) = (unnormalized << zeros, field - zeros - (<$float>::MAX_EXP - 1));

            let kept = exponent.max(1 - bias);
            // Two bits past the significand, all of it is less than half.
            let shift = (own_bits - fraction_bits + kept - exponent).min(own_bits + 2);
            let half: $word = 1 << (shift - 1);
            let whole = significand >> shift;
            let lost = significand & (2 * half - 1);
            let truncates = mode == TOWARD_ZERO || mode == if x.is_sign_negative() { UPWARD } else { DOWNWARD };
            let up = if mode == NEAREST_EVEN {
                lost + (whole & 1) > half
            } else if mode == NEAREST_AWAY {
                lost >= half
            } else {
                !truncates && lost != 0
            };
            // The leading 1 adds to the exponent, and so does a carry out of the fraction.
            let rounded = (((kept + bias - 1) as $word) << fraction_bits) + whole + up as $word;
            let stops = truncates && x.is_finite();
            (if x.is_finite() { rounded } else { <$word>::MAX }).min((largest + !stops as u32) as $word) as u32
        }
    };
}

narrow!(narrow_f32, f32, u32);
narrow!(narrow_f64, f64, u64);
