//! Fused multiply-add, for devices whose own rounds twice.

use vulp::prelude::*;

use crate::format::{Format, Word, is_moderate, pack, power_of_two, unpack};
use crate::pair::{dekker_product, fast_two_sum, two_sum};

/// a·b + c, correctly rounded for all inputs, whether or not the device flushes subnormals. It uses no wider type.
///
/// Turns a·b + c into three floats without error, adds the two small ones rounding to odd, and adds that to the large
/// one (Boldo and Melquiond's method). Extreme operands are scaled before and after the same core, so a driver that
/// runs both sides of a branch pays for the core once.
#[device]
pub fn fma<T: Format>(a: T, b: T, c: T) -> T {
    let are_moderate = is_moderate(a) && is_moderate(b) && is_moderate(c);
    let (a, b, c, exponent) = if are_moderate { (a, b, c, 0) } else { rescale(a, b, c) };

    let product = dekker_product(a, b);
    let sum = two_sum(product.high, c);
    let tail = sum_to_odd(sum.low, product.low);
    let total = fast_two_sum(sum.high, tail);
    // Adding a tail of +0 would lose the sign of a sum of −0.
    let high = if tail == T::ZERO { sum.high } else { total.high };

    if are_moderate {
        high
    } else if sum.high.is_finite() {
        pack(high, total.low, exponent)
    } else {
        sum.high
    }
}

/// a·b + c, correctly rounded for all inputs; faster than [`fma()`] where f64 is cheap.
///
/// The product is exact in f64, and rounding the sum to odd makes the second rounding harmless. A device that flushes
/// subnormals in conversions flushes the operands here, and a result whose exact value is below the normal range.
#[device]
pub fn fma_f32_in_f64(a: f32, b: f32, c: f32) -> f32 {
    sum_to_odd(a as f64 * b as f64, c as f64) as f32
}

/// Moderate operands and an exponent e, such that their result times 2^e rounds as a·b + c does.
///
/// Zeros, infinities and NaNs pass through, so the plain a·b + c of the new operands is right for them.
#[device]
fn rescale<T: Format>(a: T, b: T, c: T) -> (T, T, T, i32) {
    // An addend this many binades above or below the product shares no bit with it, nor with the bits that decide the
    // rounding. Only the sign of the smaller term then counts, so a wider gap can be narrowed to this.
    let widest_gap = const { 2 * T::PRECISION + 2 };

    let (a, a_exponent) = unpack(a);
    let (b, b_exponent) = unpack(b);
    let (c, c_exponent) = unpack(c);
    let exponent = (a_exponent + b_exponent).max(c_exponent - widest_gap);
    let gap = (c_exponent - exponent).max(-widest_gap);
    (a, b, c * power_of_two(gap), exponent)
}

/// a + b rounded to odd: truncated, with the last bit set if anything was lost, so that it never looks like a tie.
#[device]
pub(crate) fn sum_to_odd<T: Format>(a: T, b: T) -> T {
    let sum = two_sum(a, b);
    let rounded_outward = (sum.high.to_bits() ^ sum.low.to_bits()) >> T::SIGN_INDEX;
    // Not `!= 0.0`: an infinite sum has a NaN for its low part, and must stay as it is.
    let is_inexact = sum.low.abs() > T::ZERO;
    if is_inexact { T::from_bits((sum.high.to_bits() - rounded_outward) | T::Bits::ONE) } else { sum.high }
}
