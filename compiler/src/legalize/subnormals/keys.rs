//! Tests on the bits that tell a tiny float from a zero, which a device that flushes cannot do in floats.
//!
//! A float's *key* is its magnitude's top word, less one. So keys are in the order of magnitudes, but that zero wraps round
//! to come last. That takes one instruction on a GPU, and finding the least of many takes one more for each at most.

use vulp_ir::OpKind::*;
use vulp_ir::Type::{F64, I1, I32};
use vulp_ir::{Builder, IntPredicate, Type, Value, to_words};

use super::magnitudes::Exponents;

/// The key of `x`. Unless it `may_be_subnormal`, an f64's low word is not looked at.
pub(super) fn key(b: &mut Builder, x: Value, may_be_subnormal: bool) -> Value {
    let [low, high] = if b.ty(x) == F64 { to_words(b, x) } else { [b.bits_of(x); 2] };
    let mut magnitude = b.with_constant(ShlI, high, 1);
    if b.ty(x) == F64 && may_be_subnormal {
        let has_low_bits = b.with_constant(MinUI, low, 1);
        magnitude = b.apply(OrI, &[magnitude, has_low_bits]);
    }
    b.with_constant(AddI, magnitude, u64::MAX)
}

/// What a binade adds to a key.
fn binade(ty: Type) -> u64 {
    if ty == F64 { 1 << 21 } else { 1 << 24 }
}

/// The key of 2^`exponent`.
fn key_of_power(ty: Type, exponent: i32) -> u64 {
    let field = exponent - Exponents::of(ty).normal + 1;
    field as u64 * binade(ty) - 1
}

fn least(b: &mut Builder, first: Value, others: &[Value]) -> Value {
    others.iter().fold(first, |so_far, &key| b.apply(MinUI, &[so_far, key]))
}

/// Whether any of these `keys` is that of a `ty` between zero and 2^`exponent`.
pub(super) fn any_below(b: &mut Builder, ty: Type, keys: &[Value], exponent: i32) -> Value {
    let least = least(b, keys[0], &keys[1..]);
    b.cmpi_constant(IntPredicate::Ult, least, key_of_power(ty, exponent))
}

/// Whether a product of one `ty` from each side, or one of those factors itself, may be between zero and 2^`exponent`.
///
/// A key is a logarithm, so the sum of two stands for a product. Each errs low, but for the 1 that an f64's low word may add.
pub(super) fn any_product_below(b: &mut Builder, ty: Type, sides: [&[Value]; 2], exponent: i32) -> Value {
    let one = b.constant(I32, key_of_power(ty, 0));
    let factors = sides.map(|keys| least(b, one, keys));
    let product = b.apply(AddI, &factors);
    b.cmpi_constant(IntPredicate::Ult, product, key_of_power(ty, 0) + key_of_power(ty, exponent) + 2)
}

/// Whether `term` is not zero, but so small that flushing could change a sum with it. No other term can make one subnormal.
pub(in crate::legalize) fn is_tiny_term(b: &mut Builder, term: Value) -> Value {
    let key = key(b, term, true);
    any_below(b, b.ty(term), &[key], Exponents::of(b.ty(term)).absorbing())
}

/// Whether any of these floats is subnormal.
pub(super) fn any_subnormal(b: &mut Builder, values: &[Value]) -> Value {
    let tests = Vec::from_iter(values.iter().map(|&value| {
        let key = key(b, value, true);
        any_below(b, b.ty(value), &[key], Exponents::of(b.ty(value)).normal)
    }));
    any(b, &tests)
}

/// Whether any of the `conditions` holds.
pub(super) fn any(b: &mut Builder, conditions: &[Value]) -> Value {
    let either = conditions.iter().copied().reduce(|so_far, condition| b.apply(OrI, &[so_far, condition]));
    either.unwrap_or_else(|| b.constant(I1, 0))
}
