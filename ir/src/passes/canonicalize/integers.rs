//! Integer arithmetic and comparisons that equal something simpler. Those that equal a constant, such as `x * 0`, are
//! found by their ranges.

use super::{Aim, Expression, Simplifier};
use crate::OpKind::{self, *};
use crate::{Attr, Builder, Function, IntPredicate, Notes, Type, Value};

/// `value` as a constant plus or minus something: whether it is minus, that something, and the constant.
fn as_offset(f: &Function, kind: OpKind, x: Value, y: Value) -> Option<(bool, Value, u64)> {
    match (kind, f.constant_bits(x), f.constant_bits(y)) {
        (AddI, _, Some(constant)) => Some((false, x, constant)),
        (SubI, _, Some(constant)) => Some((false, x, constant.wrapping_neg())),
        (SubI, Some(constant), _) => Some((true, y, constant)),
        _ => None,
    }
}

/// The other operand of `value`, if it is a commutative `kind` of `operand`.
fn other_operand(f: &Function, value: Value, kind: OpKind, operand: Value) -> Option<Value> {
    let inner = f.operands_of(value, kind)?;
    inner.iter().position(|&own| own == operand).map(|place| inner[1 - place])
}

impl Simplifier<'_> {
    pub(super) fn integer(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        let ty = b.ty(x);
        // 1 is −1 in an `i1`, and −1 / −1 overflows; but vulp divides by 1 then too.
        Some(match (kind, b.constant_bits(y)) {
            (AndI | OrI | MinSI | MaxSI | MinUI | MaxUI, _) if x == y => x,
            (SubI | XorI | RemSI | RemUI, _) if x == y => b.constant(ty, 0),
            (AddI | SubI | OrI | XorI | ShlI | ShrSI | ShrUI, Some(0)) => x,
            (MulI | DivSI | DivUI | CeilDivSI | CeilDivUI | FloorDivSI, Some(1)) => x,
            _ => {
                return self
                    .by_range(b, kind, x, y)
                    .or_else(|| self.cancelled(b, kind, x, y))
                    .or_else(|| self.regrouped(b, kind, x, y));
            }
        })
    }

    fn by_range(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        use IntPredicate::*;
        if matches!(kind, AddI | SubI | MulI | OrI | XorI | ShlI | ShrUI) {
            return None;
        }
        let left = self.ranges.usable(b, x);
        let right = self.ranges.usable(b, y);
        let are_natural = left.is_non_negative() && right.is_non_negative();
        let winner = |predicate| {
            [(left, right, x), (right, left, y)]
                .into_iter()
                .find(|side| side.0.always(predicate, side.1))
                .map(|side| side.2)
        };
        let simpler = match kind {
            MinSI => winner(Sle),
            MaxSI => winner(Sge),
            MinUI => winner(Ule),
            MaxUI => winner(Uge),
            RemUI | RemSI => (left.always(Ult, right) && (kind == RemUI || are_natural)).then_some(x),
            AndI => b.constant_bits(y).and_then(|mask| {
                let possible = left.0.map(|range| (range.unsigned.low | range.unsigned.varying_bits()) as u64);
                ((possible[0] | possible[1]) & !mask == 0).then_some(x)
            }),
            _ => None,
        };
        if simpler.is_some() || self.aim != Aim::Device {
            return simpler;
        }
        Some(match (kind, b.constant_bits(y)) {
            (DivSI | FloorDivSI, _) if are_natural => self.apply(b, DivUI, &[x, y], b.ty(x)),
            (CeilDivSI, _) if are_natural => self.apply(b, CeilDivUI, &[x, y], b.ty(x)),
            (RemSI, _) if are_natural => self.apply(b, RemUI, &[x, y], b.ty(x)),
            (ShrSI, _) if left.is_non_negative() => self.apply(b, ShrUI, &[x, y], b.ty(x)),
            (DivUI, Some(bits)) if bits.is_power_of_two() => self.with_constant(b, ShrUI, x, bits.ilog2().into()),
            (RemUI, Some(bits)) if bits.is_power_of_two() => self.with_constant(b, AndI, x, bits - 1),
            _ => return None,
        })
    }

    /// An op that undoes or repeats the one that gave its operand.
    fn cancelled(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        let ty = b.ty(x);
        let sides = [(x, y), (y, x)];
        match kind {
            AddI => sides
                .into_iter()
                .find_map(|(x, y)| b.operands_of(x, SubI).filter(|inner| inner[1] == y).map(|inner| inner[0])),
            SubI => other_operand(b, x, AddI, y)
                .or_else(|| b.operands_of(y, SubI).filter(|inner| inner[0] == x).map(|inner| inner[1])),
            AndI | OrI => sides.into_iter().find_map(|(x, y)| other_operand(b, x, kind, y).map(|_| x)),
            XorI => sides.into_iter().find_map(|(x, y)| other_operand(b, x, XorI, y)).or_else(|| {
                let comparison =
                    b.definition(x).filter(|_| self.aim != Aim::Device && b.constant_bits(y) == Some(1))?;
                let (Attr::Int(predicate), operands) = (comparison.attr.clone(), comparison.operands.clone()) else {
                    return None;
                };
                Some(self.with_attr(b, CmpI, &operands, &Attr::Int(predicate.negated()), ty))
            }),
            _ => None,
        }
    }

    /// Two ops in a row with a constant each, as one.
    fn regrouped(&mut self, b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Option<Value> {
        let ty = b.ty(x);
        if let Some((negates, inner, outer_constant)) = as_offset(b, kind, x, y) {
            let inner = b.definition(inner).filter(|inner| matches!(inner.kind, AddI | SubI))?;
            let (inner_negates, base, constant) = as_offset(b, inner.kind, inner.operands[0], inner.operands[1])?;
            let constant =
                b.constant(ty, outer_constant.wrapping_add(if negates { constant.wrapping_neg() } else { constant }));
            let (kind, operands) =
                if negates == inner_negates { (AddI, [base, constant]) } else { (SubI, [constant, base]) };
            return Some(self.apply(b, kind, &operands, ty));
        }
        let &[base, first] = b.operands_of(x, kind).filter(|_| kind.is_commutative())? else { return None };
        let both = Expression { kind, operands: &[first, y], attr: &Attr::None, notes: &Notes::default(), ty };
        let constant = self.folder.fold(b, both)?;
        Some(self.apply(b, kind, &[base, constant], ty))
    }

    pub(super) fn comparison(&mut self, b: &mut Builder, predicate: IntPredicate, x: Value, y: Value) -> Option<Value> {
        use IntPredicate::*;
        let constant = b.constant_bits(y);
        let is_equality = matches!(predicate, Eq | Ne);
        // For a device, other rules meet only `<` and `<=`. MLIR has the constant on the right.
        let turns = match self.aim {
            Aim::Device if !is_equality => matches!(predicate, Sgt | Sge | Ugt | Uge),
            _ => b.constant_bits(x).is_some() && constant.is_none() && !b.in_index_dialect,
        };
        let are_natural = || [x, y].iter().all(|&operand| self.ranges.of(b, operand).is_non_negative());
        let source = |value, kind| b.operands_of(value, kind).map(|inner| inner[0]);
        let difference = [(x, y), (y, x)]
            .into_iter()
            .find_map(|(x, y)| b.operands_of(x, SubI).filter(|_| b.constant_bits(y) == Some(0)));

        let (predicate, operands) = match predicate {
            _ if turns => (predicate.swapped(), [y, x]),
            Slt | Sle if self.aim == Aim::Device && are_natural() => (if predicate == Slt { Ult } else { Ule }, [x, y]),
            Eq | Ne if b.ty(x).lane() == Type::I1 && constant == Some((predicate == Eq).into()) => return Some(x),
            // Not the orderings, which MLIR rewrites too: the difference may have wrapped.
            Eq | Ne if difference.is_some() => (predicate, difference?.try_into().ok()?),
            Eq | Ne => {
                let (kind, narrow) = [ExtUI, ExtSI].into_iter().find_map(|kind| Some((kind, source(x, kind)?)))?;
                if predicate == Ne && constant == Some(0) && b.ty(narrow).lane() == Type::I1 {
                    return Some(narrow);
                }
                (predicate, [narrow, source(y, kind).filter(|&other| b.ty(other) == b.ty(narrow))?])
            }
            _ => return None,
        };
        Some(self.with_attr(b, CmpI, &operands, &Attr::Int(predicate), b.ty(x).like(Type::I1)))
    }
}
