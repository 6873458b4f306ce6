//! Fused multiply-add, for devices whose own rounds twice.

use vulp::prelude::*;

use crate::pair::{
    dekker_product_f32, dekker_product_f64, fast_two_sum_f32, fast_two_sum_f64, pack_f32, pack_f64, power_of_two_f32,
    power_of_two_f64, two_sum_f32, two_sum_f64, unpack_f32, unpack_f64,
};

/// Exponents that need no scaling: a product stays below 2^1022, and its last bit is at least 2^−1022.
const MODERATE_F64: (i32, i32) = (-459, 510);
/// Exponents that need no scaling: a product stays below 2^126, and its last bit is at least 2^−126.
const MODERATE_F32: (i32, i32) = (-40, 62);

/// An addend this many binades above or below the product shares no bit with it, nor with the bits that decide the
/// rounding. Only the sign of the smaller term then counts, so a wider gap can be narrowed to this.
const GAP_F64: i32 = 2 * 53 + 2;
const GAP_F32: i32 = 2 * 24 + 2;

/// a·b + c, correctly rounded for all inputs, whether or not the device flushes subnormals.
///
/// Turns a·b + c into three floats without error, adds the two small ones rounding to odd, and adds that to the large
/// one (Boldo and Melquiond's method). Extreme operands are scaled before and after the same core, so a driver that
/// runs both sides of a branch pays for the core once.
#[device]
pub fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
    let moderate = is_moderate_f64(a) && is_moderate_f64(b) && is_moderate_f64(c);
    let (a, b, c, exponent) = if moderate { (a, b, c, 0) } else { rescale_f64(a, b, c) };

    let (product, product_error) = dekker_product_f64(a, b);
    let (sum, sum_error) = two_sum_f64(product, c);
    let tail = odd_sum_f64(sum_error, product_error);
    let (high, low) = fast_two_sum_f64(sum, tail);
    // Adding a tail of +0 would lose the sign of a sum of −0.
    let high = if tail == 0.0 { sum } else { high };

    if moderate {
        high
    } else if sum.is_finite() {
        pack_f64(high, low, exponent)
    } else {
        sum
    }
}

/// a·b + c, correctly rounded for all inputs, whether or not the device flushes subnormals.
///
/// The method of [`fma_f64`], in 32-bit types only.
#[device]
pub fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
    let moderate = is_moderate_f32(a) && is_moderate_f32(b) && is_moderate_f32(c);
    let (a, b, c, exponent) = if moderate { (a, b, c, 0) } else { rescale_f32(a, b, c) };

    let (product, product_error) = dekker_product_f32(a, b);
    let (sum, sum_error) = two_sum_f32(product, c);
    let tail = odd_sum_f32(sum_error, product_error);
    let (high, low) = fast_two_sum_f32(sum, tail);
    let high = if tail == 0.0 { sum } else { high };

    if moderate {
        high
    } else if sum.is_finite() {
        pack_f32(high, low, exponent)
    } else {
        sum
    }
}

/// a·b + c, correctly rounded for all inputs; faster than [`fma_f32`] where f64 is cheap.
///
/// The product is exact in f64, and rounding the sum to odd makes the second rounding harmless. A device that flushes
/// subnormals in conversions flushes the operands here, and a result whose exact value is below the normal range.
#[device]
pub fn fma_f32_in_f64(a: f32, b: f32, c: f32) -> f32 {
    odd_sum_f64(a as f64 * b as f64, c as f64) as f32
}

/// Whether x is zero or has a moderate exponent. Reads bits, because a compare may take a subnormal for zero.
#[device]
pub(crate) fn is_moderate_f64(x: f64) -> bool {
    let (least, most) = MODERATE_F64;
    let magnitude = x.to_bits() & (u64::MAX >> 1);
    // Zero wraps round to pass the lower bound.
    magnitude.wrapping_sub(1) >= power_of_two_f64(least).to_bits() - 1
        && magnitude < power_of_two_f64(most + 1).to_bits()
}

#[device]
pub(crate) fn is_moderate_f32(x: f32) -> bool {
    let (least, most) = MODERATE_F32;
    let magnitude = x.to_bits() & (u32::MAX >> 1);
    magnitude.wrapping_sub(1) >= power_of_two_f32(least).to_bits() - 1
        && magnitude < power_of_two_f32(most + 1).to_bits()
}

/// Moderate operands and an exponent e, such that their result times 2^e rounds as a·b + c does.
///
/// Zeros, infinities and NaNs pass through, so the plain a·b + c of the new operands is right for them.
#[device]
fn rescale_f64(a: f64, b: f64, c: f64) -> (f64, f64, f64, i32) {
    let (a, a_exponent) = unpack_f64(a);
    let (b, b_exponent) = unpack_f64(b);
    let (c, c_exponent) = unpack_f64(c);
    let exponent = (a_exponent + b_exponent).max(c_exponent - GAP_F64);
    (a, b, c * power_of_two_f64((c_exponent - exponent).max(-GAP_F64)), exponent)
}

#[device]
fn rescale_f32(a: f32, b: f32, c: f32) -> (f32, f32, f32, i32) {
    let (a, a_exponent) = unpack_f32(a);
    let (b, b_exponent) = unpack_f32(b);
    let (c, c_exponent) = unpack_f32(c);
    let exponent = (a_exponent + b_exponent).max(c_exponent - GAP_F32);
    (a, b, c * power_of_two_f32((c_exponent - exponent).max(-GAP_F32)), exponent)
}

/// a + b rounded to odd: truncated, with the last bit set if anything was lost, so that it never looks like a tie.
#[device]
fn odd_sum_f64(a: f64, b: f64) -> f64 {
    let (sum, error) = two_sum_f64(a, b);
    let rounded_outward = (sum.to_bits() ^ error.to_bits()) >> 63;
    // Not `!= 0.0`: an infinite sum has a NaN for its error, and must stay as it is.
    if error.abs() > 0.0 { f64::from_bits((sum.to_bits() - rounded_outward) | 1) } else { sum }
}

#[device]
fn odd_sum_f32(a: f32, b: f32) -> f32 {
    let (sum, error) = two_sum_f32(a, b);
    let rounded_outward = (sum.to_bits() ^ error.to_bits()) >> 31;
    if error.abs() > 0.0 { f32::from_bits((sum.to_bits() - rounded_outward) | 1) } else { sum }
}
