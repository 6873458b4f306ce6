//! Removes the types that not every device has, arithmetic on `i1`, and rounding modes. Each short value becomes an
//! `i32` or `i64` that holds its bits, and each op widens its operands, computes, and narrows the result.
//!
//! f32 has over twice the precision of every short float, so rounding a sum, product, quotient or root twice does no
//! harm. Whatever else would round twice is first rounded to odd.

use std::sync::Arc;

use vulp_ir::{
    Attr, Builder, Copier, Element, FloatFormat, FloatPredicate, Form, Function, IntPredicate, Op, OpKind, Result,
    Rewrite, Rounding, Specials, Table, Type, Value, Values, rewrite_with_parameters,
};

use super::subnormals::is_flushed;
use crate::passes::call_routine;
use crate::{MathLibrary, Routine, Target};

pub(crate) fn widen_short_types(function: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let types = Vec::from_iter(function.types(&function.body.arguments).into_iter().map(held));
    rewrite_with_parameters(function, &types, &mut Widener { target, library })
}

fn held(ty: Type) -> Type {
    if ty.is_short() { ty.stored().ty() } else { ty }
}

struct Widener<'a> {
    target: &'a Target,
    library: &'a dyn MathLibrary,
}

impl Rewrite for Widener<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        use OpKind::*;
        let source = copier.source;
        if !op.regions.is_empty() {
            return copier.retype(self, b, op, operands, held);
        }
        let Some(to) = op.results.first().map(|&result| source.ty(result)) else {
            return copier.keep(self, b, op, operands);
        };
        let from = op.operands.last().map_or(to, |&operand| source.ty(operand));
        let counts_bools = (from == Type::I1 || (to == Type::I1 && matches!(op.kind, FPToSI | FPToUI)))
            && !matches!(op.kind, Constant | Select | AndI | OrI | XorI | ExtUI | ExtSI | Bitcast);
        if !(from.is_short() || to.is_short() || counts_bools || matches!(op.attr, Attr::Rounding(_))) {
            return copier.keep(self, b, op, operands);
        }
        Ok([self.op(b, op, operands, from, to)?][..].into())
    }
}

impl Widener<'_> {
    fn routine(&self, b: &mut Builder, routine: Routine, operands: &[Value], ty: Type) -> Result<Value> {
        call_routine(b, routine, operands, ty, self.target, self.library)
    }

    fn op(&self, b: &mut Builder, op: &Op, operands: &[Value], from: Type, to: Type) -> Result<Value> {
        use OpKind::*;
        match (op.kind, &op.attr) {
            (_, &Attr::Bits(bits)) => return Ok(b.constant(held(to), bits)),
            (Select, _) => return Ok(b.select(operands[0], operands[1], operands[2])),
            (Bitcast, _) => return Ok(operands[0]),
            _ => {}
        }
        let signed = matches!(op.kind, DivSI | RemSI | ShrSI | MinSI | MaxSI | AbsI | IPowI | ExtSI | SIToFP)
            || matches!(op.attr, Attr::Int(predicate) if predicate.is_signed());
        let wide: Values =
            operands.iter().map(|&operand| self.widened(b, operand, from, signed)).collect::<Result<_>>()?;
        let rounding = if let Attr::Rounding(rounding) = op.attr { rounding } else { Rounding::NearestEven };
        // An f64 would reach that routine through the device's f32, in which a bf16's subnormals are subnormal too.
        let may_flush =
            op.kind == TruncF && from == Type::F64 && self.target.features.float64 && is_flushed(self.target, to);
        let has_own_routine = matches!(to, Type::F16 | Type::BF16) && rounding == Rounding::NearestEven && !may_flush;

        let result = match op.kind.form() {
            _ if op.kind == TruncF && !has_own_routine => wide[0],
            Form::Convert(_) => convert(b, op.kind, wide[0], to),
            Form::Compare(_) => b.single(op.kind, &wide, op.attr.clone(), to),
            _ if op.kind == Fma && !to.is_short() => return Ok(b.apply(Fma, &wide)),
            _ if op.kind == Fma => self.fma_rounded_to_odd(b, &wide)?,
            _ => compute(b, op.kind, &wide, from),
        };
        match (to, to.format()) {
            _ if has_own_routine => self.routine(b, Routine::Op(TruncF), &[result], to),
            (_, Some(format)) if to.is_short() || op.kind == TruncF => {
                self.narrowed(b, result, format, rounding).map(|bits| b.convert(Bitcast, bits, held(to)))
            }
            (Type::I1, _) => Ok(b.convert(TruncI, result, to)),
            _ if to.is_short() => Ok(b.with_constant(AndI, result, to.mask())),
            _ => Ok(result),
        }
    }

    /// The number that `value` holds the bits of, as an f32 or a whole integer.
    fn widened(&self, b: &mut Builder, value: Value, ty: Type, signed: bool) -> Result<Value> {
        Ok(match ty {
            Type::F16 | Type::BF16 => self.routine(b, Routine::Op(OpKind::ExtF), &[value], ty)?,
            Type::F8(format) => {
                let bits = (0..1 << format.bits).map(|bits| Type::F32.float_bits(format.value(bits))).collect();
                let table = b.global(Arc::new(Table { element: Element::F32, bits }));
                let position = b.with_constant(OpKind::AndI, value, ty.mask());
                b.load(table, position)
            }
            Type::I1 => b.resize(value, Type::I32, signed),
            _ if signed && ty.is_short() => {
                let spare = u64::from(held(ty).bits() - ty.bits());
                let raised = b.with_constant(OpKind::ShlI, value, spare);
                b.with_constant(OpKind::ShrSI, raised, spare)
            }
            _ => value,
        })
    }

    fn fma_rounded_to_odd(&self, b: &mut Builder, operands: &[Value]) -> Result<Value> {
        if self.target.features.float64 && self.target.features.int64 {
            return self
                .routine(b, Routine::Op(OpKind::Fma), operands, Type::F16)
                .map(|sum| f32_rounded_to_odd(b, sum));
        }
        let operands = [operands, &[b.constant(Type::I32, Routine::TO_ODD)]].concat();
        self.routine(b, Routine::RoundedFma, &operands, Type::F32)
    }

    /// The bits that `x` has in `format`, as [`FloatFormat::round`] gives them.
    fn narrowed(&self, b: &mut Builder, x: Value, format: FloatFormat, rounding: Rounding) -> Result<Value> {
        use OpKind::*;
        let facts = [format.fraction_bits.into(), format.bias.into(), format.largest(), rounding as u64];
        let operands = [&[x][..], &facts.map(|fact| b.constant(Type::I32, fact))].concat();
        let magnitude = self.routine(b, Routine::Narrow, &operands, b.ty(x))?;
        let bits = b.bits_of(x);
        let negated = b.with_constant(OrI, magnitude, format.sign_bit());
        let mut is_negative = b.cmpi_constant(IntPredicate::Slt, bits, 0);
        let mut is_nan = b.apply(IsNan, &[x]);
        let number = match format.specials {
            Specials::Scale => {
                let is_below_zero = b.cmpi_constant(IntPredicate::Ugt, bits, b.ty(x).sign_bit());
                is_nan = b.apply(OrI, &[is_nan, is_below_zero]);
                let code = b.with_constant(MaxUI, magnitude, 1);
                b.with_constant(SubI, code, 1)
            }
            specials => {
                if specials == Specials::UnsignedZero {
                    let is_nonzero = b.cmpi_constant(IntPredicate::Ne, magnitude, 0);
                    is_negative = b.apply(AndI, &[is_negative, is_nonzero]);
                }
                b.select(is_negative, negated, magnitude)
            }
        };
        let nan = b.constant(Type::I32, format.nan());
        Ok(b.select(is_nan, nan, number))
    }
}

/// Only shifts and counts of zeros depend on the width.
fn compute(b: &mut Builder, kind: OpKind, wide: &[Value], ty: Type) -> Value {
    use OpKind::*;
    let width = u64::from(ty.bits());
    match kind {
        ShlI | ShrSI | ShrUI => {
            let count = b.with_constant(AndI, wide[1], ty.mask());
            let count = b.with_constant(RemUI, count, width);
            b.apply(kind, &[wide[0], count])
        }
        Ctlz => {
            let count = b.apply(kind, wide);
            b.with_constant(SubI, count, u64::from(b.ty(count).bits()) - width)
        }
        Cttz => {
            let count = b.apply(kind, wide);
            b.with_constant(MinUI, count, width)
        }
        _ => b.apply(kind, wide),
    }
}

/// Converts to `to`, or if that is short, to the value from which it is narrowed.
fn convert(b: &mut Builder, kind: OpKind, x: Value, to: Type) -> Value {
    use OpKind::*;
    let is_partial = to.is_short() || to == Type::I1;
    match kind {
        ExtUI | ExtSI | TruncI => b.resize(x, held(to), kind == ExtSI),
        TruncF => f32_rounded_to_odd(b, x),
        ExtF if is_partial => x,
        SIToFP | UIToFP if is_partial => integer_rounded_to_odd(b, x, kind == SIToFP),
        FPToSI if is_partial => {
            let wide = b.convert(kind, x, to.stored().ty());
            let raised = b.with_constant(MaxSI, wide, to.sign_bit().wrapping_neg());
            b.with_constant(MinSI, raised, to.mask() >> 1)
        }
        FPToUI if is_partial => {
            let wide = b.convert(kind, x, to.stored().ty());
            b.with_constant(MinUI, wide, to.mask())
        }
        _ => b.convert(kind, x, to),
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
    let spare = b.constant(ty, (ty.bits() - f32::MANTISSA_DIGITS).into());
    let zeros = b.apply(Ctlz, &[magnitude]);
    let excess = b.apply(SubI, &[spare, zeros]);
    let excess = b.with_constant(MaxSI, excess, 0);
    let one = b.constant(ty, 1);
    let unit = b.apply(ShlI, &[one, excess]);
    let low = b.apply(SubI, &[unit, one]);
    // Adding `low` to the lost bits carries into the last kept one unless they are all zero.
    let lost = b.apply(AndI, &[magnitude, low]);
    let sticky = b.apply(AddI, &[lost, low]);
    let odd = b.apply(OrI, &[magnitude, sticky]);
    let kept = b.not(low);
    let odd = b.apply(AndI, &[odd, kept]);
    let float = b.convert(UIToFP, odd, Type::F32);
    if !signed {
        return float;
    }
    let negative = b.cmpi_constant(IntPredicate::Slt, x, 0);
    let negated = b.apply(NegF, &[float]);
    b.select(negative, negated, float)
}
