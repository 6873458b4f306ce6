//! Integer range inference: what is known of each value that has been built, and inside each branch.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expression;
use super::interval::{self, Range, interval};
use crate::{Attr, Attribute, Form, Function, IntPredicate, OpKind, Type, Value};

/// The types that `index` may turn out to be.
pub(super) const WIDTHS: [Type; 2] = [Type::I32, Type::I64];

/// How many levels of `and`, `or` and `not` a branch's condition is taken apart to.
const MAX_CONDITION_DEPTH: u32 = 4;

pub(super) fn sized(ty: Type, width: usize) -> Type {
    if ty.is_index() { WIDTHS[width] } else { ty.lane() }
}

/// An integer's range for each width of `index`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bounds(pub [Range; 2]);

impl Bounds {
    pub(super) fn each(ty: Type, mut range: impl FnMut(usize, Type) -> Range) -> Self {
        Self([0, 1].map(|width| range(width, sized(ty, width))))
    }

    pub(super) fn join(self, other: Self) -> Self {
        Self([0, 1].map(|width| self.0[width].join(other.0[width])))
    }

    pub(super) fn constant(self, ty: Type) -> Option<u64> {
        self.0[1].constant().filter(|wide| self.0[0].constant() == Some(wide & sized(ty, 0).mask()))
    }

    pub(super) fn always(self, predicate: IntPredicate, other: Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| own.always(predicate, other))
    }

    /// The most that it can be, read as unsigned.
    pub(super) fn maximum(self) -> u64 {
        self.0[0].unsigned.high.max(self.0[1].unsigned.high) as u64
    }

    pub(super) fn is_non_negative(self) -> bool {
        self.0.iter().all(|range| range.signed.low >= 0)
    }
}

enum Fact {
    /// What was known of a value before.
    Bounds(Value, Option<Bounds>),
    Below(Value, Value),
}

pub(super) struct Ranges {
    /// If not, only a comparison learns from what is inferred for its operands.
    chains: bool,
    known: FxHashMap<Value, Bounds>,
    /// Pairs of which the first is less, read as unsigned.
    below: FxHashSet<(Value, Value)>,
    /// What the open branches have added.
    assumed: Vec<Fact>,
}

impl Ranges {
    pub(super) fn new(chains: bool) -> Self {
        Self { chains, known: FxHashMap::default(), below: FxHashSet::default(), assumed: Vec::new() }
    }

    /// `value` must be an integer that vulp can compute in.
    pub(super) fn of(&self, f: &Function, value: Value) -> Bounds {
        let own = self.known.get(&value).copied().unwrap_or_else(|| Self::plainly(f, value));
        // A branch may have learnt more of the narrow integer since it was widened.
        match f
            .operands_of(value, OpKind::ExtUI)
            .filter(|_| !self.assumed.is_empty())
            .and_then(|narrow| self.known.get(&narrow[0]))
        {
            Some(narrow) => Bounds::each(f.ty(value), |width, ty| {
                own.0[width].meet(Range::wrapping(ty, narrow.0[width].unsigned), ty)
            }),
            None => own,
        }
    }

    fn plainly(f: &Function, value: Value) -> Bounds {
        let constant = f.constant_bits(value);
        Bounds::each(f.ty(value), |_, ty| {
            constant.map_or_else(|| Range::full(ty), |bits| Range::exactly(ty, bits & ty.mask()))
        })
    }

    /// What an op may rely on.
    pub(super) fn usable(&self, f: &Function, value: Value) -> Bounds {
        if self.chains { self.of(f, value) } else { Self::plainly(f, value) }
    }

    pub(super) fn set(&mut self, value: Value, bounds: Bounds) {
        self.known.insert(value, bounds);
    }

    pub(super) fn set_below(&mut self, less: Value, more: Value) {
        self.below.insert((less, more));
    }

    /// `None` for an op that gives no integer, or of whose result nothing is known.
    pub(super) fn infer(&self, f: &Function, e: Expression<'_>) -> Option<Bounds> {
        let is_tracked = |ty: Type| ty.is_integer() && ty.is_computable();
        let from = e.operands.last().map_or(e.ty, |&operand| f.ty(operand));
        if !is_tracked(e.ty) || !is_tracked(from) {
            return None;
        }
        let up_to = |low: u64, high: u64| {
            Some(Bounds::each(e.ty, |_, ty| {
                Range::wrapping(ty, interval(low.min(high).into(), high.min(ty.mask() >> 1).max(low).into()))
            }))
        };
        match (e.kind, e.operands, e.attr) {
            (_, &[x, y], &Attr::Int(predicate)) => {
                let verdict = [predicate.negated(), predicate]
                    .into_iter()
                    .position(|predicate| self.holds(f, predicate, x, y))?;
                Some(Bounds::each(e.ty, |_, ty| Range::exactly(ty, verdict as u64)))
            }
            (OpKind::Select, &[condition, x, y], _) => {
                Some(self.arm(f, x, condition, true).join(self.arm(f, y, condition, false)))
            }
            (OpKind::SizeOf, ..) => Some(Bounds::each(e.ty, |_, ty| Range::exactly(ty, ty.bits().into()))),
            (OpKind::GlobalId, ..) => up_to(0, u64::MAX).filter(|_| e.ty == Type::I32),
            (OpKind::Dim, ..) => up_to(0, if f.is_kernel { i32::MAX as u64 } else { u64::MAX }),
            (kind, _, &Attr::Axis(axis)) => {
                let is_size = matches!(kind, OpKind::BlockDim | OpKind::GridDim);
                let group = f.header.as_ref().and_then(|header| Some(header.group_size()?[axis]));
                match (kind, group, e.notes.attributes.get("upper_bound")) {
                    (OpKind::BlockDim, Some(size), _) => up_to(size, size),
                    (OpKind::ThreadId, Some(size), _) => up_to(0, size.saturating_sub(1)),
                    (.., Some(&Attribute::Number(_, bound))) => {
                        up_to(is_size.into(), bound.saturating_sub(u64::from(!is_size)))
                    }
                    _ => up_to(is_size.into(), u64::MAX),
                }
            }
            (OpKind::Broadcast, &[x], _) | (OpKind::Extract, &[x, ..], _) => Some(self.usable(f, x)),
            (kind, &[x, ..], _) if matches!(kind.form(), Form::Uniform(..) | Form::Convert(_)) => {
                let [x, y] = [x, e.operands[e.operands.len() - 1]].map(|operand| self.usable(f, operand).0);
                let at =
                    |width: usize| interval::result(kind, x[width], y[width], sized(from, width), sized(e.ty, width));
                let wide = at(1)?;
                let is_same = !from.is_index() && !e.ty.is_index() && x[0] == x[1] && y[0] == y[1];
                Some(Bounds([if is_same { wide } else { at(0)? }, wide]))
            }
            _ => None,
        }
    }

    /// What `value` can be where `condition` has that `outcome`. This bounds a `clamp` that is written with selects.
    fn arm(&self, f: &Function, value: Value, condition: Value, outcome: bool) -> Bounds {
        let own = self.usable(f, value);
        let (predicate, other) =
            match f.definition(condition).filter(|_| self.chains).map(|op| (&op.attr, &op.operands[..])) {
                Some((&Attr::Int(predicate), &[x, y])) if x == value => (predicate, self.of(f, y)),
                Some((&Attr::Int(predicate), &[x, y])) if y == value => (predicate.swapped(), self.of(f, x)),
                _ => return own,
            };
        let predicate = if outcome { predicate } else { predicate.negated() };
        Bounds::each(f.ty(value), |width, ty| own.0[width].such_that(predicate, other.0[width], ty))
    }

    fn holds(&self, f: &Function, predicate: IntPredicate, x: Value, y: Value) -> bool {
        use IntPredicate::*;
        let is_below = |x, y| !self.below.is_empty() && self.below.contains(&(x, y));
        (x == y && predicate.holds(std::cmp::Ordering::Equal))
            || (matches!(predicate, Ult | Ule | Ne) && is_below(x, y))
            || (matches!(predicate, Ugt | Uge | Ne) && is_below(y, x))
            || self.of(f, x).always(predicate, self.of(f, y))
    }

    /// Takes `condition` to be `outcome`, until the mark that it returns is given to [`forget`](Self::forget).
    pub(super) fn assume(&mut self, f: &Function, condition: Value, outcome: bool) -> usize {
        let mark = self.assumed.len();
        self.learn(f, condition, outcome, MAX_CONDITION_DEPTH);
        mark
    }

    fn learn(&mut self, f: &Function, condition: Value, outcome: bool, depth: u32) {
        self.narrow(f, condition, Bounds([Range::exactly(Type::I1, outcome.into()); 2]));
        let Some(op) = f.definition(condition).filter(|_| self.chains && depth > 0) else { return };
        match (op.kind, &op.operands[..], &op.attr) {
            (OpKind::AndI, parts, _) if outcome => parts.iter().for_each(|&part| self.learn(f, part, true, depth - 1)),
            (OpKind::OrI, parts, _) if !outcome => parts.iter().for_each(|&part| self.learn(f, part, false, depth - 1)),
            (OpKind::XorI, &[inverse, all], _) if f.constant_bits(all) == Some(1) => {
                self.learn(f, inverse, !outcome, depth - 1)
            }
            (_, &[x, y], &Attr::Int(predicate)) if f.ty(x).is_computable() => {
                let predicate = if outcome { predicate } else { predicate.negated() };
                for (x, predicate, y) in [(x, predicate, y), (y, predicate.swapped(), x)] {
                    let own = self.of(f, x);
                    let other = self.of(f, y);
                    self.narrow(
                        f,
                        x,
                        Bounds::each(f.ty(x), |width, ty| own.0[width].such_that(predicate, other.0[width], ty)),
                    );
                    let is_below =
                        predicate == IntPredicate::Ult || (predicate == IntPredicate::Slt && own.is_non_negative());
                    if is_below && self.below.insert((x, y)) {
                        self.assumed.push(Fact::Below(x, y));
                    }
                }
            }
            _ => {}
        }
    }

    fn narrow(&mut self, f: &Function, value: Value, bounds: Bounds) {
        if f.constant_bits(value).is_none() {
            self.assumed.push(Fact::Bounds(value, self.known.insert(value, bounds)));
        }
    }

    pub(super) fn forget(&mut self, mark: usize) {
        for fact in self.assumed.drain(mark..).rev() {
            match fact {
                Fact::Bounds(value, Some(before)) => _ = self.known.insert(value, before),
                Fact::Bounds(value, None) => _ = self.known.remove(&value),
                Fact::Below(x, y) => _ = self.below.remove(&(x, y)),
            }
        }
    }
}
