//! Rounds a float to any narrower format, in any direction. It works on the bits, so subnormals are kept everywhere.

use vulp::prelude::*;

use crate::format::Format;
use crate::rounded_fma::{DOWNWARD, NEAREST_AWAY, NEAREST_EVEN, TOWARD_ZERO, UPWARD};

macro_rules! narrow {
    ($name:ident, $float:ty, $word:ty) => {
        /// The bits of |x| in a format with these bits of fraction and this bias, rounded once as `mode` says.
        ///
        /// Past `largest` it is `largest + 1`, unless `x` is finite and `mode` rounds it toward zero.
        #[device]
        pub(crate) fn $name(x: $float, fraction_bits: i32, bias: i32, largest: u32, mode: u32) -> u32 {
            let own_bits = <$float>::FRACTION_BITS as i32;
            let magnitude = x.to_bits() & !<$float>::SIGN_BIT;
            let field = ((magnitude >> own_bits) as i32).max(1);
            let unnormalized = magnitude - (((field - 1) as $word) << own_bits);
            let zeros = unnormalized.leading_zeros() as i32 - (<$float>::SIGN_INDEX as i32 - own_bits);
            let significand = unnormalized << zeros;
            let exponent = field - zeros - <$float>::BIAS;

            let new_exponent = exponent.max(1 - bias);
            // Once the shift is two bits past the significand, all of that is less than half, so longer ones are alike.
            let shift = (own_bits - fraction_bits + new_exponent - exponent).min(own_bits + 2);
            let half: $word = 1 << (shift - 1);
            let kept = significand >> shift;
            let lost = significand & (2 * half - 1);

            let truncates = mode == TOWARD_ZERO || mode == if x.is_sign_negative() { UPWARD } else { DOWNWARD };
            let rounds_outward = if mode == NEAREST_EVEN {
                lost + (kept & 1) > half
            } else if mode == NEAREST_AWAY {
                lost >= half
            } else {
                !truncates && lost != 0
            };
            // The leading 1 adds to the exponent, and so does a carry out of the fraction.
            let rounded = (((new_exponent + bias - 1) as $word) << fraction_bits) + kept + rounds_outward as $word;

            let saturates = truncates && x.is_finite();
            let unlimited = if x.is_finite() { rounded } else { <$word>::MAX };
            unlimited.min((largest + !saturates as u32) as $word) as u32
        }
    };
}

narrow!(narrow_f32, f32, u32);
narrow!(narrow_f64, f64, u64);
