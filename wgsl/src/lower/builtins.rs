//! The numeric built-in functions that work on each component alone.
//!
//! Those that are more than one op follow the formulas of WGSL's specification.

use std::f64::consts::PI;

use naga::{BinaryOperator, MathFunction as Math, Scalar};
use vulp_ir::OpKind::{self, *};
use vulp_ir::{Builder, FloatPredicate, Type, Value};

use super::Scalars;
use super::operators::{apply_each, binary, componentwise, for_kind, one_or_zero};

/// The built-ins that take both floats and integers. Gives `None` for any other.
pub(super) fn on_numbers(b: &mut Builder, function: Math, scalar: Scalar, operands: &[Scalars]) -> Option<Vec<Value>> {
    let min = for_kind(scalar, MinNumF, MinSI, MinUI);
    let max = for_kind(scalar, MaxNumF, MaxSI, MaxUI);
    Some(match function {
        Math::Abs => match for_kind(scalar, Some(AbsF), Some(AbsI), None) {
            Some(abs) => apply_each(b, abs, operands),
            None => operands[0].to_vec(),
        },
        Math::Min => apply_each(b, min, operands),
        Math::Max => apply_each(b, max, operands),
        Math::Clamp => componentwise(operands, |x| {
            let raised = b.apply(max, &x[..2]);
            b.apply(min, &[raised, x[2]])
        }),
        Math::Sign => componentwise(operands, |x| {
            let ty = b.ty(x[0]);
            let [minus_one, zero, one] = [-1_i8, 0, 1]
                .map(|number| if ty.is_float() { b.float(ty, number.into()) } else { b.constant(ty, number as u64) });
            let is_negative = binary(b, BinaryOperator::Less, scalar, x[0], zero);
            let is_positive = binary(b, BinaryOperator::Greater, scalar, x[0], zero);
            let unless_positive = b.select(is_negative, minus_one, x[0]);
            b.select(is_positive, one, unless_positive)
        }),
        _ => return None,
    })
}

/// The op that a built-in on floats is, if it is only one.
fn float_op(function: Math) -> Option<OpKind> {
    Some(match function {
        Math::Sin => Sin,
        Math::Cos => Cos,
        Math::Tan => Tan,
        Math::Asin => Asin,
        Math::Acos => Acos,
        Math::Atan => Atan,
        Math::Atan2 => Atan2,
        Math::Sinh => Sinh,
        Math::Cosh => Cosh,
        Math::Tanh => Tanh,
        Math::Asinh => Asinh,
        Math::Acosh => Acosh,
        Math::Atanh => Atanh,
        Math::Exp => Exp,
        Math::Exp2 => Exp2,
        Math::Log => Log,
        Math::Log2 => Log2,
        Math::Pow => Pow,
        Math::Sqrt => Sqrt,
        Math::InverseSqrt => Rsqrt,
        Math::Fma => Fma,
        Math::Ceil => Ceil,
        Math::Floor => Floor,
        Math::Trunc => Trunc,
        Math::Round => RoundEven,
        _ => return None,
    })
}

/// Applies `kind` to `x` and a constant.
pub(super) fn with_float(b: &mut Builder, kind: OpKind, x: Value, number: f64) -> Value {
    let number = b.float(b.ty(x), number);
    b.apply(kind, &[x, number])
}

/// `number - x`.
pub(super) fn subtract_from(b: &mut Builder, number: f64, x: Value) -> Value {
    let number = b.float(b.ty(x), number);
    b.apply(SubF, &[number, x])
}

/// Clamps `x` between `low` and 1.
pub(super) fn saturate(b: &mut Builder, x: Value, low: f64) -> Value {
    let raised = with_float(b, MaxNumF, x, low);
    with_float(b, MinNumF, raised, 1.0)
}

/// What is left of `x` when it is rounded by `rounding`.
fn fraction(b: &mut Builder, x: Value, rounding: OpKind) -> Value {
    let whole = b.apply(rounding, &[x]);
    b.apply(SubF, &[x, whole])
}

/// The built-ins that take only floats. Gives `None` for any other. A struct's members follow one another in the result.
pub(super) fn on_floats(b: &mut Builder, function: Math, operands: &[Scalars]) -> Option<Vec<Value>> {
    let ty = b.ty(operands[0][0]);
    let mut each = |rule: &dyn Fn(&mut Builder, &[Value]) -> Value| componentwise(operands, |x| rule(b, x));
    Some(match function {
        Math::Radians => each(&|b, x| with_float(b, MulF, x[0], PI / 180.0)),
        Math::Degrees => each(&|b, x| with_float(b, MulF, x[0], 180.0 / PI)),
        Math::Saturate => each(&|b, x| saturate(b, x[0], 0.0)),
        Math::Fract => each(&|b, x| fraction(b, x[0], Floor)),
        Math::Modf => [each(&|b, x| fraction(b, x[0], Trunc)), each(&|b, x| b.apply(Trunc, x))].concat(),
        Math::Frexp => {
            let fractions = each(&|b, x| b.apply(Fraction, x));
            let exponents = each(&|b, x| {
                let exponent = b.apply(Exponent, x);
                b.convert(FPToSI, exponent, Type::I32)
            });
            [fractions, exponents].concat()
        }
        Math::Ldexp => each(&|b, x| {
            // Past this, every result is zero or infinite. It keeps the exponent finite as an f16.
            let exponent = b.with_constant(MinSI, x[1], 4096);
            let exponent = b.with_constant(MaxSI, exponent, -4096_i64 as u64);
            let exponent = b.convert(SIToFP, exponent, ty);
            b.apply(Ldexp, &[x[0], exponent])
        }),
        Math::Step => each(&|b, x| {
            let is_past = b.cmpf(FloatPredicate::OLE, x[0], x[1]);
            one_or_zero(b, is_past, ty)
        }),
        // x·(1 − t) + y·t
        Math::Mix => each(&|b, x| {
            let rest = subtract_from(b, 1.0, x[2]);
            let first = b.apply(MulF, &[x[0], rest]);
            let second = b.apply(MulF, &[x[1], x[2]]);
            b.apply(AddF, &[first, second])
        }),
        // t²·(3 − 2t), where t is how far x is from the low edge to the high one.
        Math::SmoothStep => each(&|b, x| {
            let distance = b.apply(SubF, &[x[2], x[0]]);
            let width = b.apply(SubF, &[x[1], x[0]]);
            let t = b.apply(DivF, &[distance, width]);
            let t = saturate(b, t, 0.0);
            let twice = b.apply(AddF, &[t, t]);
            let square = b.apply(MulF, &[t, t]);
            let factor = subtract_from(b, 3.0, twice);
            b.apply(MulF, &[square, factor])
        }),
        Math::QuantizeToF16 => each(&|b, x| {
            let half = b.convert(TruncF, x[0], Type::F16);
            b.convert(ExtF, half, ty)
        }),
        _ => apply_each(b, float_op(function)?, operands),
    })
}
