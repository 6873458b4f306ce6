//! Selects and conversions that equal something simpler.

use super::narrowing::is_widened;
use super::{Aim, Expression, Simplifier};
use crate::OpKind::*;
use crate::{Attr, Builder, Flags, Form, IntPredicate, Type, Value};

impl Simplifier<'_> {
    pub(super) fn selection(&mut self, b: &mut Builder, condition: Value, x: Value, y: Value) -> Option<Value> {
        let ty = b.ty(x);
        if let Some(holds) = b.constant_bits(condition).or((x == y).then_some(1)) {
            return Some(if holds == 1 { x } else { y });
        }
        if let Some(&[inverse, all]) = b.operands_of(condition, XorI)
            && b.constant_bits(all) == Some(1)
        {
            return Some(self.apply(b, Select, &[inverse, y, x], ty));
        }
        let on_it = |value, side: usize| {
            b.operands_of(value, Select).filter(|inner| inner[0] == condition).map(|inner| inner[side])
        };
        if let (then, otherwise @ Some(_)) | (then @ Some(_), otherwise) = (on_it(x, 1), on_it(y, 2)) {
            return Some(self.apply(b, Select, &[condition, then.unwrap_or(x), otherwise.unwrap_or(y)], ty));
        }
        if let Some(test) =
            b.definition(condition).filter(|test| test.operands[..] == [x, y] || test.operands[..] == [y, x])
            && let Attr::Int(predicate @ (IntPredicate::Eq | IntPredicate::Ne)) = test.attr
        {
            return Some(if predicate == IntPredicate::Eq { y } else { x });
        }
        // In MLIR a select stops the poison of the side that it does not pick, and `and` and `or` do not.
        let for_device = self.aim == Aim::Device;
        match (b.constant_bits(x), b.constant_bits(y)) {
            _ if ty != b.ty(condition) => None,
            (Some(1), Some(0)) => Some(condition),
            (Some(0), Some(1)) => Some(self.with_constant(b, XorI, condition, 1)),
            (Some(1), _) if for_device => Some(self.apply(b, OrI, &[condition, y], ty)),
            (_, Some(0)) if for_device => Some(self.apply(b, AndI, &[condition, x], ty)),
            _ => None,
        }
    }

    pub(super) fn conversion(&mut self, b: &mut Builder, e: Expression<'_>, x: Value) -> Option<Value> {
        let kind = e.kind;
        let to = e.ty;
        let for_device = self.aim == Aim::Device;
        if b.ty(x) == to {
            return Some(x);
        }
        if for_device && matches!(kind, UIToFP | ExtSI) && self.ranges.of(b, x).is_non_negative() {
            // The signed conversion to a float is the one that every device has an instruction for.
            match kind {
                ExtSI => return Some(self.apply(b, ExtUI, &[x], to)),
                _ if !is_widened(b, x) => return Some(self.apply(b, SIToFP, &[x], to)),
                _ => {}
            }
        }
        let inner = b.definition(x).filter(|inner| matches!(inner.kind.form(), Form::Convert(_)))?;
        let (contracts, inner, source) =
            ((inner.notes.flags & e.notes.flags).has(Flags::CONTRACT), inner.kind, inner.operands[0]);
        let from = b.ty(source);
        let between = b.ty(x);
        let direct = match (kind, inner) {
            (Bitcast, Bitcast) | (TruncI, ExtUI | ExtSI) if from == to => return Some(source),
            // An 8-bit float need not fit the next wider one.
            (TruncF, ExtF) if from == to && (from.bits() > 8 || between.bits() >= 32) => return Some(source),
            (ExtF, TruncF) if from == to && contracts => return Some(source),
            (IndexCast | IndexCastUI, IndexCast | IndexCastUI) if from == to => {
                let fits = match from.is_index() {
                    true => between.bits() >= 64 || self.ranges.usable(b, source).maximum() <= between.mask() >> 1,
                    false => from.bits() <= 32,
                };
                return fits.then_some(source);
            }
            (TruncI, ExtUI | ExtSI) if from.bits() < to.bits() => inner,
            (TruncI, ExtUI | ExtSI | TruncI) => TruncI,
            (Bitcast, Bitcast) | (ExtSI, ExtSI) | (ExtSI | ExtUI, ExtUI) => inner,
            (SIToFP, ExtUI) if for_device && from == Type::I32 => UIToFP,
            (SIToFP, ExtSI) if for_device && from == Type::I32 => SIToFP,
            _ => return None,
        };
        Some(self.apply(b, direct, &[source], to))
    }
}
