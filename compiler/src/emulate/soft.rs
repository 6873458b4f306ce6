//! Does f64 arithmetic in integers, and the conversions and divisions of `i64` that words cannot do op for op.
//!
//! It takes a legalised kernel. Values keep the type f64 between a bitcast and the next, which simplifying removes.

use std::cmp::Ordering;

use vulp_ir::OpKind::*;
use vulp_ir::Type::{F32, F64, I64};
use vulp_ir::{Attr, Builder, FloatPredicate, Function, IntPredicate, Op, Result, Type, Value, expand};

use crate::link::call_routine;
use crate::{Context, Routine};

const SIGN: u64 = 1 << 63;

pub(crate) fn soften(function: &Function, context: Context<'_>) -> Result<Function> {
    let features = context.target.features;
    let is_missing = |ty| (ty == F64 && !features.float64) || (ty == I64 && !features.int64);
    expand(function, |b, op, operands, to| {
        let is_arithmetic = matches!(op.kind, AddF | SubF | MulF | DivF | Sqrt | Floor | NegF | AbsF | CmpF);
        let converts = matches!(op.kind, ExtF | TruncF | SIToFP | UIToFP | FPToSI | FPToUI);
        let divides = matches!(op.kind, DivUI | DivSI | RemUI);
        if !(is_arithmetic || converts || divides) || !(is_missing(b.ty(operands[0])) || is_missing(to)) {
            return Ok(None);
        }
        let bits = on_bits(b, op, operands, to, context)?;
        Ok(Some(b.convert(Bitcast, bits, to)))
    })
}

/// Computes the bits of the result of `op`, which is a `to`, from those of its operands.
fn on_bits(b: &mut Builder, op: &Op, operands: &[Value], to: Type, context: Context<'_>) -> Result<Value> {
    let call = |b: &mut Builder, kind, operands: &[Value]| {
        let ty = match kind {
            DivUI => I64,
            UIToFP => to,
            _ => F64,
        };
        call_routine(b, Routine::Soft(kind), operands, ty, context)
    };
    let from = b.ty(operands[0]);
    let bits = Vec::from_iter(operands.iter().map(|&x| if b.ty(x).is_float() { b.bits_of(x) } else { x }));

    Ok(match (op.kind, &bits[..], &op.attr) {
        (NegF, &[x], _) => b.with_constant(XorI, x, SIGN),
        (AbsF, &[x], _) => b.with_constant(AndI, x, !SIGN),
        (CmpF, &[x, y], &Attr::Float(predicate)) => compare(b, predicate, [x, y]),
        (SubF, &[x, y], _) => {
            let negated = b.with_constant(XorI, y, SIGN);
            call(b, AddF, &[x, negated])?
        }
        (UIToFP, &[n], _) => {
            let wide = b.resize(n, I64, false);
            call(b, UIToFP, &[wide])?
        }
        (SIToFP, &[n], _) => {
            let magnitude = b.apply(AbsI, &[n]);
            let wide = b.resize(magnitude, I64, false);
            let positive = call(b, UIToFP, &[wide])?;
            let is_negative = b.cmpi_constant(IntPredicate::Slt, n, 0);
            let negative = b.with_constant(OrI, positive, to.sign_bit());
            b.select(is_negative, negative, positive)
        }
        (FPToSI | FPToUI, &[x], _) => {
            let x = if from == F32 { call(b, ExtF, &[x])? } else { x };
            let magnitude = call(b, FPToUI, &[x])?;
            let whole = negated_if(b, x, magnitude);
            b.resize(whole, to, false)
        }
        (DivSI, &[x, y], _) => {
            let magnitudes = [x, y].map(|n| b.apply(AbsI, &[n]));
            let signs = b.apply(XorI, &[x, y]);
            let quotient = call(b, DivUI, &magnitudes)?;
            negated_if(b, signs, quotient)
        }
        (RemUI, &[x, y], _) => {
            let quotient = call(b, DivUI, &[x, y])?;
            let product = b.apply(MulI, &[quotient, y]);
            b.apply(SubI, &[x, product])
        }
        (kind, ..) => call(b, kind, &bits)?,
    })
}

/// `magnitude`, negated if the top bit of `sign` is set.
fn negated_if(b: &mut Builder, sign: Value, magnitude: Value) -> Value {
    let is_negative = b.cmpi_constant(IntPredicate::Slt, sign, 0);
    let zero = b.constant(I64, 0);
    let negated = b.apply(SubI, &[zero, magnitude]);
    b.select(is_negative, negated, magnitude)
}

/// Compares two f64s by their bits. With a sign and a magnitude turned into two's complement, floats are in the order
/// of integers.
fn compare(b: &mut Builder, predicate: FloatPredicate, bits: [Value; 2]) -> Value {
    let magnitudes = bits.map(|x| b.with_constant(AndI, x, !SIGN));
    let [x, y] = [0, 1].map(|k| negated_if(b, bits[k], magnitudes[k]));
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let ordered = match orders.map(|order| predicate.holds(Some(order))) {
        [true, false, false] => b.cmpi(IntPredicate::Slt, x, y),
        [true, true, false] => b.cmpi(IntPredicate::Sle, x, y),
        [false, true, false] => b.cmpi(IntPredicate::Eq, x, y),
        [false, true, true] => b.cmpi(IntPredicate::Sge, x, y),
        [false, false, true] => b.cmpi(IntPredicate::Sgt, x, y),
        [true, false, true] => b.cmpi(IntPredicate::Ne, x, y),
        [always, ..] => b.constant(Type::I1, always.into()),
    };

    let nans = magnitudes.map(|magnitude| b.cmpi_constant(IntPredicate::Ugt, magnitude, f64::INFINITY.to_bits()));
    let has_nan = b.apply(OrI, &nans);
    let unordered = b.constant(Type::I1, predicate.holds(None).into());
    b.select(has_nan, unordered, ordered)
}
