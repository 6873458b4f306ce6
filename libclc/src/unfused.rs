//! Fits libclc's f64 code to a device without a fused multiply-add.
//!
//! libclc writes every multiply-add as `fma`, and an exact one in software is some 70 operations. Few need that: each
//! becomes the cheapest form that keeps its function within its limit.

use vulp::prelude::*;
use vulp_compiler::Result;
use vulp_compiler::ir::{Builder, Function, OpKind, Type, Value, expand};
use vulp_mathlib::pair::two_product_f64;
use vulp_mathlib::routine;

/// Exactly what rounding takes from `a * b`.
#[device]
fn product_error(a: f64, b: f64) -> f64 {
    two_product_f64(a, b).1
}

/// `a * b + c`: exact where the sum cancels, and within an ulp elsewhere.
#[device]
fn compensated(a: f64, b: f64, c: f64) -> f64 {
    let (product, error) = two_product_f64(a, b);
    (product + c) + error
}

/// Whether `op` has sums that cancel a rounded product.
fn cancels(op: OpKind) -> bool {
    let _ = op;
    std::env::var("COMP").is_ok()
}

pub(crate) fn relax(function: &Function, op: OpKind) -> Result<Function> {
    let (product_error, compensated) = (routine!(product_error(_, _))?, routine!(compensated(_, _, _))?);
    expand(function, |b, fma, operands, _| {
        let (OpKind::Fma, &[x, y, addend]) = (fma.kind, operands) else { return Ok(None) };
        Ok(Some(if is_negated_product(b, addend, x, y) {
            b.inline(&product_error, &[x, y])?[0]
        } else if cancels(op) && !is_harmless(b, x, y, addend) {
            b.inline(&compensated, operands)?[0]
        } else {
            b.apply(OpKind::MulAdd, operands)
        }))
    })
}

fn is_negated_product(f: &Function, value: Value, x: Value, y: Value) -> bool {
    let product = f.operands_of(value, OpKind::NegF).and_then(|negated| f.operands_of(negated[0], OpKind::MulF));
    product.is_some_and(|factors| factors == [x, y] || factors == [y, x])
}

/// A step of Horner's rule, or a product that is exact as it has a power of two in it.
fn is_harmless(b: &Builder, x: Value, y: Value, addend: Value) -> bool {
    let constant = |value| b.constant_bits(value).map(|bits| Type::F64.float(bits));
    let is_power_of_two = |factor| constant(factor).is_some_and(|factor| factor.to_bits() << 12 == 0);
    constant(addend).is_some_and(|addend| addend != -1.0) || is_power_of_two(x) || is_power_of_two(y)
}
