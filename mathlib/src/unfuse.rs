//! Finds what a product loses without FMA, on a device where that is done in software.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type, Value, expand};

use crate::pair::{dekker_product_f32, dekker_product_f64};
use crate::{routine, soft};

#[device]
fn product_error_f64(a: f64, b: f64, _negated: f64) -> f64 {
    dekker_product_f64(a, b).1
}

#[device]
fn product_error_f32(a: f32, b: f32, _negated: f32) -> f32 {
    dekker_product_f32(a, b).1
}

/// Turns each `fma(a, b, -(a * b))` that `target` would do in software into Dekker's product, or into integer
/// arithmetic where f64 is emulated. That gives the same unless a part overflows or underflows,
/// so it is for libraries and not for users' code.
pub fn unfuse(function: Function, target: &Target) -> Result<Function> {
    if !function.contains(OpKind::Fma) || !(target.soft_fma(Type::F32) || target.soft_fma(Type::F64)) {
        return Ok(function);
    }
    let single = routine!(product_error_f32(_, _, _))?;
    let double = if target.features.float64 {
        routine!(product_error_f64(_, _, _))
    } else {
        routine!(soft::product_error(_, _, _))
    }?;
    expand(&function, |b, op, operands, ty| match (op.kind, operands) {
        (OpKind::Fma, &[x, y, addend]) if target.soft_fma(ty) && is_negated_product(b, addend, x, y) => {
            Ok(Some(b.inline(if ty == Type::F64 { &double } else { &single }, operands)?[0]))
        }
        _ => Ok(None),
    })
}

/// Whether `value` is `-(x * y)`. LLVM may have moved the sign onto a constant factor.
fn is_negated_product(f: &Function, value: Value, x: Value, y: Value) -> bool {
    let (product, negated) = f.operands_of(value, OpKind::NegF).map_or((value, false), |inner| (inner[0], true));
    // `Some(true)` if one is the other negated, and `Some(false)` if they are the same.
    let opposite = |a: Value, b: Value| {
        let negates = |a, b| f.operands_of(a, OpKind::NegF).is_some_and(|inner| inner[0] == b);
        let signs_differ = f.constant_bits(a).zip(f.constant_bits(b)).is_some_and(|(a, b)| a ^ b == 1 << 63);
        (a == b || signs_differ || negates(a, b) || negates(b, a)).then_some(a != b)
    };
    let cancels = |p, q| opposite(p, x).zip(opposite(q, y)).is_some_and(|(first, second)| first ^ second ^ negated);
    f.operands_of(product, OpKind::MulF)
        .is_some_and(|factors| cancels(factors[0], factors[1]) || cancels(factors[1], factors[0]))
}
