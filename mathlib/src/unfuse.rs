//! Rewrites the FMAs of [`two_product`](crate::pair::two_product()) and
//! [`cancelling_multiply_add`](crate::hardware::cancelling_multiply_add()) for a device where FMA is done in software.
//!
//! Those only need the rounding error of a product, which takes far fewer operations than a general FMA.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Attr, Function, Op, OpKind, Result, Type, Value, expand};

use crate::format::Format;
use crate::pair::{dekker_product, two_product};
use crate::routine;

/// It has the operands of the FMA that it replaces.
#[device]
pub(crate) fn product_error<T: Format>(a: T, b: T, _negated_product: T) -> T {
    dekker_product(a, b).low
}

/// a·b + c, where c cancels most of the product.
#[device]
fn cancelling_sum<T: Format>(a: T, b: T, c: T) -> T {
    let product = two_product(a, b);
    (product.high + c) + product.low
}

/// Makes each `cancelling_multiply_add`, or its like in f64, a plain FMA or a sum with `two_product`.
fn settle_cancelling(function: Function, target: &Target) -> Result<Function> {
    let is_cancelling = |op: &Op| op.kind == OpKind::Fma && op.attr == Attr::Native;
    if !function.all_ops().any(is_cancelling) {
        return Ok(function);
    }

    let single = routine!(cancelling_sum<f32>(_, _, _))?;
    let double = routine!(cancelling_sum<f64>(_, _, _))?;
    expand(&function, |b, op, operands, ty| {
        Ok(match is_cancelling(op) {
            true if target.soft_fma(ty) => {
                Some(b.inline(if ty == Type::F64 { &double } else { &single }, operands)?[0])
            }
            true => Some(b.apply(OpKind::Fma, operands)),
            false => None,
        })
    })
}

/// Turns each `fma(a, b, -(a * b))` that `target` would do in software into Dekker's product, or where f64 is
/// emulated into one op, which the compiler can share before it does it in integers.
///
/// That gives the same unless a part overflows or underflows, so it is for libraries and not for users' code.
pub fn unfuse(function: Function, target: &Target) -> Result<Function> {
    let function = settle_cancelling(function, target)?;
    let has_soft_fma = target.soft_fma(Type::F32) || target.soft_fma(Type::F64);
    if !has_soft_fma || !function.contains(OpKind::Fma) {
        return Ok(function);
    }

    let single = routine!(product_error<f32>(_, _, _))?;
    let double = routine!(product_error<f64>(_, _, _))?;
    expand(&function, |b, op, operands, ty| match (op.kind, operands) {
        (OpKind::Fma, &[x, y, addend]) if target.soft_fma(ty) && is_negated_product(b, addend, x, y) => {
            if ty == Type::F64 && !target.features.float64 {
                return Ok(Some(b.apply(OpKind::ProductError, operands)));
            }
            let body = if ty == Type::F64 { &double } else { &single };
            Ok(Some(b.inline(body, operands)?[0]))
        }
        _ => Ok(None),
    })
}

/// Whether `value` is `-(x * y)`. LLVM may have moved the sign onto a factor.
fn is_negated_product(f: &Function, value: Value, x: Value, y: Value) -> bool {
    let (product, sign) = match f.operands_of(value, OpKind::NegF) {
        Some(inner) => (inner[0], -1),
        None => (value, 1),
    };
    let Some(&[first, second]) = f.operands_of(product, OpKind::MulF) else { return false };
    let is_negated = |a, b| sign * relative_sign(f, a, x) * relative_sign(f, b, y) == -1;
    is_negated(first, second) || is_negated(second, first)
}

/// 1 if `a` is `b`, −1 if it is `-b`, and 0 if neither is known.
fn relative_sign(f: &Function, a: Value, b: Value) -> i32 {
    let negates = |a, b| f.operands_of(a, OpKind::NegF).is_some_and(|inner| inner[0] == b);
    let constants = f.constant_bits(a).zip(f.constant_bits(b));
    if a == b {
        1
    } else if negates(a, b) || negates(b, a) || constants.is_some_and(|(a, b)| a ^ b == f64::SIGN_BIT) {
        -1
    } else {
        0
    }
}
