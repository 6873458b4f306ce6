//! Finds the commonest data race before a launch: every invocation storing its own value to one place.

use rustc_hash::FxHashSet;

use crate::{Attr, Form, Function, IntPredicate, Op, OpKind, Region, Span, Value};

/// Values are short expressions, and a limit keeps the search short too.
const MAX_DEPTH: u32 = 24;

/// The place of a store that all invocations make to one element, of a value that may differ between them.
pub fn racing_store(kernel: &Function) -> Option<Span> {
    Search { kernel, varies: varying_values(kernel), wants_proof: false }.in_region(&kernel.body)
}

/// The same, only where the value is the invocation's id, shifted or scaled, or was loaded by that. In a shader it is usual
/// for all invocations to store one result, such as a subgroup's sum.
pub fn surely_racing_store(kernel: &Function) -> Option<Span> {
    Search { kernel, varies: varying_values(kernel), wants_proof: true }.in_region(&kernel.body)
}

struct Search<'a> {
    kernel: &'a Function,
    varies: Vec<bool>,
    wants_proof: bool,
}

impl Search<'_> {
    fn varies(&self, value: Value) -> bool {
        self.varies[value.index()]
    }

    /// Looks in `region`, which every invocation runs.
    fn in_region(&self, region: &Region) -> Option<Span> {
        self.kernel.ops_in(region).find_map(|op| match op.kind {
            OpKind::Store => self.races(op).then(|| op.span.clone()),
            OpKind::For if self.is_run_by_all(op) => self.in_region(&op.regions[0]),
            OpKind::If => {
                let arm = guarded_arm(self.kernel, op.operands[0], &|value| self.varies(value))?;
                self.in_region(&op.regions[arm])
            }
            _ => None,
        })
    }

    fn races(&self, store: &Op) -> bool {
        let value = store.operands[0];
        let differs = if self.wants_proof { self.follows_id(value, MAX_DEPTH) } else { self.varies(value) };
        differs && !self.varies(store.operands[2])
    }

    /// A proof cannot count on a loop having any round.
    fn is_run_by_all(&self, repeat: &Op) -> bool {
        !self.wants_proof && !repeat.controls().iter().any(|&bound| self.varies(bound))
    }

    /// Whether `value` differs between neighbouring invocations, unless what they load is alike.
    fn follows_id(&self, value: Value, depth: u32) -> bool {
        use OpKind::*;
        let Some(op) = self.kernel.definition(value).filter(|_| depth > 0) else { return false };
        let follows = |value| self.follows_id(value, depth - 1);
        let constant = |place: usize| self.kernel.constant_bits(op.operands[place]);
        match (op.kind, &op.operands[..]) {
            (GlobalId, _) => true,
            (ExtUI | ExtSI | ExtF | TruncI | IndexCast | IndexCastUI | SIToFP | UIToFP | Bitcast, &[from]) => {
                follows(from)
            }
            (AddI | SubI | AddF | SubF, &[left, right]) => match [left, right].map(|side| self.varies(side)) {
                [true, false] => follows(left),
                [false, true] => follows(right),
                _ => false,
            },
            (MulI, &[left, _]) => constant(1).is_some_and(|factor| factor != 0) && follows(left),
            (DivUI, &[left, _]) => constant(1) == Some(1) && follows(left),
            (RemUI, &[left, _]) => constant(1).is_some_and(|modulus| modulus > 1) && follows(left),
            (Load, &[_, index]) => follows(index),
            // A bounds check, which has the access in its first arm.
            (Select, &[_, inside, _]) => self.is_bounds_check(op.operands[0]) && follows(inside),
            (If, &[inside]) => self.is_bounds_check(inside) && follows(op.sources(value)[0]),
            _ => false,
        }
    }

    fn is_bounds_check(&self, condition: Value) -> bool {
        let Some(test) = self.kernel.definition(condition).filter(|_| self.varies(condition)) else { return false };
        match (test.kind, &test.operands[..]) {
            // One for each axis.
            (OpKind::AndI, sides) => sides.iter().all(|&side| !self.varies(side) || self.is_bounds_check(side)),
            (_, &[_, length]) if test.attr == Attr::Int(IntPredicate::Ult) => {
                !self.varies(length) && self.kernel.constant_bits(length).is_none()
            }
            _ => false,
        }
    }
}

/// Which arm runs if `global_id() < n`, for a branch that tests just that.
fn guarded_arm(kernel: &Function, condition: Value, varies: &impl Fn(Value) -> bool) -> Option<usize> {
    let test = kernel.definition(condition)?;
    let (id, bound, arm) = match (&test.attr, &test.operands[..]) {
        (Attr::Int(IntPredicate::Ult), &[id, bound]) | (Attr::Int(IntPredicate::Ugt), &[bound, id]) => (id, bound, 0),
        (Attr::Int(IntPredicate::Uge), &[id, bound]) | (Attr::Int(IntPredicate::Ule), &[bound, id]) => (id, bound, 1),
        _ => return None,
    };
    let admits_several = !varies(bound) && kernel.constant_bits(bound).is_none_or(|bound| bound > 1);
    (kernel.operands_of(id, OpKind::GlobalId).is_some() && admits_several).then_some(arm)
}

/// Whether each value may differ between invocations.
fn varying_values(kernel: &Function) -> Vec<bool> {
    let ops = || kernel.walk(&kernel.body);
    // After a barrier, all may read alike what one has written.
    let stores = ops().filter(|op| op.kind == OpKind::Store && kernel.group_size.is_none());
    let changing: FxHashSet<Value> = stores.map(|store| store.operands[1]).collect();

    let differs = |op: &&Op| {
        op.kind == OpKind::GlobalId
            || matches!(op.kind.form(), Form::Subgroup | Form::Atomic | Form::CompareExchange)
            || (op.kind == OpKind::Load && changing.contains(&op.operands[0]))
    };
    let seeds: Vec<Value> = ops().filter(differs).flat_map(|op| op.results.iter().copied()).collect();
    kernel.dependents(&seeds, Op::inputs)
}
