//! Removes the types that not every device has, arithmetic on `i1`, and rounding modes. Each short value becomes an
//! `i32` or `i64` that holds its bits, and each op widens its operands, computes, and narrows the result.
//!
//! f32 has over twice the precision of every short float, so rounding a sum, product, quotient or root twice does no
//! harm. Whatever else would round twice is first rounded to odd.
//!
//! Short types remain only between `vulp.from_word` and `vulp.to_word`: in loads and stores, and in the f16 ops that the
//! device rounds correctly. Vulkan promises that of sums, differences, products and conversions, but not of quotients
//! or roots.

use std::sync::Arc;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{
    Attr, Builder, Copier, Element, Flags, FloatFormat, FloatPredicate, Form, Function, IntPredicate, Op, Result,
    Rewrite, Rounding, Specials, Table, Type, Value, Values, rewrite_with_parameters,
};

use super::subnormals::is_flushed;
use crate::fast_math::needs_no_repair;
use crate::link::call_routine;
use crate::{Context, Routine};

/// `None` if there is nothing to widen, as in most kernels.
pub(crate) fn widen_short_types(function: &Function, context: Context<'_>) -> Result<Option<Function>> {
    let parameters = function.types(&function.body.arguments);
    let must_widen = |op| types_to_widen(function, op).is_some();
    if !parameters.iter().any(|ty| ty.is_short()) && !function.all_ops().any(must_widen) {
        return Ok(None);
    }
    let types = Vec::from_iter(parameters.into_iter().map(storage_type));
    rewrite_with_parameters(function, &types, &mut Widener(context)).map(Some)
}

/// The type that holds the bits of a `ty` afterwards.
fn storage_type(ty: Type) -> Type {
    if ty.is_short() { ty.stored().ty() } else { ty }
}

/// The types of the last operand and the result of an op that must be widened. `None` for one that can stay as it is.
fn types_to_widen(f: &Function, op: &Op) -> Option<(Type, Type)> {
    let to = f.ty(*op.results.first()?);
    let from = op.operands.last().map_or(to, |&operand| f.ty(operand));
    let computes_with_bool = match op.kind {
        Constant | Select | AndI | OrI | XorI | ExtUI | ExtSI | Bitcast | If | For | While => false,
        FPToSI | FPToUI => to == Type::I1,
        _ => from == Type::I1,
    };
    let has_rounding_mode = matches!(op.attr, Attr::Rounding(_));
    (from.is_short() || to.is_short() || computes_with_bool || has_rounding_mode).then_some((from, to))
}

struct Widener<'a>(Context<'a>);

impl Rewrite for Widener<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if !op.regions.is_empty() {
            return copier.retype(self, b, op, operands, storage_type);
        }
        if op.kind == Store && copier.source.ty(op.operands[0]).is_short() {
            let value = from_word(b, operands[0], copier.source.ty(op.operands[0]));
            return copier.keep(self, b, op, &[value, operands[1], operands[2]]);
        }
        let Some((from, to)) = types_to_widen(copier.source, op) else { return copier.keep(self, b, op, operands) };
        let result = match (op.kind, &op.attr) {
            (_, &Attr::Bits(bits)) => b.constant(storage_type(to), bits),
            (Select, _) => b.select(operands[0], operands[1], operands[2]),
            (Bitcast | ToWord | FromWord, _) => operands[0],
            (Load, _) => {
                let loaded = copier.keep(self, b, op, operands)?[0];
                to_word(b, loaded)
            }
            (AddF | SubF | MulF, _) if to == Type::F16 && self.0.target.computes_float16() => {
                let halves = [0, 1].map(|index| from_word(b, operands[index], to));
                let result = b.apply(op.kind, &halves);
                to_word(b, result)
            }
            _ => widen_op(b, op, operands, from, to, self.0)?,
        };
        Ok([result][..].into())
    }
}

fn to_word(b: &mut Builder, value: Value) -> Value {
    b.single(ToWord, &[value], Attr::None, Type::I32)
}

/// The `ty` whose bits `word` holds.
fn from_word(b: &mut Builder, word: Value, ty: Type) -> Value {
    match b.operand_of(word, ToWord) {
        Some(value) if b.ty(value) == ty => value,
        _ => b.single(FromWord, &[word], Attr::None, ty),
    }
}

/// Computes `op` in wide types. Its operands hold `from`s, and its result is to hold a `to`.
fn widen_op(b: &mut Builder, op: &Op, operands: &[Value], from: Type, to: Type, context: Context<'_>) -> Result<Value> {
    let target = context.target;
    let is_signed = matches!(op.kind, DivSI | RemSI | ShrSI | MinSI | MaxSI | AbsI | IPowI | ExtSI | SIToFP)
        || matches!(op.attr, Attr::Int(predicate) if predicate.is_signed());
    let wide: Values =
        operands.iter().map(|&operand| widen(b, operand, from, is_signed, context)).collect::<Result<_>>()?;

    // The two 16-bit floats have a routine of their own that narrows an f32. An f64 would reach that through the
    // device's f32, in which a bf16's subnormals are subnormal too, and may be flushed.
    let rounding = if let Attr::Rounding(rounding) = op.attr { rounding } else { Rounding::NearestEven };
    let may_flush = op.kind == TruncF && from == Type::F64 && target.features.float64 && is_flushed(target, to);
    let has_own_routine = matches!(to, Type::F16 | Type::BF16) && rounding == Rounding::NearestEven && !may_flush;

    let result = match (op.kind, op.kind.form()) {
        (TruncF, _) if !has_own_routine => wide[0],
        (_, Form::Convert(_)) => convert(b, op.kind, wide[0], to),
        (_, Form::Compare(_)) => b.single(op.kind, &wide, op.attr.clone(), to),
        (Fma, _) if !to.is_short() => return Ok(b.apply(Fma, &wide)),
        (Fma, _) => fma_rounded_to_odd(b, &wide, to, context)?,
        (DivF | Sqrt, _) if needs_no_repair(op, Type::F32) => {
            let rough = b.apply(op.kind, &wide);
            // No other flag is kept, since there is nothing to rearrange between two conversions.
            b.annotate((op.notes.flags & (Flags::ARCP | Flags::AFN)).into());
            rough
        }
        _ => compute(b, op.kind, &wide, from),
    };

    Ok(match to.format() {
        _ if has_own_routine && to == Type::F16 && target.computes_float16() => {
            let narrowed = b.convert(TruncF, result, to);
            to_word(b, narrowed)
        }
        _ if has_own_routine => call_routine(b, Routine::Op(TruncF), &[result], to, context)?,
        Some(format) if to.is_short() || op.kind == TruncF => {
            let bits = narrow_float(b, result, format, rounding, context)?;
            b.convert(Bitcast, bits, storage_type(to))
        }
        _ if to == Type::I1 => b.convert(TruncI, result, to),
        _ if to.is_short() => b.with_constant(AndI, result, to.mask()),
        _ => result,
    })
}

/// The `ty` that `value` holds the bits of, as an f32 or a whole integer.
fn widen(b: &mut Builder, value: Value, ty: Type, is_signed: bool, context: Context<'_>) -> Result<Value> {
    Ok(match ty {
        Type::F16 if context.target.computes_float16() => {
            let half = from_word(b, value, ty);
            b.convert(ExtF, half, Type::F32)
        }
        Type::F16 | Type::BF16 => call_routine(b, Routine::Op(ExtF), &[value], ty, context)?,
        // It has few enough values for a table of them all.
        Type::F8(format) => {
            let bits = (0..1 << format.bits).map(|bits| Type::F32.float_bits(format.value(bits))).collect();
            let table = b.global(Arc::new(Table { element: Element::F32, bits }));
            let position = b.with_constant(AndI, value, ty.mask());
            b.load(table, position)
        }
        Type::I1 => b.resize(value, Type::I32, is_signed),
        _ if is_signed && ty.is_short() => {
            let spare_bits = u64::from(storage_type(ty).bits() - ty.bits());
            let raised = b.with_constant(ShlI, value, spare_bits);
            b.with_constant(ShrSI, raised, spare_bits)
        }
        _ => value,
    })
}

/// `fma` on three f32s that hold short floats of type `ty`.
fn fma_rounded_to_odd(b: &mut Builder, operands: &[Value], ty: Type, context: Context<'_>) -> Result<Value> {
    let target = context.target;
    // The conversions to f64 and back would flush.
    if target.features.float64 && target.features.int64 && !is_flushed(target, ty) {
        let sum = call_routine(b, Routine::Op(Fma), operands, Type::F16, context)?;
        return Ok(f32_rounded_to_odd(b, sum));
    }
    let rounding = b.constant(Type::I32, Routine::TO_ODD);
    call_routine(b, Routine::RoundedFma, &[operands, &[rounding]].concat(), Type::F32, context)
}

/// The bits that `x` has in `format`, as [`FloatFormat::round`] gives them.
fn narrow_float(
    b: &mut Builder,
    x: Value,
    format: FloatFormat,
    rounding: Rounding,
    context: Context<'_>,
) -> Result<Value> {
    let parameters = [format.fraction_bits.into(), format.bias.into(), format.largest(), rounding as u64];
    let mut operands = vec![x];
    operands.extend(parameters.map(|parameter| b.constant(Type::I32, parameter)));
    let magnitude = call_routine(b, Routine::Narrow, &operands, b.ty(x), context)?;

    let bits = b.bits_of(x);
    let negated = b.with_constant(OrI, magnitude, format.sign_bit());
    let mut is_negative = b.cmpi_constant(IntPredicate::Slt, bits, 0);
    let mut is_nan = b.apply(IsNan, &[x]);
    let number = if format.specials == Specials::Scale {
        // This format has no sign and no zero: a negative number becomes NaN, and each code is one less.
        let is_below_zero = b.cmpi_constant(IntPredicate::Ugt, bits, b.ty(x).sign_bit());
        is_nan = b.apply(OrI, &[is_nan, is_below_zero]);
        let code = b.with_constant(MaxUI, magnitude, 1);
        b.with_constant(SubI, code, 1)
    } else {
        if format.specials == Specials::UnsignedZero {
            let is_nonzero = b.cmpi_constant(IntPredicate::Ne, magnitude, 0);
            is_negative = b.apply(AndI, &[is_negative, is_nonzero]);
        }
        b.select(is_negative, negated, magnitude)
    };

    let nan = b.constant(Type::I32, format.nan());
    Ok(b.select(is_nan, nan, number))
}

/// Applies `kind` to the widened values of a `ty`. Only shifts and counts of zeros depend on its width.
fn compute(b: &mut Builder, kind: OpKind, wide: &[Value], ty: Type) -> Value {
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
    let is_narrowed_later = to.is_short() || to == Type::I1;
    match kind {
        ExtUI | ExtSI | TruncI => b.resize(x, storage_type(to), kind == ExtSI),
        TruncF => f32_rounded_to_odd(b, x),
        ExtF if is_narrowed_later => x,
        SIToFP | UIToFP if is_narrowed_later => integer_rounded_to_odd(b, kind, x),
        FPToSI if is_narrowed_later => {
            let wide = b.convert(kind, x, to.stored().ty());
            let raised = b.with_constant(MaxSI, wide, to.sign_bit().wrapping_neg());
            b.with_constant(MinSI, raised, to.mask() >> 1)
        }
        FPToUI if is_narrowed_later => {
            let wide = b.convert(kind, x, to.stored().ty());
            b.with_constant(MinUI, wide, to.mask())
        }
        _ => b.convert(kind, x, to),
    }
}

/// Truncates to f32, and sets the last bit if anything was lost.
fn f32_rounded_to_odd(b: &mut Builder, x: Value) -> Value {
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

/// The same for `arith.sitofp` or `arith.uitofp`, which keeps the integer's top 24 bits.
fn integer_rounded_to_odd(b: &mut Builder, kind: OpKind, x: Value) -> Value {
    let ty = b.ty(x);
    let is_signed = kind == SIToFP;
    let magnitude = if is_signed { b.apply(AbsI, &[x]) } else { x };

    // The low bits that an f32 has no room for.
    let most_lost = b.constant(ty, (ty.bits() - f32::MANTISSA_DIGITS).into());
    let leading_zeros = b.apply(Ctlz, &[magnitude]);
    let lost_count = b.apply(SubI, &[most_lost, leading_zeros]);
    let lost_count = b.with_constant(MaxSI, lost_count, 0);
    let one = b.constant(ty, 1);
    let ulp = b.apply(ShlI, &[one, lost_count]);
    let lost_mask = b.apply(SubI, &[ulp, one]);

    // Adding the mask to the lost bits carries into the last kept one unless they are all zero.
    let lost = b.apply(AndI, &[magnitude, lost_mask]);
    let sticky = b.apply(AddI, &[lost, lost_mask]);
    let odd = b.apply(OrI, &[magnitude, sticky]);
    let kept_mask = b.not(lost_mask);
    let odd = b.apply(AndI, &[odd, kept_mask]);

    let float = b.convert(UIToFP, odd, Type::F32);
    if !is_signed {
        return float;
    }
    let is_negative = b.cmpi_constant(IntPredicate::Slt, x, 0);
    let negated = b.apply(NegF, &[float]);
    b.select(is_negative, negated, float)
}
