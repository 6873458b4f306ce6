//! Gives an op the right result for the kinds of operand that the driver gets wrong: zeros, infinities and NaN, and for
//! a rounding, subnormals.
//!
//! Such a result follows from the operands' kinds and signs, so it is worked out on the bits. The device's instruction
//! still serves every other operand.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, FloatPredicate, Function, IntPredicate, Op, Result, Type, Value};

use super::hide;
use crate::Target;
use crate::fast_math::is_fast;
use crate::float_bits::{FloatBits, any, bits_where};
use crate::regions::expand_chosen;

/// `None` if no op needs it, as on most drivers.
pub(crate) fn guard_specials(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let is_chosen = |op: &Op| {
        let (Some(&first), &[result]) = (op.operands.first(), &op.results[..]) else { return false };
        !is_fast(op) && needs_guard(target, op.kind, kernel.ty(first), kernel.ty(result))
    };
    expand_chosen(kernel, is_chosen, |b, op, operands, ty| {
        let result = b.single(op.kind, operands, op.attr.clone(), ty);
        b.annotate(op.notes.clone());
        Ok(match op.attr {
            Attr::Float(predicate) => comparison(b, predicate, operands, result),
            _ => guard(b, op.kind, operands, result, target),
        })
    })
}

/// Whether an op from a `from` to a `to` is wrong for some kind of operand.
fn needs_guard(target: &Target, kind: OpKind, from: Type, to: Type) -> bool {
    let Some(quirks) = target.operand_quirks(from) else { return false };
    match kind {
        AddF | SubF | MulF => quirks.special_sums,
        DivF => quirks.special_quotients,
        Sqrt => quirks.special_roots,
        Fma => quirks.special_fmas,
        Floor | Ceil | Trunc | RoundEven => quirks.special_roundings || quirks.subnormal_roundings,
        AbsF | NegF => quirks.special_signs,
        CmpF => quirks.special_comparisons,
        ExtF | TruncF if target.operand_quirks(to).is_some() => {
            target.quirks.special_conversions || (kind == TruncF && target.quirks.hide_conversions)
        }
        _ => false,
    }
}

/// `result`, which is the device's for an op that [needs a guard](needs_guard), put right.
fn guard(b: &mut Builder, kind: OpKind, operands: &[Value], result: Value, target: &Target) -> Value {
    let parts = Vec::from_iter(operands.iter().map(|&operand| FloatBits::of(b, operand)));
    let x = parts[0];
    let bits = match (kind, &parts[1..]) {
        (AbsF, _) => return b.convert(Bitcast, x.magnitude, x.ty),
        (NegF, _) => {
            let flipped = negated(b, x);
            return b.convert(Bitcast, flipped.bits, x.ty);
        }
        (Floor | Ceil | Trunc | RoundEven, _) => return rounding(b, kind, x, result, target),
        (ExtF | TruncF, _) => return conversion(b, kind, x, result, target),
        (Sqrt, _) => return root(b, x, result),
        (Fma, &[y, addend]) => {
            let is_finite = addend.is_finite(b);
            let finite_product = b.select(is_finite, result, operands[2]);
            let product = product(b, x, y);
            let product = FloatBits::from_bits(b, product, x.ty);
            let bits = sum(b, product, addend);
            let has_special_factor = any(b, &operands[..2], FloatBits::is_special);
            return bits_where(b, has_special_factor, bits, finite_product);
        }
        (AddF, &[y]) => sum(b, x, y),
        (SubF, &[y]) => {
            let flipped = negated(b, y);
            sum(b, x, flipped)
        }
        (MulF, &[y]) => product(b, x, y),
        (DivF, &[y]) => {
            let inverse = reciprocal(b, y);
            product(b, x, inverse)
        }
        _ => unreachable!("no other op needs a guard"),
    };
    let has_special = any(b, operands, FloatBits::is_special);
    bits_where(b, has_special, bits, result)
}

fn negated(b: &mut Builder, x: FloatBits) -> FloatBits {
    FloatBits { bits: b.with_constant(XorI, x.bits, x.ty.sign_bit()), ..x }
}

/// The bits of x + y, where one is special. That is the larger, unless they cancel.
fn sum(b: &mut Builder, x: FloatBits, y: FloatBits) -> Value {
    let is_x_larger = b.cmpi(IntPredicate::Ugt, x.magnitude, y.magnitude);
    let larger = b.select(is_x_larger, x.bits, y.bits);

    let difference = b.apply(XorI, &[x.bits, y.bits]);
    let cancels = b.cmpi_constant(IntPredicate::Eq, difference, x.ty.sign_bit());
    let is_finite = x.is_finite(b);
    let [zero, nan] = [0.0, f64::NAN].map(|number| x.constant(b, number));
    let cancelled = b.select(is_finite, zero, nan);
    b.select(cancels, cancelled, larger)
}

/// The bits of x·y, where one is special.
fn product(b: &mut Builder, x: FloatBits, y: FloatBits) -> Value {
    let [larger, smaller] = [MaxUI, MinUI].map(|kind| {
        let magnitude = b.apply(kind, &[x.magnitude, y.magnitude]);
        FloatBits { bits: magnitude, magnitude, ..x }
    });
    let [zero, nan] = [0.0, f64::NAN].map(|number| x.constant(b, number));
    // LLVM would turn a plain test for zero into a comparison of floats, which may take a subnormal for zero.
    let hidden = hide(b, smaller.magnitude);
    let has_zero = b.cmpi_constant(IntPredicate::Eq, hidden, 0);
    let unless_finite = b.select(has_zero, nan, larger.magnitude);
    let is_finite = larger.is_finite(b);
    let magnitude = b.select(is_finite, zero, unless_finite);

    let signs = b.apply(XorI, &[x.bits, y.bits]);
    let sign = b.with_constant(AndI, signs, x.ty.sign_bit());
    b.apply(OrI, &[sign, magnitude])
}

/// A number of the kind and sign of 1/x.
fn reciprocal(b: &mut Builder, x: FloatBits) -> FloatBits {
    // This swaps zero and infinity, and keeps every other number between them.
    let infinity = x.constant(b, f64::INFINITY);
    let mirrored = b.apply(SubI, &[infinity, x.magnitude]);
    let is_nan = x.is_nan(b);
    let magnitude = b.select(is_nan, x.magnitude, mirrored);
    let sign = x.sign(b);
    FloatBits { bits: b.apply(OrI, &[sign, magnitude]), magnitude, ..x }
}

fn root(b: &mut Builder, x: FloatBits, result: Value) -> Value {
    let is_negative = x.is_negative(b);
    let nan = x.constant(b, f64::NAN);
    let bits = b.select(is_negative, nan, x.bits);
    let is_special = x.is_special(b);
    bits_where(b, is_special, bits, result)
}

fn rounding(b: &mut Builder, kind: OpKind, x: FloatBits, mut result: Value, target: &Target) -> Value {
    let quirks = target.operand_quirks(x.ty).expect("it needs a guard");
    if quirks.special_roundings {
        let is_special = x.is_special(b);
        result = bits_where(b, is_special, x.bits, result);
    }
    if quirks.subnormal_roundings {
        let if_negative = x.constant(b, if kind == Floor { -1.0 } else { -0.0 });
        let if_positive = x.constant(b, if kind == Ceil { 1.0 } else { 0.0 });
        let is_negative = x.is_negative(b);
        let bits = b.select(is_negative, if_negative, if_positive);
        let is_subnormal = x.is_subnormal(b);
        result = bits_where(b, is_subnormal, bits, result);
    }
    result
}

/// A conversion between f32 and f64.
fn conversion(b: &mut Builder, kind: OpKind, x: FloatBits, mut result: Value, target: &Target) -> Value {
    if target.quirks.special_conversions {
        let converted = FloatBits::of(b, result);
        let [zero, infinity, nan] = [0.0, f64::INFINITY, f64::NAN].map(|number| converted.constant(b, number));
        let is_nan = x.is_nan(b);
        let is_finite = x.is_finite(b);
        let unless_finite = b.select(is_nan, nan, infinity);
        let magnitude = b.select(is_finite, zero, unless_finite);
        let has_sign = b.cmpi_constant(IntPredicate::Slt, x.bits, 0);
        let negative = b.with_constant(OrI, magnitude, converted.ty.sign_bit());
        let bits = b.select(has_sign, negative, magnitude);
        let is_special = x.is_special(b);
        result = bits_where(b, is_special, bits, result);
    }
    if kind == TruncF && target.quirks.hide_conversions { hide(b, result) } else { result }
}

/// A driver that takes every number for ordered is wrong only where there is a NaN.
fn comparison(b: &mut Builder, predicate: FloatPredicate, operands: &[Value], result: Value) -> Value {
    let has_nan = any(b, operands, FloatBits::is_nan);
    let if_unordered = b.constant(Type::I1, predicate.holds(None).into());
    b.select(has_nan, if_unordered, result)
}
