//! Builds `math` ops from simpler ones. The roundings, `ctlz` and `clampf` stay exact. The rest follow the textbook
//! identities, as MLIR's do, and so change values; the manual says by how much.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, FloatPredicate, Function, IntPredicate, Result, Rounding, Type, Value, Values, expand};

/// The ops that have an expansion.
pub(super) const EXPANDED: [OpKind; 17] =
    [Ctlz, Sinh, Cosh, Tan, Tanh, Asinh, Acosh, Atanh, Fma, Ceil, Exp2, Pow, FPowI, Round, RoundEven, Rsqrt, ClampF];

/// The pass `math-expand-ops`, on the `chosen` ones.
pub(super) fn expand_ops(function: &Function, chosen: &[OpKind]) -> Result<Function> {
    expand(function, |b, op, operands, ty| {
        if !chosen.contains(&op.kind) || !matches!(op.attr, Attr::None | Attr::Rounding(Rounding::NearestEven)) {
            return Ok(None);
        }
        // A tensor of dynamic shape can have no constants.
        let needs_constants = !matches!(op.kind, Tan | Fma | ClampF | Pow);
        let can_have_constants =
            ty.has_constants() && !ty.is_index() && operands.iter().all(|&x| b.ty(x).has_constants());
        if needs_constants && !can_have_constants {
            return Ok(None);
        }

        // An 8-bit float cannot hold the constants.
        let wide = if matches!(ty.lane(), Type::F8(_)) && needs_constants { ty.like(Type::F32) } else { ty };
        let widen = |&operand: &Value| if b.ty(operand) == ty { b.convert(ExtF, operand, wide) } else { operand };
        let operands: Values = operands.iter().map(widen).collect();
        let result = expansion(b, op.kind, &operands);
        Ok(Some(b.convert(TruncF, result, ty)))
    })
}

/// A binary op whose second operand is a constant float.
fn with_float(b: &mut Builder, kind: OpKind, x: Value, constant: f64) -> Value {
    let constant = b.float(b.ty(x), constant);
    b.apply(kind, &[x, constant])
}

/// Appends the ops that stand for the op `kind`.
fn expansion(b: &mut Builder, kind: OpKind, operands: &[Value]) -> Value {
    let x = operands[0];
    match kind {
        Sinh | Cosh => {
            let negated = b.apply(NegF, &[x]);
            let exponentials = [x, negated].map(|x| b.apply(Exp, &[x]));
            let twice = b.apply(if kind == Sinh { SubF } else { AddF }, &exponentials);
            with_float(b, MulF, twice, 0.5)
        }
        Tan => {
            let parts = [Sin, Cos].map(|part| b.apply(part, &[x]));
            b.apply(DivF, &parts)
        }
        Acosh => log_of_root(b, x, -1.0),
        Atanh => {
            let one = b.float(b.ty(x), 1.0);
            let parts = [AddF, SubF].map(|part| b.apply(part, &[one, x]));
            let ratio = b.apply(DivF, &parts);
            let twice = b.apply(Log, &[ratio]);
            with_float(b, MulF, twice, 0.5)
        }
        Tanh | Asinh | Ceil | Round | RoundEven => {
            let magnitude = b.apply(AbsF, &[x]);
            let result = of_magnitude(b, kind, x, magnitude);
            b.apply(CopySign, &[result, x])
        }
        Fma => {
            let product = b.apply(MulF, &operands[..2]);
            b.apply(AddF, &[product, operands[2]])
        }
        Exp2 => {
            let scaled = with_float(b, MulF, x, std::f64::consts::LN_2);
            b.apply(Exp, &[scaled])
        }
        Rsqrt => {
            let root = b.apply(Sqrt, &[x]);
            integer_power(b, root, -1)
        }
        ClampF => {
            let capped = b.apply(MinimumF, &[x, operands[2]]);
            b.apply(MaximumF, &[capped, operands[1]])
        }
        Pow => match b.constant_bits(operands[1]).map(|bits| b.ty(x).float(bits)) {
            Some(y @ (0.0 | 1.0 | -1.0 | 2.0 | -2.0 | 3.0)) => integer_power(b, x, y as i64),
            Some(0.5) => b.apply(Sqrt, &[x]),
            Some(-0.5) => expansion(b, Rsqrt, &[x]),
            _ => through_logarithm(b, x, operands[1]),
        },
        FPowI => float_to_integer_power(b, x, operands[1]),
        _ => leading_zeros(b, x),
    }
}

/// The magnitude of the result, for an op whose result has the sign of its operand `x`.
fn of_magnitude(b: &mut Builder, kind: OpKind, x: Value, magnitude: Value) -> Value {
    let ty = b.ty(x);
    match kind {
        Asinh => return log_of_root(b, magnitude, 1.0),
        Tanh => {
            let scaled = with_float(b, MulF, magnitude, -2.0);
            let one = b.float(ty, 1.0);
            let decay = b.apply(Exp, &[scaled]);
            let parts = [SubF, AddF].map(|part| b.apply(part, &[one, decay]));
            return b.apply(DivF, &parts);
        }
        _ => {}
    }

    // Adding this to a smaller float rounds it to an integer, and no larger float has a fraction.
    let shift = 2.0_f64.powi(ty.format().map_or(52, |format| format.fraction_bits.into()));
    let shifted = with_float(b, AddF, magnitude, shift);
    let is_small = b.cmpf_constant(FloatPredicate::OLT, magnitude, shift);
    let back = with_float(b, SubF, shifted, shift);
    let nearest = b.select(is_small, back, magnitude);

    let (start, steps_up) = match kind {
        Ceil => {
            let signed = b.apply(CopySign, &[nearest, x]);
            (signed, b.cmpf(FloatPredicate::OLT, signed, x))
        }
        Round => {
            let lost = b.apply(SubF, &[magnitude, nearest]);
            (nearest, b.cmpf_constant(FloatPredicate::OEQ, lost, 0.5))
        }
        _ => return nearest,
    };
    let next = with_float(b, AddF, start, 1.0);
    b.select(steps_up, next, start)
}

/// `log(x + sqrt(x² + offset))`.
fn log_of_root(b: &mut Builder, x: Value, offset: f64) -> Value {
    let square = b.apply(MulF, &[x, x]);
    let radicand = with_float(b, AddF, square, offset);
    let root = b.apply(Sqrt, &[radicand]);
    let sum = b.apply(AddF, &[x, root]);
    b.apply(Log, &[sum])
}

/// `x` to a small power `n`, as a chain of products.
fn integer_power(b: &mut Builder, x: Value, n: i64) -> Value {
    let one = b.float(b.ty(x), 1.0);
    let mut power = if n == 0 { one } else { x };
    for _ in 1..n.unsigned_abs() {
        power = b.apply(MulF, &[power, x]);
    }
    if n < 0 { b.apply(DivF, &[one, power]) } else { power }
}

/// `x` to the power `y`, as `exp(y · log x)`.
fn through_logarithm(b: &mut Builder, x: Value, y: Value) -> Value {
    let logarithm = b.apply(Log, &[x]);
    let product = b.apply(MulF, &[y, logarithm]);
    b.apply(Exp, &[product])
}

/// `x` to a constant power `n`, by repeated squaring.
fn power_by_squaring(b: &mut Builder, x: Value, n: i64) -> Value {
    let mut square = x;
    let mut power = None;
    for bit in 0..u64::BITS - n.unsigned_abs().leading_zeros() {
        if bit > 0 {
            square = b.apply(MulF, &[square, square]);
        }
        if n.unsigned_abs() >> bit & 1 == 1 {
            power = Some(power.map_or(square, |power| b.apply(MulF, &[square, power])));
        }
    }
    integer_power(b, power.unwrap_or(x), n.signum())
}

/// `math.fpowi`.
fn float_to_integer_power(b: &mut Builder, x: Value, n: Value) -> Value {
    let ty = b.ty(x);
    let exponent_type = b.ty(n);
    // A constant `index` has a known value only if it is the same at both widths.
    if let Some(n) = b.constant_bits(n).map(|bits| exponent_type.signed(bits))
        && (!exponent_type.is_index() || i32::try_from(n).is_ok())
    {
        return power_by_squaring(b, x, n);
    }

    let n = if exponent_type.is_index() { b.convert(IndexCast, n, exponent_type.like(Type::I64)) } else { n };
    let magnitude = b.apply(AbsF, &[x]);
    let y = b.convert(SIToFP, n, ty);
    let power = through_logarithm(b, magnitude, y);

    let is_odd = b.convert(TruncI, n, ty.like(Type::I1));
    let signed = b.apply(CopySign, &[power, x]);
    let power = b.select(is_odd, signed, power);

    let is_zero = b.cmpi_constant(IntPredicate::Eq, n, 0);
    let one = b.float(ty, 1.0);
    b.select(is_zero, one, power)
}

/// A binary search for the highest bit.
fn leading_zeros(b: &mut Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let mut rest = x;
    let mut count = b.constant(ty, 0);
    for step in (0..ty.bits().next_power_of_two().ilog2()).rev().map(|power| 1 << power) {
        let is_clear = b.cmpi_constant(IntPredicate::Ule, rest, ty.mask() >> step);
        let shifted = b.with_constant(ShlI, rest, step);
        let counted = b.with_constant(AddI, count, step);
        rest = b.select(is_clear, shifted, rest);
        count = b.select(is_clear, counted, count);
    }

    let is_zero = b.cmpi_constant(IntPredicate::Eq, x, 0);
    let width = b.constant(ty, ty.bits().into());
    b.select(is_zero, width, count)
}
