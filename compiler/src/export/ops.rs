//! Rewrites the ops that naga refuses, or whose meaning would be lost in the three languages.

use std::cmp::Ordering;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Error, FloatPredicate, Form, Function, Result, Type, Value, expand, update_by_swapping};

use crate::Target;
use crate::fast_math::is_fast;

/// Refuses the ops that cannot be exported, and rewrites the atomics that would change their meaning.
pub(super) fn before_lowering(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| match (op.kind, &op.attr) {
        (kind, _) if kind.form() == Form::Subgroup => {
            Err(Error::unsupported(&op.span, "subgroup operations cannot be exported"))
        }
        (AtomicRmw | CompareExchange, _) if ty.bits() == 64 => {
            Err(Error::unsupported(&op.span, "64-bit atomics cannot be exported"))
        }
        // In these languages an atomic is signed only if its memory is, and all of vulp's is unsigned.
        (AtomicRmw, &Attr::Combine(Some(kind @ (MinSI | MaxSI)))) => {
            update_by_swapping(b, operands[1], operands[2], |b, old| b.apply(kind, &[old, operands[0]])).map(Some)
        }
        _ => Ok(None),
    })
}

/// Rewrites the constants, comparisons and arithmetic of a lowered kernel, whose math library is inlined by now.
pub(super) fn after_lowering(kernel: &Function, target: &Target) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        let is_float = ty == Type::F32 || (ty == Type::F64 && target.features.float64);
        Ok(match (op.kind, &op.attr) {
            (_, &Attr::Bits(bits)) if is_float && !is_literal(ty, bits) => {
                let bits = b.constant(ty.as_int(), bits);
                Some(hidden(b, bits, ty))
            }
            (CmpF, &Attr::Float(predicate)) => Some(compare(b, predicate, operands[0], operands[1])),
            (MulHigh, _) => Some(high_product(b, operands[0], operands[1])),
            // No language has `NoContraction`, and the math library counts on each rounding.
            (kind, _) if rounds(kind) && !target.options.device_math && !is_fast(op) => {
                let result = b.single(op.kind, operands, op.attr.clone(), ty);
                let bits = b.bits_of(result);
                Some(hidden(b, bits, ty))
            }
            _ => None,
        })
    })
}

/// Whether an op of a lowered kernel is float arithmetic that may round.
fn rounds(kind: OpKind) -> bool {
    matches!(kind, AddF | SubF | MulF | DivF | Fma | Sqrt | ExtF | TruncF) || kind.is_estimate()
}

/// Whether a float can be written as a literal. Infinities and NaN cannot, and −0 or a subnormal may be read as 0.
fn is_literal(ty: Type, bits: u64) -> bool {
    bits == 0 || (ty.smallest_normal()..f64::INFINITY).contains(&ty.float(bits).abs())
}

/// The float with these bits, of which the next compiler can know nothing.
fn hidden(b: &mut Builder, bits: Value, ty: Type) -> Value {
    let zero = b.single(OpaqueZero, &[], Attr::None, ty.as_int());
    let bits = b.apply(OrI, &[bits, zero]);
    b.convert(Bitcast, bits, ty)
}

/// A comparison made of ordered ones, since naga reads ordered and unordered comparisons alike.
/// The languages' `==`, `<`, `<=`, `>` and `>=` are ordered.
fn compare(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Value {
    let is_negated = predicate.holds(None);
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let tests: &[_] = match orders.map(|order| predicate.holds(Some(order)) != is_negated) {
        [false, false, false] => &[],
        [true, false, false] => &[FloatPredicate::OLT],
        [false, true, false] => &[FloatPredicate::OEQ],
        [false, false, true] => &[FloatPredicate::OGT],
        [true, true, false] => &[FloatPredicate::OLE],
        [false, true, true] => &[FloatPredicate::OGE],
        [true, false, true] => &[FloatPredicate::OLT, FloatPredicate::OGT],
        [true, true, true] => &[FloatPredicate::OLE, FloatPredicate::OGT],
    };
    let tests = Vec::from_iter(tests.iter().map(|&test| b.cmpf(test, x, y)));
    let any = match tests[..] {
        [] => b.constant(Type::I1, 0),
        [only] => only,
        _ => b.apply(OrI, &tests),
    };
    if is_negated { b.not(any) } else { any }
}

/// The high word of a product of words, from their halves.
fn high_product(b: &mut Builder, x: Value, y: Value) -> Value {
    let halves = |b: &mut Builder, word| [b.with_constant(AndI, word, 0xffff), b.with_constant(ShrUI, word, 16)];
    let multiply_add = |b: &mut Builder, x, y, addend| {
        let product = b.apply(MulI, &[x, y]);
        b.apply(AddI, &[product, addend])
    };
    let [x_low, x_high] = halves(b, x);
    let [y_low, y_high] = halves(b, y);
    let lowest = b.apply(MulI, &[x_low, y_low]);
    let carry = b.with_constant(ShrUI, lowest, 16);
    let middle = multiply_add(b, x_high, y_low, carry);
    let [middle_low, middle_high] = halves(b, middle);
    let other = multiply_add(b, x_low, y_high, middle_low);
    let carry = b.with_constant(ShrUI, other, 16);
    let high = multiply_add(b, x_high, y_high, middle_high);
    b.apply(AddI, &[high, carry])
}
