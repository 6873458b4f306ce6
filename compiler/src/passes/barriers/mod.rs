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

use vulp_ir::passes::dce;
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, OpKind, Region, Result, Rewrite, Type, Value, Values, rewrite,
};

use self::divergence::Divergence;
use self::vote::Ballot;
use crate::Target;

const MISSED: &str = "only some invocations of a workgroup reach this barrier";

/// `None` if there is nothing to change.
pub(crate) fn converge_barriers(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let Some(divergence) = Divergence::of(kernel) else {
        return kernel.contains(OpKind::Returned).then(|| rewrite(kernel, &mut DropReturns)).transpose();
    };
    let mut b = Builder::like(kernel);
    let ballot = Ballot::new(&mut b, kernel, target);
    let returned = b.single(OpKind::Alloca, &[], Attr::None, Type::array(Type::I32.stored(), 1, false));
    let zero = b.constant(Type::I32, 0);
    b.store(zero, returned, zero);

    let parameters = b.body.arguments.clone();
    let mut converger = Converger { divergence: &divergence, ballot: &ballot, returned };
    Copier::new(kernel).splice(&mut converger, &mut b, &kernel.body, &parameters)?;
    dce(&b.finish(&[])).map(Some)
}

struct DropReturns;

impl Rewrite for DropReturns {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if op.kind == OpKind::Returned { Ok(Values::new()) } else { copier.keep(self, b, op, operands) }
    }
}

struct Converger<'a> {
    divergence: &'a Divergence<'a>,
    ballot: &'a Ballot,
    /// The invocation's own word, which is 1 once it has returned.
    returned: Value,
}

/// Copies code that needs no mask: either all invocations run it, or it has no barrier.
impl Rewrite for Converger<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if self.divergence.is_divergent(op) {
            let all = b.constant(Type::I1, 1);
            return self.synchronizing(copier, b, op, all);
        }
        if let Some(array) = self.ballot.replacement_for(op) {
            return Ok([array][..].into());
        }
        if op.kind != OpKind::Returned {
            return copier.keep(self, b, op, operands);
        }
        let [zero, one] = [0, 1].map(|bits| b.constant(Type::I32, bits));
        b.store(one, self.returned, zero);
        Ok(Values::new())
    }
}

impl Converger<'_> {
    /// Copies `region` for the whole workgroup to run. What it yields means nothing where `active` is false.
    fn masked(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        region: &Region,
        arguments: &[Value],
        active: Value,
    ) -> Result<Values> {
        copier.bind(&region.arguments, arguments);
        let mut stretch = Vec::new();
        for op in copier.source.ops_in(region) {
            if self.divergence.synchronizes(op) {
                self.only_if(copier, b, &std::mem::take(&mut stretch), active)?;
                let results = self.synchronizing(copier, b, op, active)?;
                copier.bind(&op.results, &results);
            } else if self.divergence.ignores_mask(op) {
                copier.visit(self, b, op)?;
            } else {
                stretch.push(op);
            }
        }
        self.only_if(copier, b, &stretch, active)?;
        Ok(copier.get_all(&region.yields))
    }

    /// Copies `ops`, which have no barrier, into a branch.
    fn only_if(&mut self, copier: &mut Copier<'_>, b: &mut Builder, ops: &[&Op], active: Value) -> Result<()> {
        let defined: Values = ops.iter().flat_map(|op| &op.results).copied().collect();
        let results = or_zeros(b, active, |b| {
            ops.iter().try_for_each(|op| copier.visit(self, b, op))?;
            Ok(copier.get_all(&defined))
        })?;
        copier.bind(&defined, &results);
        Ok(())
    }

    /// Copies a barrier, or an op that holds one. At least one invocation of the workgroup is `active`.
    fn synchronizing(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, active: Value) -> Result<Values> {
        copier.locate(b, op);
        let operands = copier.get_all(&op.operands);
        match op.kind {
            OpKind::Barrier => {
                let zero = b.constant(Type::I32, 0);
                let returned = b.load(self.returned, zero);
                let has_returned = b.cmpi(IntPredicate::Ne, returned, zero);
                let has_arrived = b.apply(OpKind::OrI, &[active, has_returned]);
                b.assert(has_arrived, MISSED);
                copier.keep(self, b, op, &operands)
            }
            _ if !self.divergence.is_divergent(op) => {
                let source = copier.source;
                let copy = |region: &Region| {
                    let types = source.types(&region.arguments);
                    b.region(&types, |b, arguments| self.masked(copier, b, region, arguments, active))
                };
                let regions = op.regions.iter().map(copy).collect::<Result<_>>()?;
                Ok(copier.with_regions(b, op, &operands, regions))
            }
            OpKind::If => self.branch(copier, b, op, operands[0], active),
            _ => self.repeat(copier, b, op, &operands, active),
        }
    }

    /// Runs one arm after the other.
    fn branch(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        condition: Value,
        active: Value,
    ) -> Result<Values> {
        let conditions = [condition, b.not(condition)];
        let has_barrier = [0, 1].map(|arm| self.divergence.holds_barrier(&op.regions[arm]));
        let mut yields = [Values::new(), Values::new()];
        // An arm that has no barrier or always returns goes first, so that whoever returns in it has done so by the
        // other's barriers.
        let returns = [0, 1].map(|arm| copier.source.ops_in(&op.regions[arm]).any(|op| op.kind == OpKind::Returned));
        let is_else_first = !has_barrier[1] || (has_barrier[0] && returns[1] && !returns[0]);
        let order = if is_else_first { [1, 0] } else { [0, 1] };
        for arm in order {
            let takes_it = b.apply(OpKind::AndI, &[active, conditions[arm]]);
            let anyone_does = if has_barrier[arm] { self.ballot.any(b, takes_it)? } else { takes_it };
            yields[arm] = or_zeros(b, anyone_does, |b| self.masked(copier, b, &op.regions[arm], &[], takes_it))?;
        }
        Ok(choose(b, condition, &yields[0], &yields[1]))
    }

    /// Runs a loop until the last invocation has left it.
    ///
    /// It becomes an `scf.while` that carries the mask, the loop's own state, and what each invocation last passed from the
    /// test to the body. For one that has left, those are its results.
    fn repeat(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
        active: Value,
    ) -> Result<Values> {
        let is_counted = op.kind == OpKind::For;
        let body = op.regions.last().expect("a loop has a body");
        let passed_types = copier.source.types(&body.arguments);
        let state = if is_counted { [&operands[..1], &operands[3..]].concat() } else { operands.to_vec() };
        let initial = [&[active], &state[..], &zeros(b, &passed_types)].concat();

        let test = b.region(&b.types(&initial), |b, carried| {
            let active = carried[0];
            let (state, earlier) = carried[1..].split_at(state.len());
            let outcome = if is_counted {
                let less = if op.attr == Attr::Unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
                [&[b.cmpi(less, state[0], operands[1])], state].concat()
            } else {
                self.masked(copier, b, &op.regions[0], state, active)?.to_vec()
            };
            let passed = choose(b, active, &outcome[1..], earlier);
            let stays = b.apply(OpKind::AndI, &[active, outcome[0]]);
            Ok([self.ballot.any(b, stays)?, stays].into_iter().chain(passed).collect())
        })?;

        let result_types = b.types(&test.yields[1..]);
        let round = b.region(&result_types, |b, carried| {
            let (&active, passed) = carried.split_first().expect("the mask comes first");
            let mut next = self.masked(copier, b, body, passed, active)?;
            if is_counted {
                next.insert(0, b.apply(OpKind::AddI, &[passed[0], operands[2]]));
            }
            Ok([&[active], &next[..], passed].concat().into())
        })?;
        copier.locate(b, op);
        let results = b.push(OpKind::While, &initial, Attr::None, &result_types, vec![test, round]);
        Ok(results[results.len() - op.results.len()..].into())
    }
}

/// What `then` gives if `condition` holds, and otherwise zeros.
fn or_zeros(b: &mut Builder, condition: Value, then: impl FnOnce(&mut Builder) -> Result<Values>) -> Result<Values> {
    let then = b.region(&[], |b, _| then(b))?;
    let yields = zeros(b, &b.types(&then.yields));
    Ok(b.branch(condition, then, Region { yields, ..Region::default() }))
}

fn zeros(b: &mut Builder, types: &[Type]) -> Values {
    types.iter().map(|&ty| b.constant(ty, 0)).collect()
}

fn choose(b: &mut Builder, condition: Value, then: &[Value], otherwise: &[Value]) -> Values {
    then.iter().zip(otherwise).map(|(&then, &otherwise)| b.select(condition, then, otherwise)).collect()
}
