//! Simplifies branches and loops, and carries the ranges of integers into and out of them.

use super::interval::{Range, interval};
use super::narrowing::is_widened;
use super::ranges::{Bounds, is_tracked};
use super::unroll::{is_short_loop, trip_count};
use super::{Aim, Simplifier};
use crate::OpKind::*;
use crate::passes::cost;
use crate::{Attr, Builder, Copier, Function, Op, Region, Result, Type, Value, Values};

/// Doing both arms of a branch is cheaper than branching, up to this [`cost`].
const SHORT_BRANCH: u32 = 12;

impl Simplifier<'_> {
    /// The bounds of each of `values` that has any.
    fn bounds(&self, f: &Function, values: &[Value]) -> Vec<Option<Bounds>> {
        values.iter().map(|&value| is_tracked(f.ty(value)).then(|| self.ranges.usable(f, value))).collect()
    }

    /// Gives each of `values` the bounds that cover its counterpart in every one of `sources`.
    fn merge(&mut self, values: &[Value], sources: &[Vec<Option<Bounds>>]) {
        for (index, &value) in values.iter().enumerate() {
            if let Some(bounds) = sources.iter().filter_map(|source| source[index]).reduce(Bounds::join) {
                self.ranges.set(value, bounds);
            }
        }
    }

    pub(super) fn branch(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        condition: Value,
    ) -> Result<Values> {
        if let Some(holds) = b.constant_bits(condition) {
            return copier.splice(self, b, &op.regions[usize::from(holds == 0)], &[]);
        }
        if self.aim == Aim::Device && !op.is_kept_branch() && is_short_branch(copier.source, op) {
            let then = copier.splice(self, b, &op.regions[0], &[])?;
            let otherwise = copier.splice(self, b, &op.regions[1], &[])?;
            let select = |(x, y)| self.apply(b, Select, &[condition, x, y], b.ty(x));
            return Ok(then.into_iter().zip(otherwise).map(select).collect());
        }

        let first_inside = b.value_count();
        let mut arms = Vec::new();
        let mut sources = Vec::new();
        for (region, outcome) in op.regions.iter().zip([true, false]) {
            let mark = self.ranges.assume(b, condition, outcome);
            let arm = copier.region(self, b, region)?;
            sources.push(self.bounds(b, &arm.yields));
            self.ranges.forget(mark);
            // Without its notes, an empty `else` is not printed.
            arms.push(if arm.ops.is_empty() && arm.yields.is_empty() { Region::default() } else { arm });
        }
        let yields = arms[0].yields.clone().into_iter().zip(arms[1].yields.clone());
        let mut results = copier.with_regions(b, op, &[condition], arms);
        self.merge(&results, &sources);

        // A result that neither arm computes is only a choice between two values.
        for (result, (x, y)) in results.iter_mut().zip(yields) {
            let is_outer = |value: Value| value.index() < first_inside || b.constant_bits(value).is_some();
            if is_outer(x) && is_outer(y) {
                *result = self.apply(b, Select, &[condition, x, y], b.ty(x));
            }
        }
        Ok(results)
    }

    pub(super) fn switch(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, index: Value) -> Result<Values> {
        if let Some(bits) = b.constant_bits(index) {
            // The default is arm 0. Both widths of `index` must pick the same one.
            let cases = op.attr.integers();
            let arm = |mask: u64| cases.iter().position(|case| (case ^ bits) & mask == 0).map_or(0, |case| case + 1);
            if arm(u64::MAX) == arm(u32::MAX.into()) {
                return copier.splice(self, b, &op.regions[arm(u64::MAX)], &[]);
            }
        }
        let arms = copier.regions(self, b, op)?;
        let sources: Vec<_> = arms.iter().map(|arm| self.bounds(b, &arm.yields)).collect();
        let results = copier.with_regions(b, op, &[index], arms);
        self.merge(&results, &sources);
        Ok(results)
    }

    pub(super) fn while_loop(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        state: &[Value],
    ) -> Result<Values> {
        let before = &op.regions[0];
        let after = &op.regions[1];
        if copier.source.constant_bits(before.yields[0]) == Some(0) {
            return Ok(copier.splice(self, b, before, state)?[1..].into());
        }

        let before = copier.region(self, b, before)?;
        let mark = self.ranges.assume(b, before.yields[0], true);
        let entering = self.bounds(b, &before.yields[1..]);
        self.ranges.forget(mark);
        let mut body = b.region(&copier.source.types(&after.arguments), |b, arguments| {
            self.merge(arguments, &[entering]);
            copier.splice(self, b, after, arguments)
        })?;
        body.notes = after.notes.clone();

        let leaving = self.bounds(b, &before.yields[1..]);
        let results = copier.with_regions(b, op, state, vec![before, body]);
        self.merge(&results, &[leaving]);
        Ok(results)
    }

    pub(super) fn counted_loop(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> Result<Values> {
        let ty = b.ty(operands[0]);
        if !ty.is_computable() {
            return copier.keep(self, b, op, operands);
        }
        let body = &op.regions[0];
        let unrolls =
            |&trips: &u64| trips <= 1 || (self.aim == Aim::Device && is_short_loop(copier.source, body, trips));
        let Some(trips) = trip_count(b, op, operands).filter(unrolls) else {
            return self.rolled_loop(copier, b, op, operands);
        };

        let start = b.constant_bits(operands[0]).unwrap_or(0);
        let step = b.constant_bits(operands[2]).unwrap_or(0);
        let mut state = Values::from_slice(&operands[3..]);
        for trip in 0..trips {
            let counter = b.constant(ty, start.wrapping_add(trip.wrapping_mul(step)));
            state.insert(0, counter);
            state = copier.splice(self, b, body, &state)?;
        }
        Ok(state)
    }

    /// Copies an `scf.for`. Its body learns the counter's range, and a 64-bit counter becomes 32-bit if it can.
    fn rolled_loop(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let (controls, state) = operands.split_at(3);
        let body = &op.regions[0];
        let signed = op.attr != Attr::Unsigned;
        let start = self.ranges.usable(b, controls[0]);
        let end = self.ranges.usable(b, controls[1]);

        let narrows = self.aim == Aim::Device
            && b.constant_bits(controls[2]) == Some(1)
            && controls.iter().all(|&control| is_widened(b, control));
        let mut operands = Values::from_slice(operands);
        if narrows {
            for control in &mut operands[..3] {
                *control = self.low_half(b, *control);
            }
        }

        // State that the body hands on as it came, or sets to what it started as, never changes.
        let is_fixed = |k: usize| [body.arguments[1 + k], op.operands[3 + k]].contains(&body.yields[k]);
        let with_fixed_state = |values: &[Value]| -> Values {
            (0..state.len()).map(|k| if is_fixed(k) { state[k] } else { values[k] }).collect()
        };

        let mut region = b.region(&b.types(&operands[2..]), |b, arguments| {
            let mut counter = arguments[0];
            if self.aim >= Aim::Ranges {
                let bounds = Bounds::each(b.ty(counter), |width, ty| {
                    let first = start.0[width].view(signed).low;
                    let last = end.0[width].view(signed).high - 1;
                    Range::wrapping(ty, interval(first, last.max(first)))
                });
                self.ranges.set(counter, bounds);
                if !signed || start.is_non_negative() {
                    self.ranges.set_below(counter, operands[1]);
                }
            }
            if narrows {
                counter = self.apply(b, ExtUI, &[counter], Type::I64);
            }
            let mut inside = with_fixed_state(&arguments[1..]);
            inside.insert(0, counter);
            copier.splice(self, b, body, &inside)
        })?;
        region.notes = body.notes.clone();

        let sources = [self.bounds(b, state), self.bounds(b, &region.yields)];
        let attr = if narrows { Attr::Unsigned } else { op.attr.clone() };
        copier.locate(b, op);
        let results = b.push(For, &operands, attr, &b.types(state), vec![region]);
        b.annotate(op.notes.clone());
        self.merge(&results, &sources);
        Ok(with_fixed_state(&results))
    }
}

/// Whether it is cheap and safe to run both arms of `branch`.
fn is_short_branch(f: &Function, branch: &Op) -> bool {
    let mut total = 0;
    for op in f.walk_inside(branch) {
        let is_safe = match op.kind {
            // A divisor or a position may have lost its guard to what the condition proves, so it must be a constant.
            DivSI | DivUI | RemSI | RemUI | Load => {
                f.is_speculatable(op)
                    && f.constant_bits(op.operands[1]).is_some_and(|bits| bits != f.ty(op.operands[1]).mask())
            }
            // So may a conversion.
            FPToSI => !op.is_in_range(),
            kind => kind == If || kind.is_pure(),
        };
        total += cost(op);
        if total > SHORT_BRANCH || !is_safe {
            return false;
        }
    }
    true
}
