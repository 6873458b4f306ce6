//! Operators and conversions, on scalars.
//!
//! The IR's own meanings are WGSL's: a divisor that is zero or would overflow counts as 1, and a shift takes its count
//! modulo the width.

use naga::{BinaryOperator, Scalar, ScalarKind, UnaryOperator};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, IntPredicate, Type, Value};

use super::Lanes;
use crate::shape::ir_type;

/// Applies `each` to each lane of `operands`. A scalar among them stands in every lane.
pub(super) fn lanewise(operands: &[Lanes], mut each: impl FnMut(&[Value]) -> Value) -> Vec<Value> {
    let count = operands.iter().map(|values| values.len()).max().unwrap_or(0);
    (0..count)
        .map(|lane| each(&operands.iter().map(|values| values[lane % values.len()]).collect::<Vec<_>>()))
        .collect()
}

/// Combines `values` from the first to the last.
pub(super) fn reduced(b: &mut Builder, kind: OpKind, values: &[Value]) -> Value {
    values[1..].iter().fold(values[0], |earlier, &value| b.apply(kind, &[earlier, value]))
}

/// Whichever of the three is for `scalar`.
pub(super) fn for_kind<T>(scalar: Scalar, float: T, signed: T, unsigned: T) -> T {
    match scalar.kind {
        ScalarKind::Float | ScalarKind::AbstractFloat => float,
        ScalarKind::Sint | ScalarKind::AbstractInt => signed,
        ScalarKind::Uint | ScalarKind::Bool => unsigned,
    }
}

pub(super) fn negated(b: &mut Builder, x: Value) -> Value {
    if b.ty(x).is_float() {
        return b.apply(NegF, &[x]);
    }
    let zero = b.constant(b.ty(x), 0);
    b.apply(SubI, &[zero, x])
}

pub(super) fn unary(b: &mut Builder, operator: UnaryOperator, x: Value) -> Value {
    if operator == UnaryOperator::Negate { negated(b, x) } else { b.not(x) }
}

pub(super) fn binary(b: &mut Builder, operator: BinaryOperator, scalar: Scalar, x: Value, y: Value) -> Value {
    use BinaryOperator as Op;
    use FloatPredicate as Float;
    use IntPredicate::*;
    let mut compare = |float, signed, unsigned| match for_kind(scalar, None, Some(signed), Some(unsigned)) {
        Some(predicate) => b.cmpi(predicate, x, y),
        None => b.cmpf(float, x, y),
    };
    let kind = match operator {
        Op::Equal => return compare(Float::OEQ, Eq, Eq),
        Op::NotEqual => return compare(Float::UNE, Ne, Ne),
        Op::Less => return compare(Float::OLT, Slt, Ult),
        Op::LessEqual => return compare(Float::OLE, Sle, Ule),
        Op::Greater => return compare(Float::OGT, Sgt, Ugt),
        Op::GreaterEqual => return compare(Float::OGE, Sge, Uge),
        Op::Add => for_kind(scalar, AddF, AddI, AddI),
        Op::Subtract => for_kind(scalar, SubF, SubI, SubI),
        Op::Multiply => for_kind(scalar, MulF, MulI, MulI),
        Op::Divide => for_kind(scalar, DivF, DivSI, DivUI),
        Op::Modulo => for_kind(scalar, RemF, RemSI, RemUI),
        // naga has made branches of those that must not evaluate their right side.
        Op::And | Op::LogicalAnd => AndI,
        Op::InclusiveOr | Op::LogicalOr => OrI,
        Op::ExclusiveOr => XorI,
        Op::ShiftLeft => ShlI,
        Op::ShiftRight => for_kind(scalar, ShrSI, ShrSI, ShrUI),
    };
    // A shift's count is a `u32`, whatever is shifted.
    let y = b.resize(y, b.ty(x), false);
    b.apply(kind, &[x, y])
}

pub(super) fn converted(b: &mut Builder, x: Value, from: Scalar, to: Scalar) -> Value {
    let source = b.ty(x);
    let ty = ir_type(to);
    let was_signed = from.kind == ScalarKind::Sint;
    match (source.is_float(), ty.is_float()) {
        _ if source == ty => x,
        (true, _) if ty == Type::I1 => b.cmpf_constant(FloatPredicate::UNE, x, 0.0),
        (false, _) if ty == Type::I1 => b.cmpi_constant(IntPredicate::Ne, x, 0),
        (false, true) if source == Type::I1 => {
            let [one, zero] = [1.0, 0.0].map(|number| b.float(ty, number));
            b.select(x, one, zero)
        }
        (false, false) => b.resize(x, ty, was_signed),
        (false, true) => b.convert(if was_signed { SIToFP } else { UIToFP }, x, ty),
        (true, true) => b.convert(if source.bits() < ty.bits() { ExtF } else { TruncF }, x, ty),
        (true, false) => clamped_to_integer(b, x, ty, to.kind == ScalarKind::Sint),
    }
}

/// WGSL saturates at the last integer that the float's type has too, so that `i32(1e20f)` is 2147483520.
fn clamped_to_integer(b: &mut Builder, x: Value, ty: Type, is_signed: bool) -> Value {
    let source = b.ty(x);
    let limit = ty.mask() >> u32::from(is_signed);
    let (precision, finite) = match source {
        Type::F16 => (11, 65504),
        Type::F32 => (24, u64::MAX),
        _ => (53, u64::MAX),
    };
    let largest = (limit & !(limit >> precision)).min(finite);
    let mut value = b.convert(if is_signed { FPToSI } else { FPToUI }, x, ty);
    if largest < limit {
        value = b.with_constant(if is_signed { MinSI } else { MinUI }, value, largest);
    }
    if is_signed && finite < limit { b.with_constant(MaxSI, value, finite.wrapping_neg()) } else { value }
}
