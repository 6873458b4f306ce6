//! Integer arithmetic and comparisons that equal something simpler. Those that equal a constant, such as `x * 0`, are
//! found by their ranges.

use super::{Aim, Expression, Simplifier};
use crate::IntPredicate::{self, *};
use crate::OpKind::{self, *};
use crate::{Attr, Builder, Function, Notes, Type, Value};

/// `constant + base`, or `constant - base`.
struct Offset {
    constant: u64,
    is_minus: bool,
    base: Value,
}

fn as_offset(f: &Function, kind: OpKind, x: Value, y: Value) -> Option<Offset> {
    match (kind, f.constant_bits(x), f.constant_bits(y)) {
        (AddI, _, Some(constant)) => Some(Offset { constant, is_minus: false, base: x }),
        (SubI, _, Some(constant)) => Some(Offset { constant: constant.wrapping_neg(), is_minus: false, base: x }),
        (SubI, Some(constant), _) => Some(Offset { constant, is_minus: true, base: y }),
        _ => None,
    }
}

/// The other operand of `value`, if it is a commutative `kind` of `operand`.
fn other_operand(f: &Function, value: Value, kind: OpKind, operand: Value) -> Option<Value> {
    match *f.operands_of(value, kind)? {
        [own, other] | [other, own] if own == operand => Some(other),
        _ => None,
    }
}

impl Simplifier<'_> {
    pub(super) fn integer(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        match (kind, b.constant_bits(y)) {
            (AndI | OrI | MinSI | MaxSI | MinUI | MaxUI, _) if x == y => Some(x),
            (SubI | XorI | RemSI | RemUI, _) if x == y => Some(b.constant(b.ty(x), 0)),
            (AddI | SubI | OrI | XorI | ShlI | ShrSI | ShrUI, Some(0)) => Some(x),
            // 1 is −1 in an `i1`, and −1 / −1 overflows; but vulp divides by 1 then too.
            (MulI | DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI, Some(1)) => Some(x),
            _ => self
                .by_range(b, kind, x, y)
                .or_else(|| self.cancelled(b, kind, x, y))
                .or_else(|| self.regrouped(b, kind, x, y)),
        }
    }

    /// An op that its operands' ranges show to change nothing, or for a device, to equal a cheaper op.
    fn by_range(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        // No rule below is for these, and they are too common to look up ranges for.
        if matches!(kind, AddI | SubI | MulI | OrI | XorI | ShlI | ShrUI) {
            return None;
        }
        let left = self.ranges.usable(b, x);
        let right = self.ranges.usable(b, y);
        let are_non_negative = left.is_non_negative() && right.is_non_negative();
        let winner = |predicate| {
            if left.always(predicate, right) { Some(x) } else { right.always(predicate, left).then_some(y) }
        };
        match (kind, b.constant_bits(y)) {
            (MinSI, _) => winner(Sle),
            (MaxSI, _) => winner(Sge),
            (MinUI, _) => winner(Ule),
            (MaxUI, _) => winner(Uge),
            (RemUI | RemSI, _) if left.always(Ult, right) && (kind == RemUI || are_non_negative) => Some(x),
            (AndI, Some(mask)) if left.possible_bits() & !mask == 0 => Some(x),

            _ if self.aim != Aim::Device => None,
            (DivSI | FloorDivSI, _) if are_non_negative => Some(self.apply(b, DivUI, &[x, y], b.ty(x))),
            (CeilDivSI, _) if are_non_negative => Some(self.apply(b, CeilDivUI, &[x, y], b.ty(x))),
            (RemSI, _) if are_non_negative => Some(self.apply(b, RemUI, &[x, y], b.ty(x))),
            (ShrSI, _) if left.is_non_negative() => Some(self.apply(b, ShrUI, &[x, y], b.ty(x))),
            (DivUI, Some(bits)) if bits.is_power_of_two() => Some(self.with_constant(b, ShrUI, x, bits.ilog2().into())),
            (RemUI, Some(bits)) if bits.is_power_of_two() => Some(self.with_constant(b, AndI, x, bits - 1)),
            _ => None,
        }
    }

    /// An op that undoes or repeats the one that gave its operand.
    fn cancelled(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        let other = |value, kind, operand| other_operand(b, value, kind, operand);
        match (kind, b.operands_of(x, SubI), b.operands_of(y, SubI)) {
            // `(a - y) + y` and `x + (a - x)`.
            (AddI, Some(&[a, taken]), _) if taken == y => Some(a),
            (AddI, _, Some(&[a, taken])) if taken == x => Some(a),
            // `(a + y) - y` and `x - (x - a)`.
            (SubI, ..) if other(x, AddI, y).is_some() => other(x, AddI, y),
            (SubI, _, Some(&[from, a])) if from == x => Some(a),
            // `(a & y) & y` and `x & (a & x)`.
            (AndI | OrI, ..) if other(x, kind, y).is_some() => Some(x),
            (AndI | OrI, ..) if other(y, kind, x).is_some() => Some(y),
            // `(a ^ y) ^ y` and `x ^ (a ^ x)`.
            (XorI, ..) => other(x, XorI, y).or(other(y, XorI, x)).or_else(|| self.negated_comparison(b, x, y)),
            _ => None,
        }
    }

    /// `x ^ y` as the opposite comparison, if `x` is a comparison and `y` is true. That is MLIR's canonical form.
    fn negated_comparison(&mut self, b: &mut Builder, x: Value, y: Value) -> Option<Value> {
        if self.aim == Aim::Device || b.constant_bits(y) != Some(1) {
            return None;
        }
        let (predicate, left, right) = b.comparison(x)?;
        Some(self.compare(b, predicate.negated(), left, right))
    }

    /// Two ops in a row with a constant each, as one.
    fn regrouped(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        let ty = b.ty(x);
        if let Some(outer) = as_offset(b, kind, x, y) {
            let op = b.definition(outer.base).filter(|op| matches!(op.kind, AddI | SubI))?;
            let inner = as_offset(b, op.kind, op.operands[0], op.operands[1])?;
            let added = if outer.is_minus { inner.constant.wrapping_neg() } else { inner.constant };
            let constant = b.constant(ty, outer.constant.wrapping_add(added));
            if outer.is_minus == inner.is_minus {
                return Some(self.apply(b, AddI, &[inner.base, constant], ty));
            }
            return Some(self.apply(b, SubI, &[constant, inner.base], ty));
        }

        if !kind.is_commutative() {
            return None;
        }
        let &[base, first] = b.operands_of(x, kind)? else { return None };
        let both = Expression { kind, operands: &[first, y], attr: &Attr::None, notes: &Notes::default(), ty };
        let constant = self.folder.fold(b, both)?;
        Some(self.apply(b, kind, &[base, constant], ty))
    }

    pub(super) fn comparison(&mut self, b: &mut Builder, predicate: IntPredicate, x: Value, y: Value) -> Option<Value> {
        let is_equality = matches!(predicate, Eq | Ne);
        // For a device, other rules meet only `<` and `<=`. MLIR has the constant on the right.
        let swaps = match self.aim {
            Aim::Device if !is_equality => matches!(predicate, Sgt | Sge | Ugt | Uge),
            _ => b.constant_bits(x).is_some() && b.constant_bits(y).is_none() && !b.in_index_dialect,
        };
        let is_non_negative = |value| self.ranges.of(b, value).is_non_negative();
        match predicate {
            _ if swaps => Some(self.compare(b, predicate.swapped(), y, x)),
            Eq | Ne => self.equality(b, predicate, x, y),
            Slt | Sle if self.aim == Aim::Device && is_non_negative(x) && is_non_negative(y) => {
                Some(self.compare(b, if predicate == Slt { Ult } else { Ule }, x, y))
            }
            _ => None,
        }
    }

    /// `predicate` is `==` or `!=`.
    fn equality(&mut self, b: &mut Builder, predicate: IntPredicate, x: Value, y: Value) -> Option<Value> {
        let constant = b.constant_bits(y);
        // `x == true` and `x != false`.
        if b.ty(x).lane() == Type::I1 && constant == Some((predicate == Eq).into()) {
            return Some(x);
        }

        // `(c ? 1 : 0) == 1` and its like, by which an enum's variant is tested.
        if self.aim == Aim::Device
            && let Some(&[condition, then, otherwise]) = b.operands_of(x, Select)
            && let [Some(constant), Some(then), Some(otherwise)] = [y, then, otherwise].map(|own| b.constant_bits(own))
            && b.ty(condition) == Type::I1
            && (then == constant) != (otherwise == constant)
        {
            let is_negated = (then == constant) != (predicate == Eq);
            return Some(self.with_constant(b, XorI, condition, is_negated.into()));
        }

        // `left - right == 0`. MLIR rewrites the orderings too, but there the difference may have wrapped.
        for (difference, zero) in [(x, y), (y, x)] {
            if let (Some(&[left, right]), Some(0)) = (b.operands_of(difference, SubI), b.constant_bits(zero)) {
                return Some(self.compare(b, predicate, left, right));
            }
        }

        // Extended integers compare as they did before.
        let extension = if b.operands_of(x, ExtUI).is_some() { ExtUI } else { ExtSI };
        let left = b.operand_of(x, extension)?;
        if predicate == Ne && constant == Some(0) && b.ty(left).lane() == Type::I1 {
            return Some(left);
        }
        let right = b.operand_of(y, extension).filter(|&right| b.ty(right) == b.ty(left))?;
        Some(self.compare(b, predicate, left, right))
    }

    fn compare(&mut self, b: &mut Builder, predicate: IntPredicate, x: Value, y: Value) -> Value {
        self.with_attr(b, CmpI, &[x, y], &Attr::Int(predicate), b.ty(x).like(Type::I1))
    }
}
