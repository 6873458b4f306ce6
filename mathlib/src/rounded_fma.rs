//! Fused multiply-add in any rounding mode, in integers.
//!
//! The constants are the values of `mode`, here and in [`Routine::Narrow`](vulp_compiler::Routine::Narrow).

pub(crate) const NEAREST_EVEN: u32 = 0;
pub(crate) const DOWNWARD: u32 = 1;
pub(crate) const UPWARD: u32 = 2;
pub(crate) const TOWARD_ZERO: u32 = 3;
/// To nearest, with ties away from zero.
pub(crate) const NEAREST_AWAY: u32 = 4;
/// Truncates, and sets the last bit if anything was lost. An overflow gives the largest finite float.
const TO_ODD: u32 = vulp_compiler::Routine::TO_ODD as u32;

macro_rules! rounded_fma {
    ($module:ident::$name:ident, $float:ty, $word:ty) => {
        pub use $module::$name;

        mod $module {
            use vulp::prelude::*;

            use super::{DOWNWARD, NEAREST_AWAY, NEAREST_EVEN, TO_ODD, UPWARD};
            use crate::format::{Format, ZERO_EXPONENT, unpack};

            type Word = $word;
            /// An integer in two words, the high one first.
            type Long = (Word, Word);

            const WIDTH: i32 = Word::BITS as i32;
            const PRECISION: i32 = <$float>::PRECISION;
            /// The exponent of the smallest subnormal.
            const LEAST_EXPONENT: i32 = <$float>::MIN_EXP - PRECISION;
            const TOP_BIT: Word = 1 << (WIDTH - 1);
            const LARGEST: Word = <$float>::MAX.to_bits();

            /// a·b + c rounded once as `mode` says, for all inputs, whether or not the device flushes subnormals.
            ///
            /// Forms the sum in two integers as wide as the float, and uses no wider type. Each term starts with two
            /// zeros above it, for the carry and the sign, and at least 14 below. Aligning them therefore drops bits
            /// only where they are too far apart to cancel, and one sticky bit can stand for all that was dropped.
            #[device]
            pub fn $name(a: $float, b: $float, c: $float, mode: u32) -> $float {
                let (a, a_exponent) = unpack(a);
                let (b, b_exponent) = unpack(b);
                let (c, c_exponent) = unpack(c);
                // Significands cannot overflow, so this is finite unless an operand is not, and is then the answer.
                let plain = a * b + c;
                if !plain.is_finite() {
                    return plain;
                }

                let product = multiply(significand(a, a_exponent), significand(b, b_exponent) >> 2);
                let addend = (significand(c, c_exponent) >> 3, 0);
                let gap = a_exponent + b_exponent - c_exponent;
                let product_negative = (a * b).is_sign_negative();
                let c_negative = c.is_sign_negative();
                let (upper, lower, upper_negative) =
                    if gap >= 0 { (product, addend, product_negative) } else { (addend, product, c_negative) };

                let subtract = product_negative != c_negative;
                let aligned = shift_right(lower, gap.abs());
                let (high, low) = add(upper, negate_if(subtract, aligned));
                // The term with the smaller exponent may be the larger one, and then the difference is negative.
                let flipped = high >= TOP_BIT;

                let (negative, magnitude) = if high | low == 0 {
                    // IEEE 754 makes an exact cancellation +0, unless it is rounded downward.
                    (if subtract { mode == DOWNWARD } else { c_negative }, 0)
                } else {
                    let negative = upper_negative != flipped;
                    let exponent = c_exponent + gap.max(0) - (2 * WIDTH - 4);
                    (negative, round(negate_if(flipped, (high, low)), exponent, negative, mode))
                };
                <$float>::from_bits(if negative { magnitude | TOP_BIT } else { magnitude })
            }

            /// An unpacked float's significand, with its leading 1 in the top bit.
            #[device]
            fn significand(x: $float, exponent: i32) -> Word {
                if exponent == ZERO_EXPONENT { 0 } else { x.to_bits() << (WIDTH - PRECISION) | TOP_BIT }
            }

            /// The whole product, from those of the half words.
            #[device]
            fn multiply(a: Word, b: Word) -> Long {
                let half = const { WIDTH / 2 };
                let mask = Word::MAX >> half;
                let first = (a >> half) * (b & mask) + (((a & mask) * (b & mask)) >> half);
                let second = (a & mask) * (b >> half) + (first & mask);
                let high = (a >> half) * (b >> half) + (first >> half) + (second >> half);
                (high, a.wrapping_mul(b))
            }

            #[device]
            fn add(a: Long, b: Long) -> Long {
                let low = a.1.wrapping_add(b.1);
                (a.0.wrapping_add(b.0).wrapping_add(Word::from(low < a.1)), low)
            }

            #[device]
            fn negate_if(condition: bool, x: Long) -> Long {
                if condition { add((!x.0, !x.1), (0, 1)) } else { x }
            }

            /// x >> count for any count from 0 up, with the last bit set if anything was lost.
            #[device]
            fn shift_right(x: Long, count: i32) -> Long {
                // The longest shift leaves only the top bit, where the sticky bit goes, so longer ones give the same.
                let count = count.min(2 * WIDTH - 1);
                let (high, low, lost) = if count >= WIDTH { (0, x.0, x.1) } else { (x.0, x.1, 0) };
                let right = count & (WIDTH - 1);
                // The left shifts take two steps, since they come to a whole word when `right` is 0.
                let left = WIDTH - 1 - right;
                let sticky = Word::from(lost | low << 1 << left != 0);
                (high >> right, high << 1 << left | low >> right | sticky)
            }

            /// The bits of the float that x·2^exponent rounds to, without the sign. x must not be zero.
            #[device]
            fn round(x: Long, exponent: i32, negative: bool, mode: u32) -> Word {
                // With a bit in the high word, the shift below is always to the right.
                let (x, exponent) = if x.0 == 0 { ((x.1, 0), exponent - WIDTH) } else { (x, exponent) };
                let length = 2 * WIDTH - x.0.leading_zeros() as i32;
                let ulp_exponent = (exponent + length - PRECISION).max(LEAST_EXPONENT);
                // The significand in quarters of an ulp: the last two bits decide the rounding.
                let (_, quarters) = shift_right(x, ulp_exponent - 2 - exponent);

                // A normal significand's leading 1 adds to the exponent field, as a carry out of it does.
                let truncated = (((ulp_exponent - LEAST_EXPONENT) as Word) << (PRECISION - 1)) + (quarters >> 2);
                // Every mode treats an overflow as it does a value most of an ulp above the largest float.
                let (truncated, rest) = if truncated > LARGEST { (LARGEST, 3) } else { (truncated, quarters & 3) };
                let outward = if mode == NEAREST_EVEN {
                    rest + (truncated & 1) > 2
                } else if mode == NEAREST_AWAY {
                    rest >= 2
                } else if mode == TO_ODD {
                    rest != 0 && truncated & 1 == 0
                } else {
                    rest != 0 && mode == if negative { DOWNWARD } else { UPWARD }
                };
                truncated + Word::from(outward)
            }
        }
    };
}

rounded_fma!(single::rounded_fma_f32, f32, u32);
rounded_fma!(double::rounded_fma_f64, f64, u64);
