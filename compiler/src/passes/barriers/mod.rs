//! Makes every invocation of a workgroup reach each barrier, as Vulkan demands, whatever the kernel's own branches do.
//!
//! A branch or loop that holds a barrier is *divergent* unless its condition is provably the same throughout the
//! workgroup. The workgroup then votes, and all of it goes in if any invocation wants to. Inside, a mask says which are
//! *active*: the others skip everything but the barriers. An inactive one that meets a barrier fails the launch, unless
//! it has returned.
//!
//! A kernel with no divergent barrier is left as it is.

mod divergence;
mod vote;

use rustc_hash::FxHashSet;
use vulp_ir::OpKind::*;
use vulp_ir::passes::dce;
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, Region, Result, Rewrite, Type, Value, Values, rewrite,
};

use self::divergence::Divergence;
use self::vote::Ballot;
use super::overlay::fits_when_overlaid;
use crate::Target;
use crate::regions::{counter_predicate, map_regions, or_zeros, zeros};

const MISSED: &str = "only some invocations of a workgroup reach this barrier";

/// `None` if there is nothing to change.
pub(crate) fn converge_barriers(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let Some(divergence) = Divergence::of(kernel) else {
        if !kernel.contains(Returned) {
            return Ok(None);
        }
        return rewrite(kernel, &mut DropReturns).map(Some);
    };

    // Whether there is room for the ballot shows only once the arrays share their memory.
    let converged = converge(kernel, &divergence, false)?;
    if fits_when_overlaid(&converged, target)? {
        Ok(Some(converged))
    } else {
        converge(kernel, &divergence, true).map(Some)
    }
}

/// `is_full` says that the workgroup's memory has no room for a ballot.
fn converge(kernel: &Function, divergence: &Divergence<'_>, is_full: bool) -> Result<Function> {
    let mut b = Builder::like(kernel);
    let ballot = Ballot::new(&mut b, kernel, is_full);
    let returned = b.single(Alloca, &[], Attr::None, Type::array(Type::I32.stored(), 1, false));
    let zero = b.constant(Type::I32, 0);
    b.store(zero, returned, zero);

    let parameters = b.body.arguments.clone();
    let mut converger = Converger { divergence, ballot, returned };
    Copier::new(kernel).splice(&mut converger, &mut b, &kernel.body, &parameters)?;
    dce(&b.finish(&[]))
}

/// Removes each `vulp.returned`, which only matters to a divergent barrier.
struct DropReturns;

impl Rewrite for DropReturns {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if op.kind == Returned { Ok(Values::new()) } else { copier.keep(self, b, op, operands) }
    }
}

struct Converger<'a> {
    divergence: &'a Divergence<'a>,
    ballot: Ballot,
    /// The invocation's own word, which is 1 once it has returned.
    returned: Value,
}

/// Copies code that needs no mask: either all invocations run it, or it has no barrier.
impl Rewrite for Converger<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if self.divergence.is_divergent(op) {
            let all = b.constant(Type::I1, 1);
            return self.copy_synchronizing(copier, b, op, all);
        }
        if let Some(array) = self.ballot.replacement_for(op) {
            return Ok([array][..].into());
        }
        if op.kind != Returned {
            return copier.keep(self, b, op, operands);
        }
        let [zero, one] = [0, 1].map(|bits| b.constant(Type::I32, bits));
        b.store(one, self.returned, zero);
        Ok(Values::new())
    }
}

impl Converger<'_> {
    /// Copies `region` for the whole workgroup to run. What it yields means nothing where `active` is false.
    fn copy_masked(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        region: &Region,
        arguments: &[Value],
        active: Value,
    ) -> Result<Values> {
        copier.bind(&region.arguments, arguments);
        // The ops since the last barrier that only active invocations run.
        let mut pending = Vec::new();
        // The shared arrays that those use.
        let mut arrays = FxHashSet::default();
        for op in copier.source.ops_in(region) {
            if self.divergence.synchronizes(op) {
                self.copy_if_active(copier, b, &pending, active)?;
                pending.clear();
                arrays.clear();
                let results = self.copy_synchronizing(copier, b, op, active)?;
                copier.bind(&op.results, &results);
            } else if self.divergence.ignores_mask(op) {
                copier.visit(self, b, op)?;
            } else {
                // Each further array starts a branch of its own, so that it can take over the memory of the last.
                let is_first = arrays.is_empty();
                if add_shared_arrays(copier.source, op, &mut arrays) && !is_first {
                    self.copy_if_active(copier, b, &pending, active)?;
                    pending.clear();
                }
                pending.push(op);
            }
        }
        self.copy_if_active(copier, b, &pending, active)?;
        Ok(copier.get_all(&region.yields))
    }

    /// Copies `ops`, which have no barrier, into a branch on `active`.
    fn copy_if_active(&mut self, copier: &mut Copier<'_>, b: &mut Builder, ops: &[&Op], active: Value) -> Result<()> {
        let defined: Values = ops.iter().flat_map(|op| &op.results).copied().collect();
        let results = or_zeros(b, active, |b| {
            for op in ops {
                copier.visit(self, b, op)?;
            }
            Ok(copier.get_all(&defined))
        })?;
        copier.bind(&defined, &results);
        Ok(())
    }

    /// Copies a barrier, or an op that holds one. At least one invocation of the workgroup is `active`.
    fn copy_synchronizing(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        active: Value,
    ) -> Result<Values> {
        copier.locate(b, op);
        let operands = copier.get_all(&op.operands);
        match op.kind {
            Barrier => {
                let zero = b.constant(Type::I32, 0);
                let returned = b.load(self.returned, zero);
                let has_returned = b.cmpi(IntPredicate::Ne, returned, zero);
                let has_arrived = b.apply(OrI, &[active, has_returned]);
                b.assert(has_arrived, MISSED);
                copier.keep(self, b, op, &operands)
            }
            _ if !self.divergence.is_divergent(op) => {
                let regions = map_regions(b, copier.source, op, |b, region, arguments| {
                    self.copy_masked(copier, b, region, arguments, active)
                })?;
                Ok(copier.with_regions(b, op, &operands, regions))
            }
            If => self.copy_branch(copier, b, op, operands[0], active),
            _ => self.copy_loop(copier, b, op, &operands, active),
        }
    }

    /// Copies a divergent branch, so that one arm runs after the other.
    fn copy_branch(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        condition: Value,
        active: Value,
    ) -> Result<Values> {
        // An arm that has no barrier or always returns goes first, so that whoever returns in it has done so by the
        // other's barriers.
        let has_barrier = [0, 1].map(|arm| self.divergence.holds_barrier(&op.regions[arm]));
        let returns = [0, 1].map(|arm| copier.source.ops_in(&op.regions[arm]).any(|op| op.kind == Returned));
        let is_else_first = !has_barrier[1] || (has_barrier[0] && returns[1] && !returns[0]);
        let order = if is_else_first { [1, 0] } else { [0, 1] };

        let conditions = [condition, b.not(condition)];
        let mut yields = [Values::new(), Values::new()];
        for arm in order {
            let takes_arm = b.apply(AndI, &[active, conditions[arm]]);
            let enters = if has_barrier[arm] { self.ballot.any(b, takes_arm)? } else { takes_arm };
            yields[arm] = or_zeros(b, enters, |b| self.copy_masked(copier, b, &op.regions[arm], &[], takes_arm))?;
        }
        Ok(select_each(b, condition, &yields[0], &yields[1]))
    }

    /// Copies a divergent loop, so that it runs until the last invocation has left it.
    ///
    /// It becomes an `scf.while` that carries the mask, the loop's own state, and what each invocation last passed from
    /// the test to the body. For one that has left, those are its results.
    fn copy_loop(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        active: Value,
    ) -> Result<Values> {
        // An `scf.for` has a start, an end and a step before its state. Its counter becomes the first of the state.
        let is_counted = op.kind == For;
        let state = if is_counted { [&operands[..1], &operands[3..]].concat() } else { operands.to_vec() };
        let body = op.regions.last().expect("a loop has a body");
        let nothing_passed = zeros(b, &copier.source.types(&body.arguments));
        let initial = [&[active], &state[..], &nothing_passed].concat();

        let test = b.region(&b.types(&initial), |b, carried| {
            let active = carried[0];
            let (state, passed_before) = carried[1..].split_at(state.len());
            // The condition, and then what to pass to the body.
            let outcome = if is_counted {
                let goes_on = b.cmpi(counter_predicate(op), state[0], operands[1]);
                [&[goes_on], state].concat().into()
            } else {
                self.copy_masked(copier, b, &op.regions[0], state, active)?
            };
            let passed = select_each(b, active, &outcome[1..], passed_before);
            let stays = b.apply(AndI, &[active, outcome[0]]);
            let anyone_stays = self.ballot.any(b, stays)?;
            Ok([&[anyone_stays, stays], &passed[..]].concat().into())
        })?;

        let result_types = b.types(&test.yields[1..]);
        let body = b.region(&result_types, |b, carried| {
            let active = carried[0];
            let passed = &carried[1..];
            let mut next = self.copy_masked(copier, b, body, passed, active)?;
            if is_counted {
                next.insert(0, b.apply(AddI, &[passed[0], operands[2]]));
            }
            Ok([&[active], &next[..], passed].concat().into())
        })?;

        copier.locate(b, op);
        let results = b.push(While, &initial, Attr::None, &result_types, vec![test, body]);
        Ok(results[results.len() - op.results.len()..].into())
    }
}

/// Adds the shared arrays that `op` accesses, at any depth. Returns whether any is new.
fn add_shared_arrays(kernel: &Function, op: &Op, arrays: &mut FxHashSet<Value>) -> bool {
    let known = arrays.len();
    let memrefs = kernel.walk_inside(op).chain([op]).filter_map(Op::accessed_memref);
    arrays.extend(memrefs.filter(|&memref| kernel.ty(memref).is_shared()).map(|memref| kernel.viewed(memref)));
    arrays.len() > known
}

fn select_each(b: &mut Builder, condition: Value, then: &[Value], otherwise: &[Value]) -> Values {
    then.iter().zip(otherwise).map(|(&then, &otherwise)| b.select(condition, then, otherwise)).collect()
}
