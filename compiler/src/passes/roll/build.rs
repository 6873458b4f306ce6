//! Builds the loops that have been planned.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;
use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, OpId, OpKind, Region, Result, Span, Type, Value, Values,
};

use super::batch::Order;
use super::is_declaration;
use super::plan::{Body, Plan};
use crate::regions::{Scheduler, stand_in, yielding};

/// A copy of `kernel`, in this `order`, with the loop of each plan in the place of its ops.
pub(super) fn with_loops(kernel: &Function, order: &Order, plans: &[Plan]) -> Result<Function> {
    let plans = plans.iter().map(|plan| (plan.ops[0], plan)).collect();
    Roller { copier: Copier::new(kernel), order, plans, shared_spans: FxHashMap::default() }
        .copy_body(Builder::like(kernel))
}

/// For the location of each assertion that `plan` replaces, the calls that lead to all its copies.
fn shared_spans(kernel: &Function, plan: &Plan) -> FxHashMap<Span, Span> {
    let mut spans = FxHashMap::<Span, Span>::default();
    let ops = plan.ops.iter().map(|&id| kernel.op(id)).flat_map(|op| kernel.walk_inside(op).chain([op]));
    for Op { span, .. } in ops.filter(|op| op.kind == OpKind::Assert) {
        let shared = spans.entry(span.without_calls()).or_insert_with(|| span.clone());
        *shared = shared.with_calls_shared_by(span);
    }
    spans
}

struct Roller<'a> {
    copier: Copier<'a>,
    order: &'a Order,
    /// By the first op that each replaces.
    plans: FxHashMap<OpId, &'a Plan>,
    /// The [`shared_spans`] of the outermost loop that is being built. One copy must not fail with another's calls.
    shared_spans: FxHashMap<Span, Span>,
}

/// What a loop has at hand once a trip has run its body.
struct Trip<'a> {
    plan: &'a Plan,
    counter: Value,
    slots: &'a [Value],
    /// Those of each body.
    results: Vec<Values>,
}

impl<'a> Scheduler<'a> for Roller<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn schedule(&mut self, b: &mut Builder, region: &Region) -> Result<()> {
        let source = self.copier.source;
        let declarations = Vec::from_iter(region.ops.iter().copied().filter(|&id| is_declaration(source.op(id))));
        self.copy_ops(b, &declarations)?;

        let ops = self.order.of(source, region);
        let mut rest = &ops[..];
        while let Some(&id) = rest.first() {
            let plan = self.plans.get(&id).copied();
            match plan {
                Some(plan) if self.shared_spans.is_empty() => {
                    self.shared_spans = shared_spans(source, plan);
                    self.build_loop(b, plan)?;
                    self.shared_spans.clear();
                }
                Some(plan) => self.build_loop(b, plan)?,
                None => self.copy_shared(b, source.op(id))?,
            }
            rest = &rest[plan.map_or(1, |plan| plan.ops.len())..];
        }
        Ok(())
    }
}

impl Roller<'_> {
    fn copy_ops(&mut self, b: &mut Builder, ops: &[OpId]) -> Result<()> {
        let source = self.copier.source;
        for &id in ops {
            let op = source.op(id);
            match op.attr {
                // The builder shares these.
                Attr::Bits(bits) => self.copier.bind(&op.results, &[b.constant(source.ty(op.results[0]), bits)]),
                _ => self.copy_shared(b, op)?,
            }
        }
        Ok(())
    }

    /// Copies an op that may stand for several.
    fn copy_shared(&mut self, b: &mut Builder, op: &Op) -> Result<()> {
        if op.kind == OpKind::Assert
            && let Some(span) = self.shared_spans.get(&op.span.without_calls())
        {
            return self.copy_op(b, &Op { span: span.clone(), ..op.clone() });
        }
        self.copy_op(b, op)
    }

    /// Makes each value of `held` stand for its one of `slots`.
    fn bind_slots(&mut self, held: &[(usize, Value)], slots: &[Value]) {
        for &(slot, value) in held {
            self.copier.bind(&[value], &[slots[slot]]);
        }
    }

    /// `slots` after `writes`.
    fn written(&self, writes: &[(usize, Value)], slots: &[Value]) -> Values {
        let mut slots = Values::from_slice(slots);
        for &(slot, value) in writes {
            slots[slot] = self.copier.get(value);
        }
        slots
    }

    fn build_loop(&mut self, b: &mut Builder, plan: &Plan) -> Result<()> {
        let count = plan.steps.len();
        let empty: Values = plan.slots.iter().map(|&ty| stand_in(b, ty)).collect();
        let initial = self.written(&plan.states[0].writes, &empty);

        let body = b.region(&[&[Type::I32], &plan.slots[..]].concat(), |b, arguments| {
            let mut trip = Trip { plan, counter: arguments[0], slots: &arguments[1..], results: Vec::new() };
            for body in 0..plan.bodies.len() {
                let results = self.run_if_due(b, &trip, body)?;
                trip.results.push(results);
            }
            self.finish_trip(b, &trip, 0..count)
        })?;

        self.copier.locate(b, self.copier.source.op(plan.ops[0]));
        let bounds = [0, count as u64, 1].map(|bound| b.constant(Type::I32, bound));
        let slots = b.push(OpKind::For, &[&bounds[..], &initial].concat(), Attr::Unsigned, &plan.slots, vec![body]);
        self.bind_slots(&plan.states[count].held, &slots);
        Ok(())
    }

    /// Runs a body in the steps that are its own, and gives its results.
    fn run_if_due(&mut self, b: &mut Builder, trip: &Trip<'_>, body: usize) -> Result<Values> {
        let Plan { bodies, steps, .. } = trip.plan;
        if bodies.len() == 1 {
            return self.run(b, &bodies[body], trip.slots);
        }
        let own_steps = steps.iter().enumerate().filter(|(_, step)| step.body == body);
        let mask = b.constant(Type::I32, own_steps.map(|(number, _)| 1 << number).sum());
        let shifted = b.apply(OpKind::ShrUI, &[mask, trip.counter]);
        let bit = b.with_constant(OpKind::AndI, shifted, 1);
        let is_due = b.cmpi_constant(IntPredicate::Ne, bit, 0);

        let due = b.region(&[], |b, _| self.run(b, &bodies[body], trip.slots))?;
        let skipped = b.types(&due.yields).into_iter().map(|ty| stand_in(b, ty)).collect();
        Ok(b.branch(is_due, due, yielding(skipped)))
    }

    fn run(&mut self, b: &mut Builder, body: &Body, slots: &[Value]) -> Result<Values> {
        // Other code may use the values that were this copy's own inputs.
        let parameters: Values = body.parameters.iter().map(|&(_, value)| value).collect();
        let outside = self.copier.get_all(&parameters);
        self.bind_slots(&body.parameters, slots);
        self.copy_ops(b, &body.ops)?;
        self.copier.bind(&parameters, &outside);
        Ok(self.copier.get_all(&body.results))
    }

    /// Finds the trip's step among `steps` by bisection, and runs the code after its copy. Gives the slots for the next.
    fn finish_trip(&mut self, b: &mut Builder, trip: &Trip<'_>, steps: Range<usize>) -> Result<Values> {
        let plan = trip.plan;
        if steps.len() == 1 {
            let step = &plan.steps[steps.start];
            self.bind_slots(&plan.states[steps.start].held, trip.slots);
            self.copier.bind(&step.results, &trip.results[step.body]);
            self.copy_ops(b, &step.after)?;
            return Ok(self.written(&plan.states[steps.end].writes, trip.slots));
        }

        let writes = plan.states[steps.start + 1..=steps.end].iter().flat_map(|state| &state.writes);
        let changed = BTreeSet::from_iter(writes.map(|&(slot, _)| slot));
        let middle = steps.start.midpoint(steps.end);
        let is_early = b.cmpi_constant(IntPredicate::Ult, trip.counter, middle as u64);
        let mut arm = |steps| {
            b.region(&[], |b, _| {
                let slots = self.finish_trip(b, trip, steps)?;
                Ok(changed.iter().map(|&slot| slots[slot]).collect())
            })
        };
        let early = arm(steps.start..middle)?;
        let late = arm(middle..steps.end)?;

        let mut slots = Values::from_slice(trip.slots);
        for (&slot, value) in changed.iter().zip(b.branch(is_early, early, late)) {
            slots[slot] = value;
        }
        Ok(slots)
    }
}
