//! Tests and scales an f64 on its bits.
//!
//! Most GPUs take 16 to 64 times as long over an f64 instruction, a comparison or a conversion included, as over an
//! integer one. The high word of an f64 has its sign, its exponent and 20 bits of fraction, and sorts as the f64 does.

use vulp::prelude::*;

use crate::format::Format;
pub(super) use crate::format::high_word;

const SIGN: u32 = 1 << 31;
/// The index of the exponent's last bit in a high word.
pub(super) const EXPONENT_SHIFT: u32 = 20;
/// How many more bits of fraction an f64 has than an f32.
pub(super) const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
/// How many more an f32 has than a high word.
pub(super) const WORD_SHIFT: u32 = f32::FRACTION_BITS - EXPONENT_SHIFT;
/// How much larger the bias of an f64's exponent is.
const EXTRA_BIAS: u32 = (f64::BIAS - f32::BIAS) as u32;

/// The high word of |x|.
#[device]
pub(super) fn magnitude_word(x: f64) -> u32 {
    high_word(x) & !SIGN
}

/// The f64 with this high word, and no other bits.
#[device]
pub(super) fn from_high_word(word: u32) -> f64 {
    f64::from_bits((word as u64) << 32)
}

/// Whether |x| < `limit`, of which only the high word counts. It is false for NaN.
#[device]
pub(super) fn is_below(x: f64, limit: f64) -> bool {
    magnitude_word(x) < high_word(limit)
}

/// Whether `start` ≤ x < `end`, for positive limits of which only the high words count. It is false for NaN.
#[device]
pub(super) fn is_between(x: f64, start: f64, end: f64) -> bool {
    high_word(x).wrapping_sub(high_word(start)) < high_word(end) - high_word(start)
}

/// All ones if `word` ≥ `start`, and otherwise zero. Both are high words of positive floats.
#[device]
pub(super) fn mask_from(word: u32, start: u32) -> u64 {
    ((start - 1).wrapping_sub(word) as i32 >> 31) as i64 as u64
}

/// x, or `limit` with its sign if x is larger or NaN.
#[device]
pub(super) fn clamp_magnitude(x: f64, limit: f64) -> f64 {
    if is_below(x, limit) { x } else { limit.copysign(x) }
}

/// x·2^exponent, where both that and x are normal.
#[device]
pub(super) fn times_power_of_two(x: f64, exponent: i32) -> f64 {
    f64::from_bits(x.to_bits().wrapping_add((exponent as u32 as u64) << f64::FRACTION_BITS))
}

/// (m, e) with |x| = m·2^e, where m is not subnormal. It is |x| unless that is subnormal.
#[device]
pub(super) fn normal_magnitude(x: f64) -> (f64, i32) {
    if is_below(x, f64::MIN_POSITIVE) {
        // With the exponent of 1, and 1 taken away, a subnormal is scaled and no instruction sees it.
        (f64::from_bits(x.abs().to_bits() | f64::ONE_BITS) - 1.0, 1 - f64::BIAS)
    } else {
        (x.abs(), 0)
    }
}

/// The first 26 bits of x. Its product with a float of 27 bits is exact.
#[device]
pub(super) fn leading_bits(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & (u64::MAX << 27))
}

/// |x| truncated to an f32, which must be normal.
#[device]
pub(super) fn truncate_to_f32(x: f64) -> f32 {
    f32::from_bits(((x.to_bits() >> EXTRA_BITS) as u32).wrapping_sub(const { EXTRA_BIAS << f32::FRACTION_BITS }))
}

/// x·2^exponent, for a positive normal x.
#[device]
pub(super) fn extend_to_f64(x: f32, exponent: i32) -> f64 {
    let unbiased = f64::from_bits((x.to_bits() as u64) << EXTRA_BITS);
    times_power_of_two(unbiased, exponent + EXTRA_BIAS as i32)
}

/// The first 21 bits of a positive x, which must be normal as an f32. It takes fewer steps than [`truncate_to_f32()`].
#[device]
pub(super) fn high_word_to_f32(x: f64) -> f32 {
    f32::from_bits((high_word(x) - const { EXTRA_BIAS << EXPONENT_SHIFT }) << WORD_SHIFT)
}

/// The first 21 bits of a positive normal x.
#[device]
pub(super) fn short_from_f32(x: f32) -> f64 {
    from_high_word((x.to_bits() >> WORD_SHIFT) + const { EXTRA_BIAS << EXPONENT_SHIFT })
}
