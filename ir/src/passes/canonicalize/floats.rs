//! Float ops that equal something simpler.

use super::{Expression, Simplifier};
use crate::OpKind::*;
use crate::{Builder, Flags, FloatPredicate, Function, Type, Value};

/// The value of a constant whose elements are all alike.
fn constant(f: &Function, value: Value) -> Option<f64> {
    Some(f.ty(value).float(f.constant_bits(value)?))
}

fn is_nan(f: &Function, value: Value) -> bool {
    constant(f, value).is_some_and(f64::is_nan)
}

impl Simplifier<'_> {
    /// Simplifies an exact op on floats. `x` is its first operand and `y` its last, so they are one for a unary op.
    pub(super) fn float(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        let x = e.operands[0];
        let y = e.operands[e.operands.len() - 1];
        // Bits are compared, so that the zeros differ.
        let is = |number: f64| constant(b, y).map(f64::to_bits) == Some(number.to_bits());
        let flags = e.notes.flags;
        let negated = |value| b.operand_of(value, NegF);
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
            AbsF if b.operands_of(x, AbsF).is_some() => Some(x),
            MulF | DivF => {
                let operands = &[negated(x)?, negated(y)?];
                Some(self.emit(b, Expression { operands, ..e }))
            }
            _ => None,
        }
    }
}

/// A comparison with NaN is a constant.
pub(super) fn comparison(b: &mut Builder, predicate: FloatPredicate, x: Value, y: Value) -> Option<Value> {
    if !is_nan(b, x) && !is_nan(b, y) {
        return None;
    }
    Some(b.constant(b.ty(x).like(Type::I1), predicate.holds(None).into()))
}
