//! Fused multiply-add, for devices whose own rounds twice.
//!
//! Each form is correctly rounded for all inputs, subnormal ones among them, on the devices that it is chosen for.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, Result, Type};

use crate::format::{Format, Word, is_moderate, pack, power_of_two, unpack};
use crate::pair::{Pair, dekker_product, fast_two_sum, pair, two_sum};
use crate::subnormal::{narrow, widen};
use crate::{generic_routine, routine};

/// The form that suits `target`.
pub(crate) fn function(ty: Type, target: &Target) -> Result<Function> {
    let has_wider_type = ty == Type::F32 && target.features.float64 && target.features.int64;
    // With their guards, four conversions are longer than scaling is.
    let avoids_conversions = target.tuning.slow_float64 && target.quirks.special_conversions && !target.soft_f32();
    // A driver on the CPU runs a loop's body even if no lane needs it, and may have a budget of iterations.
    let may_loop = !target.tuning.is_cpu && !target.quirks.check_loops && !target.options.strict;
    if !has_wider_type || avoids_conversions {
        return if may_loop { generic_routine!(ty, fma_rolled(_, _, _)) } else { generic_routine!(ty, fma(_, _, _)) };
    }
    // `strict` would do each f32 op in f64 anyway, and it sees to the conversions itself.
    if target.soft_f32() || !(target.tuning.slow_float64 || target.flushes(ty)) {
        routine!(fma_f32_in_f64(_, _, _))
    } else if target.tuning.slow_float64 {
        routine!(fma_f32_seldom_in_f64(_, _, _))
    } else {
        routine!(fma_f32_in_f64_despite_flushing(_, _, _))
    }
}

/// a·b + c with no wider type, whether or not the device flushes subnormals.
///
/// Extreme operands are scaled before and after the same core, so a driver that runs both sides of a branch pays for the
/// core once.
#[device]
pub fn fma<T: Format>(a: T, b: T, c: T) -> T {
    let is_plain = are_moderate(a, b, c);
    let (a, b, c, exponent) = if is_plain { (a, b, c, 0) } else { rescale(unpack(a), unpack(b), unpack(c)) };
    let result = moderate_fma(a, b, c);
    if is_plain { result.high } else { scale_back(result, exponent) }
}

/// The same in less code, since one loop unpacks all three operands.
#[device]
pub fn fma_rolled<T: Format>(a: T, b: T, c: T) -> T {
    let is_plain = are_moderate(a, b, c);
    let (a, b, c, exponent) = if is_plain { (a, b, c, 0) } else { unpack_in_turn_and_rescale(a, b, c) };
    let result = moderate_fma(a, b, c);
    if is_plain { result.high } else { scale_back(result, exponent) }
}

/// a·b + c where f64 is cheap, and conversions keep subnormals.
///
/// The product is exact in f64, and rounding the sum to odd makes the second rounding harmless.
#[device]
pub fn fma_f32_in_f64(a: f32, b: f32, c: f32) -> f32 {
    sum_to_odd(a as f64 * b as f64, c as f64) as f32
}

/// The same where conversions flush them.
#[device]
pub fn fma_f32_in_f64_despite_flushing(a: f32, b: f32, c: f32) -> f32 {
    narrow(sum_to_odd(widen(a) * widen(b), widen(c)))
}

/// a·b + c where f64 is slow. It serves only extreme operands, for which it takes less code than scaling does.
#[device]
pub fn fma_f32_seldom_in_f64(a: f32, b: f32, c: f32) -> f32 {
    if are_moderate(a, b, c) { moderate_fma(a, b, c).high } else { fma_f32_in_f64_despite_flushing(a, b, c) }
}

#[device]
fn are_moderate<T: Format>(a: T, b: T, c: T) -> bool {
    is_moderate(a) & is_moderate(b) & is_moderate(c)
}

/// a·b + c correctly rounded, and a number with the sign of what that loses. Each operand is moderate, or else special.
///
/// Turns a·b + c into three floats without error, adds the two small ones rounding to odd, and adds that to the large
/// one (Boldo and Melquiond's method).
#[device]
fn moderate_fma<T: Format>(a: T, b: T, c: T) -> Pair<T> {
    let product = dekker_product(a, b);
    let sum = two_sum(product.high, c);
    let tail = sum_to_odd(sum.low, product.low);
    let total = fast_two_sum(sum.high, tail);
    // Adding a tail of +0 would lose the sign of a sum of −0. That of an infinite sum is NaN.
    pair(if tail.abs() > T::ZERO { total.high } else { sum.high }, total.low)
}

/// Moderate operands and an exponent e, such that their result times 2^e rounds as a·b + c does. It takes each of a, b
/// and c [unpacked](unpack()).
///
/// Zeros, infinities and NaNs pass through, so the plain a·b + c of the new operands is right for them.
#[device]
fn rescale<T: Format>(a: (T, i32), b: (T, i32), c: (T, i32)) -> (T, T, T, i32) {
    // An addend this many binades above or below the product shares no bit with it, nor with the bits that decide the
    // rounding. Only the sign of the smaller term then counts, so a wider gap can be narrowed to this.
    let widest_gap = const { 2 * T::PRECISION + 2 };

    let exponent = (a.1 + b.1).max(c.1 - widest_gap);
    let gap = (c.1 - exponent).max(-widest_gap);
    (a.0, b.0, c.0 * power_of_two(gap), exponent)
}

/// The operands wait in a queue. The loop has no counter, by which a driver could unroll it.
#[device]
fn unpack_in_turn_and_rescale<T: Format>(a: T, b: T, c: T) -> (T, T, T, i32) {
    /// In the place of an exponent.
    const WAITING: i32 = i32::MAX;

    let mut first = (a, WAITING);
    let mut second = (b, WAITING);
    let mut third = (c, WAITING);
    while first.1 == WAITING {
        let unpacked = unpack(first.0);
        first = second;
        second = third;
        third = unpacked;
    }
    rescale(first, second, third)
}

/// Undoes [`rescale()`].
#[device]
fn scale_back<T: Format>(result: Pair<T>, exponent: i32) -> T {
    if result.high.is_finite() { pack(result.high, result.low, exponent) } else { result.high }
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
