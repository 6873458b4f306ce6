//! e^x, 2^x and 10^x.

use vulp::prelude::*;

use super::coefficients::{LN_2, LN_2_PARTS, LN_10, LOG2_E, POWERS, exp_tail};
use super::{round_and_test, times, two_to};
use crate::format::{Format, power_of_two};
use crate::hardware::multiply_add;
use crate::pair::{Pair, add_small, fast_two_sum, pair, two_product};

/// The steps into which the table divides a binade.
const STEPS: f32 = POWERS.len() as f32;

/// Within this, e^x is a normal number.
pub(super) const NORMAL: f32 = 87.33;
/// Below this it is subnormal.
const SUBNORMAL: f32 = -87.34;
/// Below this it rounds to zero.
const UNDERFLOW: f32 = -104.0;
/// Above this it rounds to infinity.
const OVERFLOW: f32 = 88.73;

/// The bound for an exact argument: [`exp_of()`]'s, and the test's own rounding.
pub(super) const EXP_ERROR: f32 = two_to(-38);
/// The bound for an argument that is a product with a constant, whose low part reaches 2^−17.
const PRODUCT_ERROR: f32 = 1.5 * two_to(-38);

/// e^x, as 2^`exponent`·`power`·e^`rest`.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Reduced {
    pub(super) exponent: i32,
    /// From 1 to 2.
    pub(super) power: f32,
    /// Its high part is below 2^−8.5. Its low part is the argument's, give or take 2^−24 + 2^−28.4·|x|.
    pub(super) rest: Pair<f32>,
}

/// Takes the nearest multiple of (ln 2)/128 from x, for |x| < 170. Any other x gives nonsense, but reads the table safely.
#[device]
pub(super) fn reduce(x: Pair<f32>) -> Reduced {
    let shifted = multiply_add(x.high, const { STEPS * LOG2_E.high }, f32::ROUNDER);
    let steps = shifted - f32::ROUNDER;
    // The low 16 bits of `shifted` are those of `steps`: 9 for the exponent and 7 for the row.
    let exponent = (shifted.to_bits() << 16) as i32 >> 23;
    let row = POWERS[(shifted.to_bits() & 127) as usize];

    // Both products and both sums are exact.
    let rough = multiply_add(steps, const { -LN_2_PARTS.0 / STEPS }, x.high);
    let high = multiply_add(steps, const { -LN_2_PARTS.1 / STEPS }, rough);
    let low = multiply_add(steps, const { -LN_2_PARTS.2 / STEPS }, row[1]) + x.low;
    Reduced { exponent, power: row[0], rest: pair(high, low) }
}

/// x as a pair. Unlike a sum with 0, one with −0 folds away.
#[device]
pub(super) fn exactly(x: f32) -> Pair<f32> {
    pair(x, -0.0)
}

/// (m, k) with e^x = m·2^k and 0.99 < m < 2, for |x| < 170 and |`x.low`| < 2^−16.
///
/// m is within 2^−38.5 + 2^−21.4·|`x.low`|, relatively. Its low part reaches 2^−17.9 + |`x.low`| of its high one.
#[device]
pub(crate) fn exp_of(x: Pair<f32>) -> (Pair<f32>, i32) {
    let reduced = reduce(x);
    let r = reduced.rest.high + reduced.rest.low;
    let small_terms = multiply_add(r * r, exp_tail(r), reduced.rest.low);
    let linear = two_product(reduced.power, reduced.rest.high);
    let sum = fast_two_sum(reduced.power, linear.high);
    (pair(sum.high, multiply_add(reduced.power, small_terms, sum.low + linear.low)), reduced.exponent)
}

/// x·2^exponent, where both it and x are normal.
#[device]
pub(crate) fn scaled(x: f32, exponent: i32) -> f32 {
    f32::from_bits(x.to_bits().wrapping_add((exponent as u32) << 23))
}

/// e^x where that is a normal number. `error` bounds [`exp_of()`]'s and what x's own causes.
#[device]
pub(super) fn normal_exp(x: Pair<f32>, error: f32) -> (f32, bool) {
    let (significand, exponent) = exp_of(x);
    let (result, is_sure) = round_and_test(significand, error);
    (scaled(result, exponent), is_sure & (x.high.abs() < NORMAL))
}

/// The same where it is zero, subnormal or infinite.
#[device]
pub(super) fn extreme_exp(x: Pair<f32>, error: f32) -> (f32, bool) {
    let mut result = if x.high < 0.0 { 0.0 } else { f32::INFINITY };
    let mut is_sure = (x.high < UNDERFLOW) | (x.high > OVERFLOW);
    if (x.high < SUBNORMAL) & (x.high >= UNDERFLOW) {
        let (significand, exponent) = exp_of(x);
        // The floats above the least normal one are as far apart as the subnormals, so a sum with it rounds as they do.
        let least_normal = power_of_two::<f32>(-126 - exponent);
        let sum = add_small(pair(least_normal, significand.low), significand.high);
        (result, is_sure) = round_and_test(sum, error);
        result = f32::from_bits(result.to_bits().wrapping_sub(least_normal.to_bits()));
    }
    (result, is_sure)
}

/// e^x: a power of two from the table, times a cubic in what is left of x.
#[device]
pub fn exp_in_pairs(x: f32) -> (f32, bool) {
    normal_exp(exactly(x), EXP_ERROR)
}

/// e^x where that is not a normal number.
#[device]
pub fn exp_at_edges(x: f32) -> (f32, bool) {
    extreme_exp(exactly(x), EXP_ERROR)
}

/// 2^x, as e^(x·ln 2).
#[device]
pub fn exp2_in_pairs(x: f32) -> (f32, bool) {
    normal_exp(times(LN_2, x), PRODUCT_ERROR)
}

/// 2^x where that is not a normal number.
#[device]
pub fn exp2_at_edges(x: f32) -> (f32, bool) {
    extreme_exp(times(LN_2, x), PRODUCT_ERROR)
}

/// 10^x, as e^(x·ln 10).
#[device]
pub fn exp10_in_pairs(x: f32) -> (f32, bool) {
    normal_exp(times(LN_10, x), PRODUCT_ERROR)
}

/// 10^x where that is not a normal number.
#[device]
pub fn exp10_at_edges(x: f32) -> (f32, bool) {
    extreme_exp(times(LN_10, x), PRODUCT_ERROR)
}
