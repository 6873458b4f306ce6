//! Shortens a function for the arguments in its [domain](crate::domains), and changes no result there.
//!
//! libclc tests for NaN, infinity, overflow and subnormals all through its code. The [`Analysis`] works out bounds for
//! each value, and what those decide is dropped. The rest of the work is to spare a GPU instructions on f64.

mod analysis;
mod floats;

use std::cmp::Ordering::{Equal, Greater, Less};

use vulp_compiler::passes::sink;
use vulp_ir::OpKind::*;
use vulp_ir::passes::{cse, dce, simplify};
use vulp_ir::{Attr, Builder, FloatPredicate, Function, IntPredicate, Op, Result, Type, Value, expand};

use self::analysis::Analysis;
use crate::domains::{Domain, top_word};

/// The f64s around this are the integers, so a sum with it has an integer of up to 51 bits in its own low bits.
const ROUNDER: f64 = 1.5 / f64::EPSILON;

/// `function`, for arguments that are in these `domains` only.
pub(crate) fn specialize(function: &Function, domains: &[Domain]) -> Result<Function> {
    // The analysis follows only branches, and would take a loop's code for unreachable.
    if let Some(op) = function.all_ops().find(|op| !op.regions.is_empty() && op.kind != If) {
        return Err(vulp_ir::Error::invalid(
            &op.span,
            format!("`{}` has a loop, so it cannot be shortened", function.name),
        ));
    }
    let function = clear_signs_on_bits(function)?;
    let function = drop_what_is_decided(&function, domains)?;
    // In a branch, the analysis knows the condition too.
    let function = sink(&function)?;
    let function = drop_what_is_decided(&function, domains)?;
    compare_on_bits(&function, domains)
}

/// Takes the bits of |x| from those of x. A driver may multiply by 1 for the float, which also flushes a subnormal.
fn clear_signs_on_bits(function: &Function) -> Result<Function> {
    expand(function, |b, op, operands, ty| {
        let Some(x) = operands.first().and_then(|&first| b.operand_of(first, AbsF)) else { return Ok(None) };
        Ok((op.kind == Bitcast).then(|| {
            let bits = b.bits_of(x);
            b.with_constant(AndI, bits, !ty.sign_bit())
        }))
    })
}

fn drop_what_is_decided(function: &Function, domains: &[Domain]) -> Result<Function> {
    let analysis = Analysis::of(function, domains);
    let shortened = expand(function, |b, op, operands, ty| {
        let clears_sign = || b.constant_bits(operands[1]) == Some(ty.mask() >> 1);
        Ok(match op.kind {
            CmpF | CmpI => analysis.outcome(op.results[0]).map(|holds| b.constant(ty, holds.into())),
            AbsF if analysis.has_clear_sign(op.operands[0]) => Some(operands[0]),
            AndI if ty.bits() > 1 && clears_sign() && analysis.has_clear_sign(op.operands[0]) => Some(operands[0]),
            FPToSI => convert_in_range(b, operands[0], ty, analysis.largest_size(op.results[0])),
            _ => None,
        })
    })?;
    let simplified = simplify(&shortened)?;
    dce(&cse(&simplified)?)
}

/// Converts `x` to the integer type `to` with no saturation, if its `largest` size is known to fit.
fn convert_in_range(b: &mut Builder, x: Value, to: Type, largest: Option<u64>) -> Option<Value> {
    let largest = largest?;
    let is_whole_f64 = b.ty(x) == Type::F64 && b.operand_of(x, Trunc).is_some();
    if to != Type::I64 || !is_whole_f64 || largest >= 1 << 51 {
        return Some(b.convert_in_range(x, to));
    }
    // No GPU has one instruction for this conversion.
    let rounder = b.float(Type::F64, ROUNDER);
    let sum = b.apply(AddF, &[x, rounder]);
    let bits = b.bits_of(sum);
    Some(b.with_constant(SubI, bits, ROUNDER.to_bits()))
}

/// Compares f64s with constants as integers, which most GPUs do many times as fast.
fn compare_on_bits(function: &Function, domains: &[Domain]) -> Result<Function> {
    let analysis = Analysis::of(function, domains);
    let rewritten = expand(function, |b, op, operands, _| Ok(comparison_on_bits(b, op, operands, &analysis)))?;
    clear_signs_on_bits(&rewritten)
}

/// `op` on integers, if it orders an f64 that is never NaN against a constant that is positive, or zero.
fn comparison_on_bits(b: &mut Builder, op: &Op, operands: &[Value], analysis: &Analysis) -> Option<Value> {
    let (&Attr::Float(predicate), &[x, constant]) = (&op.attr, operands) else { return None };
    let bits = b.constant_bits(constant).filter(|_| b.ty(x) == Type::F64)?;
    let bound = f64::from_bits(bits);
    // Signed integers are ordered as the floats with those bits are, but for two negative floats and for the zeros.
    let is_ordered_alike = match bits {
        0 => analysis.is_normal(op.operands[0]),
        _ => bound >= f64::MIN_POSITIVE && analysis.is_finite(op.operands[0]),
    };
    let predicate = signed_predicate(predicate).filter(|_| is_ordered_alike)?;

    if bits as u32 == 0 && matches!(predicate, IntPredicate::Slt | IntPredicate::Sge) {
        let word = top_word(b, x);
        return Some(b.cmpi_constant(predicate, word, bits >> 32));
    }
    let own_bits = b.bits_of(x);
    Some(b.cmpi_constant(predicate, own_bits, bits))
}

/// What `predicate` tests where there is no NaN.
fn signed_predicate(predicate: FloatPredicate) -> Option<IntPredicate> {
    match [Less, Equal, Greater].map(|order| predicate.holds(Some(order))) {
        [true, false, false] => Some(IntPredicate::Slt),
        [true, true, false] => Some(IntPredicate::Sle),
        [false, true, true] => Some(IntPredicate::Sge),
        [false, false, true] => Some(IntPredicate::Sgt),
        _ => None,
    }
}
