//! What each operator computes, as IR. Where PyTorch's scalar and vector code differ, this follows the scalar code.

use vulp_ir::{Builder, FloatPredicate, Function, IntPredicate, OpKind, Result, Type, Value};
use vulp_lang::__private::{Scalar, Val, parameter, trace_function};
use vulp_mathlib::activations::{double, single};

use super::{DivRounding, GeluApproximation, Operator};

/// Whether it can fail at run time, which is when it divides integers.
pub(super) fn may_fail(operator: Operator, ty: Type) -> bool {
    matches!(operator, Operator::Div(_) | Operator::Fmod | Operator::Remainder) && ty.is_integer()
}

/// Builds `operator` on `operands`, whose number and types have been checked.
pub(super) fn build(b: &mut Builder, operator: Operator, operands: &[Value]) -> Result<Value> {
    use Operator::*;
    let x = operands[0];
    let y = operands.get(1).copied().unwrap_or(x);
    let ty = b.ty(x);
    let by_type = |float, integer| if ty.is_float() { float } else { integer };

    if may_fail(operator, ty) {
        let is_nonzero = is_nonzero(b, y);
        let zero = b.constant(ty, 0);
        // Both are reported as signed.
        let values = [("dividend", x, true), ("divisor", zero, true)];
        b.assert_about(is_nonzero, &format!("integer division by zero in `{operator}`"), &values);
    }

    // An operator that is one op gives that op, and any other returns its result. Only the first few take `bool`s directly.
    let op = match operator {
        Where => return Ok(b.select(x, y, operands[2])),
        BitwiseNot => return Ok(b.not(x)),
        BitwiseAnd => OpKind::AndI,
        BitwiseOr => OpKind::OrI,
        BitwiseXor => OpKind::XorI,
        LogicalAnd => return Ok(logical(b, OpKind::AndI, x, y)),
        LogicalOr => return Ok(logical(b, OpKind::OrI, x, y)),
        LogicalXor => return Ok(logical(b, OpKind::XorI, x, y)),
        _ if ty == Type::I1 => return on_bools(b, operator, operands),
        Floor | Ceil | Round | Trunc if ty.is_integer() => return Ok(x),
        IsNan | IsInf if ty.is_integer() => return Ok(b.constant(Type::I1, 0)),
        Neg => return Ok(negated(b, x)),
        Abs if ty.is_float() => return Ok(on_bits(b, OpKind::AndI, x, !ty.sign_bit())),
        Abs => OpKind::AbsI,
        Sign => return Ok(sign(b, x)),
        Add => by_type(OpKind::AddF, OpKind::AddI),
        Sub => by_type(OpKind::SubF, OpKind::SubI),
        Mul => by_type(OpKind::MulF, OpKind::MulI),
        Pow => by_type(OpKind::Pow, OpKind::IPowI),
        Fmod => by_type(OpKind::RemF, OpKind::RemSI),
        Remainder => return Ok(remainder(b, x, y)),
        Div(DivRounding::None) => OpKind::DivF,
        Div(DivRounding::Trunc) if ty.is_float() => {
            let quotient = b.apply(OpKind::DivF, operands);
            return Ok(b.apply(OpKind::Trunc, &[quotient]));
        }
        Div(DivRounding::Trunc) => OpKind::DivSI,
        Div(DivRounding::Floor) if ty.is_float() => return Ok(floor_division(b, x, y)),
        Div(DivRounding::Floor) => OpKind::FloorDivSI,
        Reciprocal => {
            let one = b.float(ty, 1.0);
            return Ok(b.apply(OpKind::DivF, &[one, x]));
        }
        Maximum | ClampMin => return Ok(bounded(b, x, Ge, y)),
        Minimum | ClampMax => return Ok(bounded(b, x, Le, y)),
        Clamp | Hardtanh => {
            let raised = bounded(b, x, Ge, y);
            return Ok(bounded(b, raised, Le, operands[2]));
        }
        Relu => {
            let is_negative = compare_to_zero(b, x, Lt);
            let zero = b.constant(ty, 0);
            return Ok(b.select(is_negative, zero, x));
        }
        LeakyRelu => return Ok(leaky_relu(b, x, y)),
        Eq | Ne | Lt | Le | Gt | Ge => return Ok(compare(b, x, operator, y)),
        LogicalNot => return Ok(compare_to_zero(b, x, Eq)),
        BitwiseLeftShift | BitwiseRightShift => return Ok(shifted(b, operator, x, y)),
        Sigmoid => return activation(b, x, single::sigmoid::trace, double::sigmoid::trace),
        Gelu(GeluApproximation::None) => return activation(b, x, single::gelu::trace, double::gelu::trace),
        Gelu(GeluApproximation::Tanh) => return activation(b, x, single::gelu_tanh::trace, double::gelu_tanh::trace),
        Floor => OpKind::Floor,
        Ceil => OpKind::Ceil,
        Round => OpKind::RoundEven,
        Trunc => OpKind::Trunc,
        IsNan => OpKind::IsNan,
        IsInf => OpKind::IsInf,
        Sqrt => OpKind::Sqrt,
        Rsqrt => OpKind::Rsqrt,
        Erf => OpKind::Erf,
        Exp => OpKind::Exp,
        Exp2 => OpKind::Exp2,
        Expm1 => OpKind::ExpM1,
        Log => OpKind::Log,
        Log2 => OpKind::Log2,
        Log10 => OpKind::Log10,
        Log1p => OpKind::Log1p,
        Sin => OpKind::Sin,
        Cos => OpKind::Cos,
        Tan => OpKind::Tan,
        Asin => OpKind::Asin,
        Acos => OpKind::Acos,
        Atan => OpKind::Atan,
        Atan2 => OpKind::Atan2,
        Sinh => OpKind::Sinh,
        Cosh => OpKind::Cosh,
        Tanh => OpKind::Tanh,
        Asinh => OpKind::Asinh,
        Acosh => OpKind::Acosh,
        Atanh => OpKind::Atanh,
    };
    Ok(b.apply(op, operands))
}

/// Computes on `bool`s as C++ does: as the integers 0 and 1, where any result but 0 is true.
fn on_bools(b: &mut Builder, operator: Operator, operands: &[Value]) -> Result<Value> {
    let integers: Vec<_> = operands.iter().map(|&operand| b.resize(operand, Type::I32, false)).collect();
    let result = build(b, operator, &integers)?;
    Ok(is_nonzero(b, result))
}

/// `relation` is one of the six comparisons. Only `Ne` is true of a NaN.
fn compare(b: &mut Builder, x: Value, relation: Operator, y: Value) -> Value {
    let (float, integer) = match relation {
        Operator::Eq => (FloatPredicate::OEQ, IntPredicate::Eq),
        Operator::Lt => (FloatPredicate::OLT, IntPredicate::Slt),
        Operator::Le => (FloatPredicate::OLE, IntPredicate::Sle),
        Operator::Gt => (FloatPredicate::OGT, IntPredicate::Sgt),
        Operator::Ge => (FloatPredicate::OGE, IntPredicate::Sge),
        _ => (FloatPredicate::UNE, IntPredicate::Ne),
    };
    if b.ty(x).is_float() { b.cmpf(float, x, y) } else { b.cmpi(integer, x, y) }
}

fn compare_to_zero(b: &mut Builder, x: Value, relation: Operator) -> Value {
    let zero = b.constant(b.ty(x), 0);
    compare(b, x, relation, zero)
}

fn is_nonzero(b: &mut Builder, x: Value) -> Value {
    if b.ty(x) == Type::I1 { x } else { compare_to_zero(b, x, Operator::Ne) }
}

/// Applies `op` to whether each operand is other than zero.
fn logical(b: &mut Builder, op: OpKind, x: Value, y: Value) -> Value {
    let truths = [x, y].map(|operand| is_nonzero(b, operand));
    b.apply(op, &truths)
}

/// Applies `op` with `mask` to the bits of a float. Unlike a float op, this keeps a NaN's payload and a subnormal, on
/// any device.
fn on_bits(b: &mut Builder, op: OpKind, x: Value, mask: u64) -> Value {
    let ty = b.ty(x);
    let bits = b.bits_of(x);
    let changed = b.with_constant(op, bits, mask);
    b.convert(OpKind::Bitcast, changed, ty)
}

fn negated(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    if ty.is_float() {
        return on_bits(b, OpKind::XorI, x, ty.sign_bit());
    }
    let zero = b.constant(ty, 0);
    b.apply(OpKind::SubI, &[zero, x])
}

fn sign(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let [minus_one, zero, one] =
        [-1_i8, 0, 1].map(|n| if ty.is_float() { b.float(ty, n.into()) } else { b.constant(ty, n as u64) });
    let [is_negative, is_positive] = [Operator::Lt, Operator::Gt].map(|relation| compare_to_zero(b, x, relation));
    let unless_positive = b.select(is_negative, minus_one, zero);
    b.select(is_positive, one, unless_positive)
}

/// x where it is NaN or has the relation `within` to the bound, and the bound elsewhere. So of two zeros it is x.
///
/// Testing the bound for NaN would do as well, but takes lavapipe longer where the bound is a scalar.
fn bounded(b: &mut Builder, x: Value, within: Operator, bound: Value) -> Value {
    let mut is_kept = compare(b, x, within, bound);
    if b.ty(x).is_float() {
        let is_nan = b.apply(OpKind::IsNan, &[x]);
        is_kept = b.apply(OpKind::OrI, &[is_kept, is_nan]);
    }
    b.select(is_kept, x, bound)
}

/// The slope may be wider than x.
fn leaky_relu(b: &mut Builder, x: Value, slope: Value) -> Value {
    let ty = b.ty(x);
    let slope_type = b.ty(slope);
    let wide = b.convert(OpKind::ExtF, x, slope_type);
    let product = b.apply(OpKind::MulF, &[wide, slope]);
    let is_positive = compare_to_zero(b, x, Operator::Gt);
    let leaked = b.convert(OpKind::TruncF, product, ty);
    b.select(is_positive, x, leaked)
}

/// A count that is negative or past the width shifts everything out.
fn shifted(b: &mut Builder, operator: Operator, x: Value, count: Value) -> Value {
    let last = u64::from(b.ty(x).bits() - 1);
    if operator == Operator::BitwiseRightShift {
        let count = b.with_constant(OpKind::MinUI, count, last);
        return b.apply(OpKind::ShrSI, &[x, count]);
    }
    let fits = b.cmpi_constant(IntPredicate::Ule, count, last);
    let zero = b.constant(b.ty(x), 0);
    let moved = b.apply(OpKind::ShlI, &[x, count]);
    b.select(fits, moved, zero)
}

/// C's remainder, and whether it is on the other side of zero from y.
fn truncated_remainder(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let remainder = b.apply(if b.ty(x).is_float() { OpKind::RemF } else { OpKind::RemSI }, &[x, y]);
    let signs = [remainder, y].map(|value| compare_to_zero(b, value, Operator::Lt));
    let signs_differ = b.apply(OpKind::XorI, &signs);
    let has_sign = is_nonzero(b, remainder);
    (remainder, b.apply(OpKind::AndI, &[signs_differ, has_sign]))
}

/// The remainder with the sign of y.
fn remainder(b: &mut Builder, x: Value, y: Value) -> Value {
    let (remainder, is_opposite) = truncated_remainder(b, x, y);
    let moved = b.apply(if b.ty(x).is_float() { OpKind::AddF } else { OpKind::AddI }, &[remainder, y]);
    b.select(is_opposite, moved, remainder)
}

/// Floor division of floats by PyTorch's steps, each rounded to the type. The remainder corrects the quotient, and
/// the comparison with a half repairs one that was rounded across an integer.
fn floor_division(b: &mut Builder, x: Value, y: Value) -> Value {
    use OpKind::*;
    let ty = b.ty(x);
    let [zero, half, one] = [0.0, 0.5, 1.0].map(|value| b.float(ty, value));
    let (remainder, is_opposite) = truncated_remainder(b, x, y);
    let multiple = b.apply(SubF, &[x, remainder]);
    let truncated = b.apply(DivF, &[multiple, y]);
    let lowered = b.apply(SubF, &[truncated, one]);
    let quotient = b.select(is_opposite, lowered, truncated);

    let floor = b.apply(Floor, &[quotient]);
    let fraction = b.apply(SubF, &[quotient, floor]);
    let raised = b.apply(AddF, &[floor, one]);
    let fell_short = compare(b, fraction, Operator::Gt, half);
    let repaired = b.select(fell_short, raised, floor);

    // A zero takes the sign of the plain quotient, which is also the result for a zero divisor.
    let plain = b.apply(DivF, &[x, y]);
    let has_quotient = is_nonzero(b, quotient);
    let signed_zero = b.apply(CopySign, &[zero, plain]);
    let result = b.select(has_quotient, repaired, signed_zero);
    let has_divisor = is_nonzero(b, y);
    b.select(has_divisor, result, plain)
}

type Twin<T> = fn(Val<T>) -> Val<T>;

/// Inlines a function of the math library, given as its twins for f32 and f64. A 16-bit float rounds the f32 result.
fn activation(b: &mut Builder, x: Value, single: Twin<f32>, double: Twin<f64>) -> Result<Value> {
    fn traced<T: Scalar>(twin: Twin<T>) -> Result<Function> {
        trace_function("activation", || twin(parameter()))
    }

    let ty = b.ty(x);
    let (body, wide_type) = if ty == Type::F64 { (traced(double)?, ty) } else { (traced(single)?, Type::F32) };
    let wide = b.convert(OpKind::ExtF, x, wide_type);
    let count = b.op_count();
    let result = b.inline(&body, &[wide])?[0];
    // It gives the same bits whether or not the device flushes.
    b.let_flush_after(count);
    Ok(b.convert(OpKind::TruncF, result, ty))
}
