//! Operators and conversions, on scalars.
//!
//! The IR's own meanings are WGSL's: a divisor that is zero or would overflow counts as 1, and a shift takes its count
//! modulo the width.

use naga::{BinaryOperator, Scalar, ScalarKind};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, IntPredicate, Type, Value};

use super::Scalars;
use crate::layout::ir_type;

/// Calls `each` with the first component of every operand, then the second, and so on. A scalar is broadcast.
pub(super) fn componentwise(operands: &[Scalars], mut each: impl FnMut(&[Value]) -> Value) -> Vec<Value> {
    let count = operands.iter().map(|values| values.len()).max().unwrap_or(0);
    let mut results = Vec::with_capacity(count);
    for index in 0..count {
        let components: Vec<_> = operands.iter().map(|values| values[index % values.len()]).collect();
        results.push(each(&components));
    }
    results
}

/// Applies one op [`componentwise`].
pub(super) fn apply_each(b: &mut Builder, kind: OpKind, operands: &[Scalars]) -> Vec<Value> {
    componentwise(operands, |x| b.apply(kind, x))
}

/// Combines `values` from the first to the last.
pub(super) fn reduce(b: &mut Builder, kind: OpKind, values: &[Value]) -> Value {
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

pub(super) fn negate(b: &mut Builder, x: Value) -> Value {
    if b.ty(x).is_float() {
        return b.apply(NegF, &[x]);
    }
    let zero = b.constant(b.ty(x), 0);
    b.apply(SubI, &[zero, x])
}

/// `scalar` is the type of `x`.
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

/// A conversion by value, such as `f32(x)`.
pub(super) fn convert(b: &mut Builder, x: Value, from: Scalar, to: Scalar) -> Value {
    let source = b.ty(x);
    let ty = ir_type(to);
    let was_signed = from.kind == ScalarKind::Sint;
    match (source.is_float(), ty.is_float()) {
        _ if source == ty => x,
        (true, _) if ty == Type::I1 => b.cmpf_constant(FloatPredicate::UNE, x, 0.0),
        (false, _) if ty == Type::I1 => b.cmpi_constant(IntPredicate::Ne, x, 0),
        (false, true) if source == Type::I1 => one_or_zero(b, x, ty),
        (false, false) => b.resize(x, ty, was_signed),
        (false, true) => b.convert(if was_signed { SIToFP } else { UIToFP }, x, ty),
        (true, true) => b.convert(if source.bits() < ty.bits() { ExtF } else { TruncF }, x, ty),
        (true, false) => float_to_integer(b, x, ty, to.kind == ScalarKind::Sint),
    }
}

/// The float 1 if `condition` holds, or else 0.
pub(super) fn one_or_zero(b: &mut Builder, condition: Value, ty: Type) -> Value {
    let one = b.float(ty, 1.0);
    let zero = b.float(ty, 0.0);
    b.select(condition, one, zero)
}

/// The IR saturates at the ends of the integer's type. WGSL does so at the last integers that the float's type has too,
/// so that `i32(1e20f)` is 2147483520.
fn float_to_integer(b: &mut Builder, x: Value, ty: Type, is_signed: bool) -> Value {
    let integer_max = ty.mask() >> u32::from(is_signed);
    let (precision, float_max) = match b.ty(x) {
        Type::F16 => (11, 65504),
        Type::F32 => (24, u64::MAX),
        _ => (53, u64::MAX),
    };
    let leading_bits = integer_max & !(integer_max >> precision);
    let largest = leading_bits.min(float_max);

    let (conversion, min) = if is_signed { (FPToSI, MinSI) } else { (FPToUI, MinUI) };
    let mut value = b.convert(conversion, x, ty);
    if largest < integer_max {
        value = b.with_constant(min, value, largest);
    }
    if is_signed && float_max < integer_max {
        value = b.with_constant(MaxSI, value, float_max.wrapping_neg());
    }
    value
}
