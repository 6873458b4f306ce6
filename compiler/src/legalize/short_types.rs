//! Removes the 8- and 16-bit types. Each value becomes an `i32` that holds its bits, and each op widens its operands,
//! computes in 32 bits and narrows the result.
//!
//! f32 has over twice the precision of either 16-bit float, so rounding a sum, product, quotient or root twice does no
//! harm. Whatever else would round twice is first rounded to odd.

use crate::ir::{
    Attr, Builder, Copier, FloatPredicate, Form, Function, IntPredicate, Op, OpKind, Region, Rewrite, Type, Value,
    Values,
};
use crate::passes::call_routine;
use crate::{MathLibrary, Result, Target};

pub(super) fn widen(function: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let mut b = Builder::new(&function.name, function.is_kernel);
    let parameters: Values =
        function.types(&function.body.arguments).into_iter().map(|ty| b.parameter(held(ty))).collect();
    let results =
        Copier::new(function).splice(&mut Widener { target, library }, &mut b, &function.body, &parameters)?;
    Ok(b.finish(&results))
}

fn held(ty: Type) -> Type {
    if ty.is_short() { Type::I32 } else { ty }
}

struct Widener<'a> {
    target: &'a Target,
    library: &'a dyn MathLibrary,
}

impl Rewrite for Widener<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        let held_types = |values: &[Value]| source.types(values).into_iter().map(held).collect::<Vec<_>>();
        if !op.regions.is_empty() {
            let copy = |region: &Region| {
                b.region(&held_types(&region.arguments), |b, arguments| copier.splice(self, b, region, arguments))
            };
            let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
            copier.locate(b, op);
            return Ok(b.push(op.kind, operands, op.attr.clone(), &held_types(&op.results), regions));
        }
        if !op.operands.iter().chain(&op.results).any(|&value| source.ty(value).is_short()) {
            return copier.keep(self, b, op, operands);
        }
        let to = source.ty(op.results[0]);
        let from = op.operands.last().map_or(to, |&operand| source.ty(operand));
        Ok([self.op(b, op, operands, from, to)?][..].into())
    }
}

impl Widener<'_> {
    fn routine(&self, b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Result<Value> {
        call_routine(b, kind, operands, ty, self.target, self.library)
    }

    fn op(&self, b: &mut Builder, op: &Op, operands: &[Value], from: Type, to: Type) -> Result<Value> {
        use OpKind::*;
        match (op.kind, &op.attr) {
            (_, &Attr::Bits(bits)) => return Ok(b.constant(Type::I32, bits)),
            (Select, _) => return Ok(b.select(operands[0], operands[1], operands[2])),
            (Bitcast, _) => return Ok(operands[0]),
            _ => {}
        }
        let signed = matches!(op.kind, DivSI | RemSI | ShrSI | MinSI | MaxSI | AbsI | IPowI | ExtSI | SIToFP)
            || matches!(op.attr, Attr::Int(predicate) if predicate.is_signed());
        let widen = |&operand: &Value| match from {
            Type::F16 | Type::BF16 => self.routine(b, ExtF, &[operand], from),
            Type::I8 | Type::I16 if signed => {
                let spare = u64::from(32 - from.bits());
                let raised = b.with_constant(ShlI, operand, spare);
                Ok(b.with_constant(ShrSI, raised, spare))
            }
            _ => Ok(operand),
        };
        let wide: Values = operands.iter().map(widen).collect::<Result<_>>()?;

        let result = match op.kind.form() {
            Form::Convert(_) => convert(b, op.kind, wide[0], to),
            Form::Compare(_) => b.single(op.kind, &wide, op.attr.clone(), to),
            _ if op.kind == Fma => self.routine(b, Fma, &wide, to).map(|sum| f32_rounded_to_odd(b, sum))?,
            _ => compute(b, op.kind, &wide, from),
        };
        match to {
            Type::F16 | Type::BF16 => self.routine(b, TruncF, &[result], to),
            Type::I8 | Type::I16 => Ok(b.with_constant(AndI, result, to.mask())),
            _ => Ok(result),
        }
    }
}

/// Only shifts and counts of zeros depend on the width.
fn compute(b: &mut Builder, kind: OpKind, wide: &[Value], ty: Type) -> Value {
    use OpKind::*;
    let width = u64::from(ty.bits());
    match kind {
        ShlI | ShrSI | ShrUI => {
            let count = b.with_constant(AndI, wide[1], width - 1);
            b.apply(kind, &[wide[0], count])
        }
        Ctlz => {
            let count = b.apply(kind, wide);
            b.with_constant(SubI, count, 32 - width)
        }
        Cttz => {
            let count = b.apply(kind, wide);
            b.with_constant(MinUI, count, width)
        }
        _ => b.apply(kind, wide),
    }
}

/// Converts to `to`, or if that is short, to the 32-bit value from which it is narrowed.
fn convert(b: &mut Builder, kind: OpKind, x: Value, to: Type) -> Value {
    use OpKind::*;
    match kind {
        ExtUI | ExtSI | TruncI => b.resize(x, held(to), kind == ExtSI),
        TruncF => f32_rounded_to_odd(b, x),
        SIToFP | UIToFP if to.is_short() => integer_rounded_to_odd(b, x, kind == SIToFP),
        FPToSI if to.is_short() => {
            let wide = b.convert(kind, x, Type::I32);
            let raised = b.with_constant(MaxSI, wide, to.sign_bit().wrapping_neg());
            b.with_constant(MinSI, raised, to.mask() >> 1)
        }
        FPToUI if to.is_short() => {
            let wide = b.convert(kind, x, Type::I32);
            b.with_constant(MinUI, wide, to.mask())
        }
        _ => b.convert(kind, x, held(to)),
    }
}

/// Truncates to f32, and sets the last bit if anything was lost.
fn f32_rounded_to_odd(b: &mut Builder, x: Value) -> Value {
    use OpKind::*;
    if b.ty(x) == Type::F32 {
        return x;
    }
    let nearest = b.convert(TruncF, x, Type::F32);
    let back = b.convert(ExtF, nearest, Type::F64);
    let [back, x] = [back, x].map(|value| b.apply(AbsF, &[value]));
    let [overshot, inexact] = [FloatPredicate::OGT, FloatPredicate::ONE].map(|predicate| {
        let holds = b.cmpf(predicate, back, x);
        b.convert(ExtUI, holds, Type::I32)
    });
    let bits = b.bits_of(nearest);
    let truncated = b.apply(SubI, &[bits, overshot]);
    let odd = b.apply(OrI, &[truncated, inexact]);
    b.convert(Bitcast, odd, Type::F32)
}

/// The same for an integer, which keeps its top 24 bits.
fn integer_rounded_to_odd(b: &mut Builder, x: Value, signed: bool) -> Value {
    use OpKind::*;
    let ty = b.ty(x);
    let magnitude = if signed { b.apply(AbsI, &[x]) } else { x };
    let (spare, zeros) = (b.constant(ty, (ty.bits() - f32::MANTISSA_DIGITS).into()), b.apply(Ctlz, &[magnitude]));
    let excess = b.apply(SubI, &[spare, zeros]);
    let (excess, one) = (b.with_constant(MaxSI, excess, 0), b.constant(ty, 1));
    let unit = b.apply(ShlI, &[one, excess]);
    let low = b.apply(SubI, &[unit, one]);
    // Adding `low` to the lost bits carries into the last kept one unless they are all zero.
    let lost = b.apply(AndI, &[magnitude, low]);
    let sticky = b.apply(AddI, &[lost, low]);
    let (odd, kept) = (b.apply(OrI, &[magnitude, sticky]), b.not(low));
    let odd = b.apply(AndI, &[odd, kept]);
    let float = b.convert(UIToFP, odd, Type::F32);
    if !signed {
        return float;
    }
    let (negative, negated) = (b.cmpi_constant(IntPredicate::Slt, x, 0), b.apply(NegF, &[float]));
    b.select(negative, negated, float)
}
