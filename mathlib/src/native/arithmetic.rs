//! Quotients, roots and rounding that give the same bits on every device.
//!
//! Vulkan leaves the last bits of a division or a square root to the driver, so these only add and multiply. Their seeds
//! come from f32 arithmetic, which is as exactly defined and far cheaper on a GPU.

use vulp::__private::{Val, float_op, native};
use vulp::prelude::*;
use vulp::twin;
use vulp_ir::OpKind;

use super::words::{
    EXPONENT_SHIFT, EXTRA_BITS, WORD_SHIFT, extend_to_f64, from_high_word, high_word, leading_bits, magnitude_word,
    times_power_of_two,
};
use crate::format::{Format, power_of_two};
use crate::pair::{Pair, fast_two_sum, pair, rounded};

/// Below this an odd function x + c·x³ + … with |c| ≤ ⅓ rounds to x.
pub(super) const LINEAR_BELOW: f64 = 1.0 / (1u64 << 27) as f64;

/// Below this a linear function keeps the exponent apart, since x or the low part of the result may be subnormal.
pub(super) const TINY: f64 = 1e-250;

/// Scaled by 2 to this power, any moderate number rounds to zero.
pub(super) const VANISHING_EXPONENT: i32 = -1100;

/// An f32's bits are nearly its logarithm, so subtracting them from this gives its reciprocal within 5.1%.
const RECIPROCAL_SEED: u32 = 0x7ef3 << 16;
/// Subtracting half of them from this gives the reciprocal of its root within 3.5%.
const ROOT_SEED: u32 = 0x5f378 << 12;

/// a·b + c, where a·b is exact. So a device with an FMA takes one instruction, and any other gives the same in two.
#[inline]
pub(super) fn add_exact_product(a: f64, b: f64, c: f64) -> f64 {
    a * b + c
}

twin!(add_exact_product, (a: Val<f64>, b: Val<f64>, c: Val<f64>) -> Val<f64> {
    float_op(OpKind::MulAdd, [a, b, c])
});

/// [`fast_two_sum()`] of c and an exact product a·b.
#[device]
pub(super) fn sum_with_exact_product(a: f64, b: f64, c: f64) -> Pair<f64> {
    let sum = add_exact_product(a, b, c);
    pair(sum, add_exact_product(a, b, c - sum))
}

/// c − a·b rounded once, where c is within a factor of two of a·b.
///
/// It is one FMA. Where that is done in software, [`unfuse`](crate::unfuse()) gives the same in fewer steps.
#[device]
pub(super) fn shortfall(a: f64, b: f64, c: f64) -> f64 {
    cancelling_fma(-a, b, c)
}

#[inline]
fn cancelling_fma(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

// The attribute tells this FMA from others, until `unfuse` settles it.
twin!(cancelling_fma, (a: Val<f64>, b: Val<f64>, c: Val<f64>) -> Val<f64> {
    native(OpKind::Fma, [a, b, c])
});

/// a·2^exponent rounded once, into the subnormals or to infinity if need be, for |exponent| ≤ 2000.
///
/// a must be finite. It may be negative if the result is normal, and zero if the exponent is not positive.
#[device]
pub(super) fn round_scaled(a: Pair<f64>, exponent: i32) -> f64 {
    let sum = rounded(a);
    let field = (magnitude_word(sum) >> EXPONENT_SHIFT) as i32 + exponent;
    if field > 0 {
        if field <= 2 * f64::BIAS { times_power_of_two(sum, exponent) } else { f64::INFINITY }
    } else {
        // Scaled by 2^1022 and added to 1, a subnormal is the sum's fraction, and no operand is subnormal.
        let factor = power_of_two::<f64>(exponent + 1022);
        let shifted = fast_two_sum(1.0, a.high * factor);
        let nearest = shifted.high + (shifted.low + a.low * factor);
        f64::from_bits(nearest.to_bits().wrapping_sub(f64::ONE_BITS))
    }
}

/// 1/x to 18 bits, for a moderate positive x: a seed that is short by e, times 1 + e + e² + e³.
#[device]
pub(super) fn rough_reciprocal_f32(x: f32) -> f32 {
    /// 1, and half of the largest e⁴, which centres the error.
    const CENTRED_ONE: f32 = 1.0 + 3.4e-6;

    let seed = f32::from_bits(RECIPROCAL_SEED - x.to_bits());
    let e = 1.0 - x * seed;
    (seed + seed * e) * (CENTRED_ONE + e * e)
}

/// 1/x to 17 bits, for 2^−1000 < |x| < 2^1000.
#[device]
fn rough_reciprocal(x: f64) -> f64 {
    const BIASES: u32 = ((2 * f64::BIAS - f32::BIAS) as u32) << EXPONENT_SHIFT;

    let word = high_word(x);
    let significand = f32::from_bits(word << WORD_SHIFT & f32::FRACTION_MASK | f32::ONE_BITS);
    let inverse = rough_reciprocal_f32(significand);
    let sign_and_exponent = word & (u32::MAX << EXPONENT_SHIFT);
    from_high_word(((inverse.to_bits() >> WORD_SHIFT) + BIASES).wrapping_sub(sign_and_exponent))
}

/// 1/x to 51 bits, for 2^−1000 < |x| < 2^1000: an estimate that is short by e, times 1 + e + e².
#[device]
pub(super) fn reciprocal(x: f64) -> f64 {
    let estimate = rough_reciprocal(x);
    let e = 1.0 - x * estimate;
    estimate + estimate * (e + e * e)
}

/// a/b to 74 bits: a high part of 26 bits, and a correction from its remainder.
///
/// Each operand's low part may be up to a tenth of its high one.
#[device]
pub(super) fn quotient(a: Pair<f64>, b: Pair<f64>) -> Pair<f64> {
    let divisor = rounded(b);
    let inverse = reciprocal(divisor);
    let short = leading_bits(rounded(a) * inverse);
    let short_divisor = leading_bits(divisor);
    let divisor_rest = (b.high - short_divisor) + b.low;
    let remainder = (add_exact_product(-short, short_divisor, a.high) + a.low) - short * divisor_rest;
    pair(short, remainder * inverse)
}

/// 1/√x to 22 bits, of which it has 24, for a positive normal x. It is finite for zero.
///
/// Three steps of Newton's method in f32, on x scaled to between 1 and 4.
#[device]
pub(super) fn rough_reciprocal_root(x: f64) -> f64 {
    let half_exponent = high_word(x).wrapping_sub(high_word(1.0)) as i32 >> (EXPONENT_SHIFT + 1);
    // The fraction and the exponent's last bit, which is set for an even power of two.
    let last_bits = (x.to_bits() >> EXTRA_BITS) as u32 & 0xff_ffff;
    let m = f32::from_bits((last_bits ^ 1 << f32::FRACTION_BITS) + f32::ONE_BITS);
    let half = 0.5 * m;
    let mut r = f32::from_bits(ROOT_SEED.wrapping_sub(m.to_bits() >> 1));
    r *= 1.5 - half * (r * r);
    r *= 1.5 - half * (r * r);
    extend_to_f64(r + r * (0.5 - half * (r * r)), -half_exponent)
}

/// 1/√x to 43 bits, for 2^−1000 < x < 2^1000.
#[device]
pub(super) fn reciprocal_root(x: f64) -> f64 {
    let r = rough_reciprocal_root(x);
    r * add_exact_product(x * r * r, -0.5, 1.5)
}

/// √x to 65 bits, for zero or 2^−900 < x < 2^1000. The low part is below 2^−43 of the high one.
#[device]
pub(super) fn root(x: f64) -> Pair<f64> {
    let (first, slope) = first_root(x);
    pair(first, shortfall(first, first, x) * slope)
}

/// [`root()`] of a pair.
#[device]
pub(super) fn root_of_pair(a: Pair<f64>) -> Pair<f64> {
    let (first, slope) = first_root(a.high);
    pair(first, (shortfall(first, first, a.high) + a.low) * slope)
}

/// √x to 43 bits, by a step of Newton's method, and its slope to 22 bits.
#[device]
fn first_root(x: f64) -> (f64, f64) {
    let inverse = rough_reciprocal_root(x);
    let slope = times_power_of_two(inverse, -1);
    let short = leading_bits(x * inverse);
    (short + add_exact_product(-short, short, x) * slope, slope)
}
