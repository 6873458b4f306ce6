//! Float ops that equal something simpler.

use super::{Expression, Simplifier};
use crate::OpKind::*;
use crate::{Builder, Flags, FloatPredicate, Function, Type, Value};

fn is_nan(f: &Function, value: Value) -> bool {
    f.constant_bits(value).is_some_and(|bits| f.ty(value).float(bits).is_nan())
}

impl Simplifier<'_> {
    pub(super) fn float(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        let x = e.operands[0];
        let y = e.operands[e.operands.len() - 1];
        let is = |number| b.is_float_constant(y, number);
        let flags = e.notes.flags;
        let negated = |value| b.operands_of(value, NegF).map(|inner| inner[0]);
        // An 8-bit float may have no negative values.
        if b.ty(x).format().is_some_and(|format| format.sign_bit() == 0) {
            return None;
        }
        match e.kind {
            MulF | DivF if is(1.0) => Some(x),
            // Not +0, which would turn −0 into +0.
            AddF if is(-0.0) => Some(x),
            SubF if is(0.0) => Some(x),
            AddF | SubF if flags.has(Flags::NSZ) && (is(0.0) || is(-0.0)) => Some(x),
            MulF if flags.has(Flags::NNAN | Flags::NSZ) && (is(0.0) || is(-0.0)) => Some(y),
            MinimumF | MaximumF | MinNumF | MaxNumF if x == y => Some(x),
            MinimumF if is(f64::INFINITY) => Some(x),
            MaximumF if is(f64::NEG_INFINITY) => Some(x),
            MinNumF | MaxNumF if is_nan(b, y) => Some(x),
            NegF => negated(x),
            AbsF => b.operands_of(x, AbsF).map(|_| x),
            MulF | DivF => {
                let operands = &[negated(x)?, negated(y)?];
                Some(self.emit(b, Expression { operands, ..e }))
            }
            _ => None,
        }
    }
}

pub(super) fn comparison(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x).like(Type::I1);
    (is_nan(b, x) || is_nan(b, y)).then(|| b.constant(ty, predicate.holds(None).into()))
}
