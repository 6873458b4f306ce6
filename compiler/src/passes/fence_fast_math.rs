//! Hides each float that passes between fast and exact code, so that a driver cannot rearrange the two together.
//!
//! `NoContraction` alone would not do. A comparison has none, so a driver may turn `a + 1 < 5` into `a < 4`. It may also
//! compute a fast value in one way for each of its uses, or take it for finite. Then a math function could pick one
//! interval and evaluate another, and the guard on a conversion could let a NaN through to an index.

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::{Function, Op, Result, Value, Values};

use crate::fast_math::{is_exact, is_fast};
use crate::legalize::hide;
use crate::regions::expand_chosen;

/// `None` if no float passes between the two.
pub(crate) fn fence_fast_math(kernel: &Function) -> Result<Option<Function>> {
    if !kernel.all_ops().any(is_fast) {
        return Ok(None);
    }
    let is_from_fast = copies_of(kernel, &kernel.results_of(is_fast));
    let is_from_exact = copies_of(kernel, &kernel.results_of(is_exact));
    let crosses = |user: &Op, value: Value| match user.kind {
        _ if !kernel.ty(value).is_float() => false,
        _ if is_fast(user) => is_from_exact[value.index()],
        Select => false,
        kind => kind.is_lanewise() && is_from_fast[value.index()],
    };

    let needs_fence = |op: &Op| op.operands.iter().any(|&operand| crosses(op, operand));
    expand_chosen(kernel, needs_fence, |b, op, operands, ty| {
        let mut operands = Values::from_slice(operands);
        for (operand, &original) in operands.iter_mut().zip(&op.operands) {
            if crosses(op, original) {
                *operand = hide(b, *operand);
            }
        }
        let result = b.single(op.kind, &operands, op.attr.clone(), ty);
        b.annotate(op.notes.clone());
        Ok(result)
    })
}

/// Whether each value, by its index, may be one of `seeds`. A driver sees through control flow, and from a load to the
/// store before it.
fn copies_of(kernel: &Function, seeds: &[Value]) -> Vec<bool> {
    let mut stored = FxHashMap::<Value, Vec<Value>>::default();
    for store in kernel.all_ops().filter(|op| op.kind == Store) {
        stored.entry(store.operands[1]).or_default().push(store.operands[0]);
    }

    // A memref that may hold one becomes a seed itself, and so passes that on to its loads.
    let mut seeds = seeds.to_vec();
    loop {
        let is_copy = kernel.dependents(&seeds, |op, value| match op.kind {
            Select => op.operands[1..].to_vec(),
            If | For | While => op.sources(value),
            Load => vec![op.operands[0]],
            _ => Vec::new(),
        });
        let known = seeds.len();
        for (&memref, values) in &stored {
            if !is_copy[memref.index()] && values.iter().any(|value| is_copy[value.index()]) {
                seeds.push(memref);
            }
        }
        if seeds.len() == known {
            return is_copy;
        }
    }
}
