//! Makes `memory[index] += value` atomic where invocations may share the element, and so `-=`, `|=`, `&=` and `^=`.
//!
//! It is for Rust kernels, whose authors expect what a loop over the invocations would give. An *update* is a store of
//! what was just loaded from the same element, combined with another value. Finding those in the IR takes in
//! references, vectors and users' own operators alike. A kernel with no race computes the same bits afterwards.
//!
//! | Module | Answers |
//! | --- | --- |
//! | `polynomial` | What an index is, as a sum of products |
//! | `loads` | What an element was last loaded as |
//! | `find` | Which stores are updates |
//! | `sharing` | Whether invocations share an update's element |
//! | `strides` | Whether an invocation reaches a neighbour's element |
//! | `digits` | Which parts of the invocation's id a value is |

mod digits;
mod find;
mod loads;
mod polynomial;
mod sharing;
mod strides;

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use self::find::{Found, Step, Update, find_updates};
use self::polynomial::Polynomials;
use self::sharing::Sharing;
use super::arrays::unroll_arrays;
use super::{cse, dce, simplify};
use crate::OpKind::{self, *};
use crate::{
    Builder, Copier, Function, Op, Result, Rewrite, Span, Value, Values, rewrite, update_by_swapping, update_words,
};

/// Makes each update atomic whose element invocations may share. If there is none, it gives `kernel` back as it is.
///
/// `with_arrays` is the same kernel, if possible as it was before [`optimize_arrays`](super::optimize_arrays).
pub fn atomic_updates(kernel: Function, with_arrays: &Function) -> Result<Function> {
    let written = kernel.written_memrefs();
    let may_be_shared = |memref: Value| written.contains(&memref) && !kernel.is_private(memref);
    if !kernel.all_ops().any(|op| op.kind == Load && may_be_shared(op.operands[0])) {
        return Ok(kernel);
    }

    let simple = clean_up(&kernel)?;
    let found = contended_stores(&simple);
    if let Some(atomic) = through_arrays(with_arrays, &found.from_arrays)? {
        return Ok(atomic);
    }
    if found.updates.is_empty() {
        return Ok(kernel);
    }
    make_atomic(&simple, &found.updates)
}

fn clean_up(kernel: &Function) -> Result<Function> {
    let simplified = simplify(kernel)?;
    dce(&cse(&simplified)?)
}

/// The kernel with its arrays in registers and its updates atomic, if that shows one of `stores` to be an update.
///
/// `y[j] = y[j] + x` on a long vector goes through a private array, which hides where each scalar came from.
fn through_arrays(with_arrays: &Function, stores: &[Update<'_>]) -> Result<Option<Function>> {
    if stores.is_empty() {
        return Ok(None);
    }
    // A kernel that would then be too large keeps its arrays.
    let Ok(unrolled) = unroll_arrays(with_arrays.clone()).and_then(|unrolled| clean_up(&unrolled)) else {
        return Ok(None);
    };
    let updates = contended_stores(&unrolled).updates;
    let spans: FxHashSet<&Span> = stores.iter().map(Update::span).collect();
    if !updates.iter().any(|update| spans.contains(update.span()) && update.combinations().next().is_some()) {
        return Ok(None);
    }
    make_atomic(&unrolled, &updates).map(Some)
}

/// What [`find_updates`] finds in the memrefs whose elements invocations may share.
fn contended_stores(kernel: &Function) -> Found<'_> {
    let polynomials = Polynomials::of(kernel);
    let sharing = Sharing::of(kernel, &polynomials);
    let mut found = find_updates(kernel, &polynomials);

    let mut contended = contended_memrefs(kernel, &sharing, &found.updates);
    found.updates.retain(|update| contended.contains(&kernel.viewed(update.memref())));
    contended.extend(contended_memrefs(kernel, &sharing, &found.from_arrays));
    found.from_arrays.retain(|store| contended.contains(&kernel.viewed(store.memref())));
    found
}

fn make_atomic(kernel: &Function, updates: &[Update<'_>]) -> Result<Function> {
    let mut by_store = FxHashMap::default();
    for update in updates {
        by_store.extend(update.stores.iter().map(|&store| (ptr::from_ref(store), update)));
    }
    let atomic = rewrite(kernel, &mut MakeAtomic(by_store))?;
    dce(&atomic)
}

/// The memrefs whose updates must be atomic. It is all of a memref's or none: in `f[i] += x; f[other[i]] -= x`, the
/// first element is another invocation's second. A view counts as the memref that it is of.
fn contended_memrefs(kernel: &Function, sharing: &Sharing<'_>, updates: &[Update<'_>]) -> FxHashSet<Value> {
    let atomics = kernel.all_ops().filter(|op| matches!(op.kind, AtomicRmw | CompareExchange));
    let mut contended: FxHashSet<Value> = atomics.map(|op| kernel.viewed(op.operands[1])).collect();
    let mut by_memref = FxHashMap::<Value, Vec<&Update<'_>>>::default();
    for update in updates {
        by_memref.entry(update.memref()).or_default().push(update);
    }

    for (memref, updates) in by_memref {
        if sharing.is_shared(memref, &updates) {
            contended.insert(kernel.viewed(memref));
        }
    }
    contended
}

/// The update that each store belongs to.
struct MakeAtomic<'a>(FxHashMap<*const Op, &'a Update<'a>>);

impl Rewrite for MakeAtomic<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Some(update) = self.0.get(&ptr::from_ref(op)) else { return copier.keep(self, b, op, operands) };
        // An update of two words replaces its second store.
        if update.stores.last().is_some_and(|&last| ptr::eq(last, op)) {
            emit(copier, b, update)?;
        }
        Ok(Values::new())
    }
}

/// Builds the atomic form of `update`.
fn emit(copier: &Copier<'_>, b: &mut Builder, update: &Update<'_>) -> Result<()> {
    let memref = copier.get(update.memref());
    let index = copier.get(update.index());
    // Storing an element as it was, as `+= 0` does, would undo another invocation's update.
    let Some((kind, operand)) = update.combinations().next() else { return Ok(()) };
    let operand = copier.get(operand);

    if let [_, high] = update.stores[..] {
        let (kind, operand) = without_subtraction(b, kind, operand);
        return update_words(b, kind, operand, memref, [index, copier.get(high.operands[2])]);
    }
    if update.combinations().count() == update.steps.len() {
        for (kind, operand) in update.combinations() {
            let (kind, operand) = without_subtraction(b, kind, copier.get(operand));
            b.atomic(Some(kind), operand, memref, index);
        }
        return Ok(());
    }

    // There are conversions too: the element holds a `bool`, a short float, or a float in a struct of mixed types.
    update_by_swapping(b, memref, index, |b, mut value| {
        for Step { op, .. } in &update.steps {
            let operands = &[value, operand][..op.operands.len()];
            value = b.single(op.kind, operands, op.attr.clone(), copier.source.ty(op.results[0]));
        }
        value
    })?;
    Ok(())
}

/// Atomics only add. Adding the negation gives the same bits.
fn without_subtraction(b: &mut Builder, kind: OpKind, operand: Value) -> (OpKind, Value) {
    match kind {
        SubF => (AddF, b.apply(NegF, &[operand])),
        SubI => {
            let zero = b.constant(b.ty(operand), 0);
            (AddI, b.apply(SubI, &[zero, operand]))
        }
        _ => (kind, operand),
    }
}
