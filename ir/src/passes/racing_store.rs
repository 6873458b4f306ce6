//! Finds the commonest data race before a launch: every invocation storing its own value to one place.

use rustc_hash::FxHashSet;

use crate::{Attr, Form, Function, IntPredicate, Op, OpKind, Region, Span, Value};

/// The place of a store that races whenever two invocations run. It misses what it is not sure of.
pub fn racing_store(kernel: &Function) -> Option<Span> {
    let varies = varying_values(kernel);
    in_region(kernel, &kernel.body, &|value| varies[value.index()]).map(|store| store.span.clone())
}

/// Looks in `region`, which every invocation runs.
fn in_region<'a>(kernel: &'a Function, region: &'a Region, varies: &impl Fn(Value) -> bool) -> Option<&'a Op> {
    kernel.ops_in(region).find_map(|op| match op.kind {
        OpKind::Store => (varies(op.operands[0]) && !varies(op.operands[2])).then_some(op),
        OpKind::For if !op.controls().iter().copied().any(varies) => in_region(kernel, &op.regions[0], varies),
        OpKind::If => in_region(kernel, &op.regions[guarded_arm(kernel, op.operands[0], varies)?], varies),
        _ => None,
    })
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
