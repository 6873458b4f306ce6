//! Ops that equal something simpler. A commutative op has its constant, if any, on the right.

use std::cmp::Ordering;

use super::Simplifier;
use super::narrowing::is_widened;
use super::ranges::smear;
use crate::ir::{Attr, Builder, Class, Form, IntPredicate, OpKind, Type, Value};

impl Simplifier {
    pub(super) fn identity(
        &mut self,
        b: &mut Builder,
        kind: OpKind,
        operands: &[Value],
        attr: &Attr,
        ty: Type,
    ) -> Option<Value> {
        match (kind.form(), operands, attr) {
            (Form::Uniform(_, Class::Float), ..) => self.float(b, kind, operands, ty),
            (Form::Uniform(..), &[x, y], _) => self.integer(b, kind, x, y, ty),
            (_, &[x, y], &Attr::Int(predicate)) => self.comparison(b, predicate, x, y),
            (Form::Select, &[condition, x, y], _) => self.selection(b, condition, x, y, ty),
            (Form::Convert(_), &[x], _) => self.conversion(b, kind, x, ty),
            _ => None,
        }
    }

    fn float(&mut self, b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Option<Value> {
        use OpKind::*;
        let x = operands[0];
        let constant = operands.get(1).and_then(|&y| b.constant_bits(y));
        let is = |value: f64| constant == Some(ty.float_bits(value));
        match kind {
            MulF | DivF if is(1.0) => Some(x),
            // Not +0, which would turn −0 into +0.
            AddF if is(-0.0) => Some(x),
            SubF if is(0.0) => Some(x),
            NegF => b.operands_of(x, NegF).map(|inner| inner[0]),
            AbsF => b.operands_of(x, AbsF).map(|_| x),
            _ => None,
        }
    }

    fn integer(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value, ty: Type) -> Option<Value> {
        use OpKind::*;
        let maximum = self.maximum(b, x);
        let unsigned = match kind {
            DivSI => Some(DivUI),
            RemSI => Some(RemUI),
            ShrSI => Some(ShrUI),
            _ => None,
        };
        if let Some(unsigned) = unsigned.filter(|_| self.is_non_negative(b, x) && self.is_non_negative(b, y)) {
            return Some(self.apply(b, unsigned, &[x, y], ty));
        }
        Some(match (kind, b.constant_bits(y)) {
            (AndI | OrI | MinSI | MaxSI | MinUI | MaxUI, _) if x == y => x,
            (SubI | XorI, _) if x == y => b.constant(ty, 0),
            (AddI | SubI | OrI | XorI | ShlI | ShrSI | ShrUI | MaxUI, Some(0)) | (MulI | DivSI, Some(1)) => x,
            (MulI | AndI, Some(0)) => y,
            (OrI, Some(bits)) if bits == ty.mask() => y,
            (AndI, Some(bits)) if smear(maximum) & !bits == 0 => x,
            (MinUI, Some(bits)) if maximum <= bits => x,
            (DivUI, Some(bits)) if bits.is_power_of_two() => self.with_constant(b, ShrUI, x, bits.ilog2().into()),
            (RemUI, Some(bits)) if bits.is_power_of_two() => self.with_constant(b, AndI, x, bits - 1),
            (XorI, Some(_)) => b.operands_of(x, XorI).filter(|inner| inner[1] == y)?[0],
            _ => return None,
        })
    }

    /// Also turns `>` and `>=` round, so that other rules meet only `<` and `<=`.
    fn comparison(&mut self, b: &mut Builder, predicate: IntPredicate, x: Value, y: Value) -> Option<Value> {
        use IntPredicate::*;
        let mut compare = |predicate, x, y| Some(self.emit(b, OpKind::CmpI, &[x, y], Attr::Int(predicate), Type::I1));
        match predicate {
            Sgt => return compare(Slt, y, x),
            Sge => return compare(Sle, y, x),
            Ugt => return compare(Ult, y, x),
            Uge => return compare(Ule, y, x),
            _ => {}
        }
        if predicate.is_signed() && self.is_non_negative(b, x) && self.is_non_negative(b, y) {
            let unsigned = Attr::Int(if predicate == Slt { Ult } else { Ule });
            return Some(self.emit(b, OpKind::CmpI, &[x, y], unsigned, Type::I1));
        }
        let minimum = |value| b.constant_bits(value).unwrap_or(0);
        let is_below = |x, y| self.maximum(b, x) < minimum(y) || self.loop_ends.get(&x) == Some(&y);
        let order = if x == y {
            Ordering::Equal
        } else if !predicate.is_signed() && is_below(x, y) {
            Ordering::Less
        } else if !predicate.is_signed() && is_below(y, x) {
            Ordering::Greater
        } else if predicate == Ule && self.maximum(b, x) <= minimum(y) {
            Ordering::Equal
        } else {
            return None;
        };
        Some(b.constant(Type::I1, predicate.holds(order).into()))
    }

    fn selection(&mut self, b: &mut Builder, condition: Value, x: Value, y: Value, ty: Type) -> Option<Value> {
        if let Some(holds) = b.constant_bits(condition) {
            return Some(if holds == 1 { x } else { y });
        }
        if let Some(&[inverse, all]) = b.operands_of(condition, OpKind::XorI)
            && b.constant_bits(all) == Some(1)
        {
            return Some(self.apply(b, OpKind::Select, &[inverse, y, x], ty));
        }
        match (ty, b.constant_bits(x), b.constant_bits(y)) {
            _ if x == y => Some(x),
            (Type::I1, Some(0), Some(1)) => Some(self.with_constant(b, OpKind::XorI, condition, 1)),
            (Type::I1, Some(1), _) => Some(self.apply(b, OpKind::OrI, &[condition, y], ty)),
            (Type::I1, _, Some(0)) => Some(self.apply(b, OpKind::AndI, &[condition, x], ty)),
            _ => None,
        }
    }

    fn conversion(&mut self, b: &mut Builder, kind: OpKind, x: Value, to: Type) -> Option<Value> {
        use OpKind::*;
        // The signed conversion is the one that every device has an instruction for.
        if kind == UIToFP && self.is_non_negative(b, x) && !is_widened(b, x) {
            return Some(self.apply(b, SIToFP, &[x], to));
        }
        if kind == ExtSI && self.is_non_negative(b, x) {
            return Some(self.apply(b, ExtUI, &[x], to));
        }
        let inner = b.definition(x).filter(|inner| matches!(inner.kind.form(), Form::Convert(_)))?;
        let (inner, source) = (inner.kind, inner.operands[0]);
        let from = b.ty(source);
        match (kind, inner) {
            (Bitcast, Bitcast) | (TruncI, ExtUI | ExtSI) | (TruncF, ExtF) if from == to => Some(source),
            (IndexCastUI, IndexCastUI) if from == to && from.bits() == 32 => Some(source),
            (TruncI, ExtUI | ExtSI) if from.bits() < to.bits() => Some(self.apply(b, inner, &[source], to)),
            (SIToFP, ExtUI) if from == Type::I32 => Some(self.apply(b, UIToFP, &[source], to)),
            (SIToFP, ExtSI) if from == Type::I32 => Some(self.apply(b, SIToFP, &[source], to)),
            _ => None,
        }
    }
}
