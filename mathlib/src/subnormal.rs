//! Correctly rounded operations that are right for subnormals, on a device that takes those for zero.
//!
//! Each leaves normal numbers to the device's own instruction, which must be correctly rounded. No subnormal ever meets
//! a float instruction: it is scaled up on its bits, and a result is scaled down in the same way.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type};

use crate::division::any_quotient::{from_significands, has_zero_dividend, signed_zero, significand};
use crate::division::root::{reduce_radicand, restore_root};
use crate::format::{Format, Word, power_of_two};
use crate::pair::two_product;
use crate::{generic_routine, routine, unfuse};

/// The body of `op` for operands of type `ty`, if this module has one.
pub(crate) fn function(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    let misreads_subnormals = target.operand_quirks(ty).is_some_and(|quirks| quirks.subnormal_quotients);
    Some(match op {
        OpKind::ExtF => routine!(widen(_)),
        OpKind::TruncF => routine!(narrow(_)),
        OpKind::AddF => generic_routine!(ty, add(_, _)),
        OpKind::MulF => generic_routine!(ty, multiply(_, _)).and_then(|body| unfuse(body, target)),
        OpKind::DivF if misreads_subnormals => generic_routine!(ty, divide_warily(_, _)),
        OpKind::DivF => generic_routine!(ty, divide(_, _)),
        OpKind::Sqrt => generic_routine!(ty, sqrt(_)),
        OpKind::Floor => generic_routine!(ty, floor(_)),
        OpKind::Ceil => generic_routine!(ty, ceil(_)),
        _ => return None,
    })
}

/// `x as f64`, for the compiler's guard on a conversion.
#[device]
pub(crate) fn widen(x: f32) -> f64 {
    let is_scaled = is_tiny(x);
    let wide = f64::from(if is_scaled { scale_up_tiny(x) } else { x });
    if is_scaled { wide * const { f32::MIN_POSITIVE as f64 } } else { wide }
}

/// `x as f32`, likewise.
#[device]
pub(crate) fn narrow(x: f64) -> f32 {
    /// The f64s above this are as far apart as f32's subnormals, so adding it rounds to one, in the low bits.
    const ROUNDER: f64 = f32::from_bits(1) as f64 / f64::EPSILON;

    let nearest = x as f32;
    let sign = (x.to_bits() >> 32) as u32 & f32::SIGN_BIT;
    if is_tiny(nearest) { f32::from_bits(sign | (x.abs() + ROUNDER).to_bits() as u32) } else { nearest }
}

#[device]
fn add<T: Format>(a: T, b: T) -> T {
    // A subnormal is lost in a sum with a number this large, and no such sum is subnormal.
    let absorbing = power_of_two::<T>(const { T::PRECISION + 2 - T::BIAS });
    if a.abs() < absorbing && b.abs() < absorbing { scale_down(scale_up(a) + scale_up(b)) } else { a + b }
}

/// A flushed operand or result makes the device's product zero or NaN. The smaller factor is then scaled up.
#[device]
fn multiply<T: Format>(a: T, b: T) -> T {
    let plain = a * b;
    if plain.abs() > T::MIN_POSITIVE {
        return plain;
    }
    let is_in_order = a.to_bits() & !T::SIGN_BIT < b.to_bits() & !T::SIGN_BIT;
    let (smaller, larger) = if is_in_order { (a, b) } else { (b, a) };
    let product = two_product(scale_up(smaller).abs(), larger.abs());

    // Adding 1 rounds to a subnormal's precision. If the first rounding has made a tie, the low part tells its side.
    let shifted = T::ONE + product.high;
    let lost = product.high - (shifted - T::ONE);
    let is_past_tie = lost.abs() == T::HALF * T::EPSILON && lost * product.low > T::ZERO;
    let nearest = if is_past_tie { shifted + T::TWO * lost } else { shifted };

    let subnormal = nearest.to_bits().wrapping_sub(T::ONE_BITS);
    let magnitude = if product.high < T::ONE { subnormal } else { (product.high * T::MIN_POSITIVE).to_bits() };
    T::from_bits(magnitude | (a.to_bits() ^ b.to_bits()) & T::SIGN_BIT)
}

/// A flushed operand or result makes the device's quotient zero, infinite or NaN, so one test finds them all.
#[device]
fn divide<T: Format>(a: T, b: T) -> T {
    let quotient = a / b;
    if quotient.is_normal() { quotient } else { divide_significands(a, b) }
}

/// [`divide`] for a device on which a subnormal operand may give any quotient at all.
#[device]
fn divide_warily<T: Format>(a: T, b: T) -> T {
    let quotient = a / b;
    if quotient.is_normal() && !is_tiny(a) && !is_tiny(b) { quotient } else { divide_significands(a, b) }
}

#[device]
fn divide_significands<T: Format>(a: T, b: T) -> T {
    if has_zero_dividend(a, b) { signed_zero(a, b) } else { from_significands(a, b, significand(a) / significand(b)) }
}

#[device]
fn sqrt<T: Format>(a: T) -> T {
    let (x, offset) = reduce_radicand(a, T::MIN_POSITIVE);
    // Taking the size spares the root its guard against negative numbers.
    restore_root(x.abs().sqrt(), offset)
}

#[device]
fn floor<T: Format>(x: T) -> T {
    let is_negative_subnormal = x.to_bits().wrapping_sub(T::SIGN_BIT + T::Bits::ONE) < T::FRACTION_MASK;
    if is_negative_subnormal { -T::ONE } else { x.floor() }
}

#[device]
fn ceil<T: Format>(x: T) -> T {
    let is_positive_subnormal = x.to_bits().wrapping_sub(T::Bits::ONE) < T::FRACTION_MASK;
    if is_positive_subnormal { T::ONE } else { x.ceil() }
}

/// Whether x is zero or subnormal.
#[device]
fn is_tiny<T: Format>(x: T) -> bool {
    x.to_bits() & T::INFINITY_BITS == T::Bits::ZERO
}

/// x over the least normal number.
#[device]
fn scale_up<T: Format>(x: T) -> T {
    if is_tiny(x) { scale_up_tiny(x) } else { x * power_of_two(T::BIAS - 1) }
}

/// [`scale_up`] for a tiny x. It gives the fraction the exponent of 1, and then subtracts 1.
#[device]
fn scale_up_tiny<T: Format>(x: T) -> T {
    let magnitude = T::from_bits(x.to_bits() & T::FRACTION_MASK | T::ONE_BITS) - T::ONE;
    T::from_bits(magnitude.to_bits() | x.to_bits() & T::SIGN_BIT)
}

/// Undoes [`scale_up`].
#[device]
fn scale_down<T: Format>(x: T) -> T {
    let fraction = (x.abs() + T::ONE).to_bits() & T::FRACTION_MASK;
    let subnormal = T::from_bits(fraction | x.to_bits() & T::SIGN_BIT);
    if x.abs() < T::ONE { subnormal } else { x * T::MIN_POSITIVE }
}
