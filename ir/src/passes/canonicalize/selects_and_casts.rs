//! Selects and conversions that equal something simpler.

use super::narrowing::is_widened;
use super::{Aim, Expression, Simplifier};
use crate::IntPredicate::{Eq, Ne};
use crate::OpKind::*;
use crate::{Builder, Flags, Form, Type, Value};

impl Simplifier<'_> {
    /// Simplifies `condition ? x : y`.
    pub(super) fn selection(&mut self, b: &mut Builder, condition: Value, x: Value, y: Value) -> Option<Value> {
        let ty = b.ty(x);
        match b.constant_bits(condition) {
            Some(1) => return Some(x),
            Some(_) => return Some(y),
            None if x == y => return Some(x),
            None => {}
        }

        // `!c ? x : y` is `c ? y : x`.
        if let Some(&[inverse, all]) = b.operands_of(condition, XorI)
            && b.constant_bits(all) == Some(1)
        {
            return Some(self.apply(b, Select, &[inverse, y, x], ty));
        }

        // A select on the same condition, inside either side, is decided.
        let decided = |value, side: usize| match b.operands_of(value, Select) {
            Some(inner) if inner[0] == condition => inner[side],
            _ => value,
        };
        let then = decided(x, 1);
        let otherwise = decided(y, 2);
        if then != x || otherwise != y {
            return Some(self.apply(b, Select, &[condition, then, otherwise], ty));
        }

        // `x` comes from a branch on the same condition, whose other arm gives `y` already.
        if self.aim == Aim::Device
            && let Some(branch) = b.definition(x).filter(|op| op.kind == If && op.operands[0] == condition)
            && let Some(index) = branch.results.iter().position(|&result| result == x)
            && let otherwise = branch.regions[1].yields[index]
            && (otherwise == y || b.constant_bits(y).is_some_and(|bits| b.constant_bits(otherwise) == Some(bits)))
        {
            return Some(x);
        }

        // `x == y ? x : y` is `y`, and with `!=` it is `x`.
        if let Some((predicate @ (Eq | Ne), left, right)) = b.comparison(condition)
            && ([left, right] == [x, y] || [left, right] == [y, x])
        {
            return Some(if predicate == Eq { y } else { x });
        }

        match (b.constant_bits(x), b.constant_bits(y)) {
            _ if ty != b.ty(condition) => None,
            (Some(1), Some(0)) => Some(condition),
            (Some(0), Some(1)) => Some(self.with_constant(b, XorI, condition, 1)),
            // In MLIR a select stops the poison of the side that it does not pick, and `and` and `or` do not.
            _ if self.aim != Aim::Device => None,
            (Some(1), _) => Some(self.apply(b, OrI, &[condition, y], ty)),
            (_, Some(0)) => Some(self.apply(b, AndI, &[condition, x], ty)),
            _ => None,
        }
    }

    /// Simplifies `e`, which converts `x`.
    pub(super) fn conversion(&mut self, b: &mut Builder, e: Expression<'_>, x: Value) -> Option<Value> {
        let to = e.ty;
        let between = b.ty(x);
        let for_device = self.aim == Aim::Device;
        let is_non_negative = || for_device && self.ranges.of(b, x).is_non_negative();
        match e.kind {
            _ if between == to => return Some(x),
            ExtSI if is_non_negative() => return Some(self.apply(b, ExtUI, &[x], to)),
            // The signed conversion to a float is the one that every device has an instruction for.
            UIToFP if is_non_negative() && !is_widened(b, x) => return Some(self.apply(b, SIToFP, &[x], to)),
            _ => {}
        }

        // A position that an enclosing branch has decided, as that of a reference in a `Some`.
        if for_device
            && e.kind == IndexCastUI
            && let Some(&[condition, then, otherwise]) = b.operands_of(x, Select)
            && b.ty(condition) == Type::I1
            && let Some(holds) = self.ranges.of(b, condition).constant(Type::I1)
        {
            return Some(self.apply(b, IndexCastUI, &[if holds == 1 { then } else { otherwise }], to));
        }

        // Two conversions in a row, as one or none: `source` goes from `from`, through `between`, to `to`.
        let inner = b.definition(x).filter(|inner| matches!(inner.kind.form(), Form::Convert(_)))?;
        let source = inner.operands[0];
        let from = b.ty(source);
        let direct = match (e.kind, inner.kind) {
            (Bitcast, Bitcast) | (TruncI, ExtUI | ExtSI) if from == to => return Some(source),
            // An 8-bit float need not fit the next wider one.
            (TruncF, ExtF) if from == to && (from.bits() > 8 || between.bits() >= 32) => return Some(source),
            (ExtF, TruncF) if from == to && (inner.notes.flags & e.notes.flags).has(Flags::CONTRACT) => {
                return Some(source);
            }
            (IndexCast | IndexCastUI, IndexCast | IndexCastUI) if from == to => {
                let fits = if from.is_index() {
                    between.bits() >= 64 || self.ranges.usable(b, source).maximum() <= between.mask() >> 1
                } else {
                    from.bits() <= 32
                };
                return fits.then_some(source);
            }
            (TruncI, ExtUI | ExtSI) if from.bits() < to.bits() => inner.kind,
            (TruncI, ExtUI | ExtSI | TruncI) => TruncI,
            (Bitcast, Bitcast) | (ExtSI, ExtSI) | (ExtSI | ExtUI, ExtUI) => inner.kind,
            (SIToFP, ExtUI) if for_device && from == Type::I32 => UIToFP,
            (SIToFP, ExtSI) if for_device && from == Type::I32 => SIToFP,
            _ => return None,
        };
        Some(self.apply(b, direct, &[source], to))
    }
}
