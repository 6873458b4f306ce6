//! Simplifies branches and loops.

use super::interval::{Range, interval};
use super::narrowing::is_widened;
use super::ranges::{Bounds, sized};
use super::unroll::{is_array_loop, is_short_loop};
use super::{Aim, Simplifier};
use crate::passes::cost;
use crate::{Attr, Builder, Copier, Function, Op, OpKind, Region, Result, Type, Value, Values};

/// Doing both arms of a branch is cheaper than branching up to this much work.
const SHORT_BRANCH: u32 = 12;

impl Simplifier<'_> {
    fn bounds(&self, f: &Function, values: &[Value]) -> Vec<Option<Bounds>> {
        let is_tracked = |value: &Value| f.ty(*value).is_integer() && f.ty(*value).is_computable();
        values.iter().map(|value| is_tracked(value).then(|| self.ranges.usable(f, *value))).collect()
    }

    /// Gives each of `values` the range that covers its place in every one of `sources`.
    fn merge(&mut self, values: &[Value], sources: &[Vec<Option<Bounds>>]) {
        for (place, &value) in values.iter().enumerate() {
            let bounds = sources.iter().filter_map(|source| source[place]).reduce(Bounds::join);
            bounds.into_iter().for_each(|bounds| self.ranges.set(value, bounds));
        }
    }

    pub(super) fn branch(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        condition: Value,
    ) -> Result<Values> {
        let [then, otherwise] = [&op.regions[0], &op.regions[1]];
        if let Some(holds) = b.constant_bits(condition) {
            return copier.splice(self, b, if holds == 1 { then } else { otherwise }, &[]);
        }
        if self.aim == Aim::Device && is_short(copier.source, op) {
            let then = copier.splice(self, b, then, &[])?;
            let otherwise = copier.splice(self, b, otherwise, &[])?;
            let select = |(x, y)| self.apply(b, OpKind::Select, &[condition, x, y], b.ty(x));
            return Ok(then.into_iter().zip(otherwise).map(select).collect());
        }

        let first_inside = b.value_count();
        let mut arms = Vec::new();
        let mut sources = Vec::new();
        for (region, outcome) in [(then, true), (otherwise, false)] {
            let mark = self.ranges.assume(b, condition, outcome);
            let arm = copier.region(self, b, region)?;
            sources.push(self.bounds(b, &arm.yields));
            self.ranges.forget(mark);
            // Without its notes, an empty `else` is not printed.
            arms.push(if arm.ops.is_empty() && arm.yields.is_empty() { Region::default() } else { arm });
        }
        let pairs: Vec<_> = arms[0].yields.iter().copied().zip(arms[1].yields.iter().copied()).collect();
        let results = copier.with_regions(b, op, &[condition], arms);
        self.merge(&results, &sources);
        let simplest = |((x, y), result): ((Value, Value), Value)| match [x, y]
            .iter()
            .all(|&value| value.index() < first_inside || b.constant_bits(value).is_some())
        {
            true => self.apply(b, OpKind::Select, &[condition, x, y], b.ty(x)),
            false => result,
        };
        Ok(pairs.into_iter().zip(results).map(simplest).collect())
    }

    pub(super) fn switch(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, index: Value) -> Result<Values> {
        let arm = |bits: u64, mask: u64| {
            op.attr.integers().iter().position(|case| (case ^ bits) & mask == 0).map_or(0, |case| case + 1)
        };
        if let Some(bits) = b.constant_bits(index).filter(|&bits| arm(bits, u64::MAX) == arm(bits, u32::MAX.into())) {
            return copier.splice(self, b, &op.regions[arm(bits, u64::MAX)], &[]);
        }
        let arms: Vec<_> = op.regions.iter().map(|region| copier.region(self, b, region)).collect::<Result<_>>()?;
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
        let [before, after] = [&op.regions[0], &op.regions[1]];
        if copier.source.constant_bits(before.yields[0]) == Some(0) {
            return Ok(copier.splice(self, b, before, state)?[1..].into());
        }
        let before = copier.region(self, b, before)?;
        let mark = self.ranges.assume(b, before.yields[0], true);
        let passed = self.bounds(b, &before.yields[1..]);
        self.ranges.forget(mark);
        let copy = b.region(&copier.source.types(&after.arguments), |b, arguments| {
            self.merge(arguments, &[passed]);
            copier.splice(self, b, after, arguments)
        })?;
        let left = self.bounds(b, &before.yields[1..]);
        let results = copier.with_regions(b, op, state, vec![before, Region { notes: after.notes.clone(), ..copy }]);
        self.merge(&results, &[left]);
        Ok(results)
    }

    pub(super) fn counted_loop(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> Result<Values> {
        let (bounds, state) = operands.split_at(3);
        let body = &op.regions[0];
        let ty = b.ty(bounds[0]);
        let signed = op.attr != Attr::Unsigned;
        if !ty.is_computable() {
            return copier.keep(self, b, op, operands);
        }
        let unrolls = |&trips: &u64| {
            trips <= 1
                || (self.aim == Aim::Device && is_short_loop(copier.source, body, trips))
                || (self.unrolls_arrays && is_array_loop(copier.source, body, trips))
        };
        if let Some(trips) = trip_count(b, bounds, signed).filter(unrolls) {
            let [start, step] = [bounds[0], bounds[2]].map(|bound| b.constant_bits(bound).unwrap_or(0));
            return (0..trips).try_fold(state.into(), |mut state: Values, trip| {
                state.insert(0, b.constant(ty, start.wrapping_add(trip.wrapping_mul(step))));
                copier.splice(self, b, body, &state)
            });
        }

        let [start, end] = [bounds[0], bounds[1]].map(|bound| self.ranges.usable(b, bound));
        let is_natural = !signed || start.is_non_negative();
        let narrow = self.aim == Aim::Device
            && b.constant_bits(bounds[2]) == Some(1)
            && bounds.iter().all(|&bound| is_widened(b, bound));
        let operands = [&if narrow { self.low_halves(b, bounds) } else { bounds.into() }, state].concat();
        // State that the body hands on as it came, or sets to what it started as, never changes.
        let is_fixed = |k: usize| [body.arguments[1 + k], op.operands[3 + k]].contains(&body.yields[k]);
        let settled = |values: &[Value]| -> Values {
            (0..state.len()).map(|k| if is_fixed(k) { state[k] } else { values[k] }).collect()
        };

        let region = b.region(&b.types(&operands[2..]), |b, arguments| {
            let counted = Bounds::each(b.ty(arguments[0]), |width, ty| {
                let first = start.0[width].view(signed).low;
                let last = end.0[width].view(signed).high - 1;
                Range::wrapping(ty, interval(first, last.max(first)))
            });
            if self.aim >= Aim::Ranges {
                self.ranges.set(arguments[0], counted);
                if is_natural {
                    self.ranges.set_below(arguments[0], operands[1]);
                }
            }
            let mut inside = settled(&arguments[1..]);
            inside.insert(
                0,
                if narrow { self.apply(b, OpKind::ExtUI, &arguments[..1], Type::I64) } else { arguments[0] },
            );
            copier.splice(self, b, body, &inside)
        })?;
        let sources = [self.bounds(b, state), self.bounds(b, &region.yields)];
        copier.locate(b, op);
        let attr = if narrow { Attr::Unsigned } else { op.attr.clone() };
        let results =
            b.push(OpKind::For, &operands, attr, &b.types(state), vec![Region { notes: body.notes.clone(), ..region }]);
        b.annotate(op.notes.clone());
        self.merge(&results, &sources);
        Ok(settled(&results))
    }
}

/// How often a loop with these start, end and step runs, if that is known and both widths of `index` agree.
pub(super) fn trip_count(f: &Function, bounds: &[Value], signed: bool) -> Option<u64> {
    if bounds[0] == bounds[1] {
        return Some(0);
    }
    let [narrow, wide] = [0, 1].map(|width| {
        let ty = sized(f.ty(bounds[0]), width);
        let read =
            |bound: Value| f.constant_bits(bound).map(|bits| Range::exactly(ty, bits & ty.mask()).view(signed).low);
        let distance = read(bounds[1])? - read(bounds[0])?;
        if distance <= 0 {
            Some(0)
        } else {
            read(bounds[2]).filter(|&step| step > 0).map(|step| ((distance - 1) / step + 1) as u64)
        }
    });
    wide.filter(|_| narrow == wide)
}

fn is_short(f: &Function, branch: &Op) -> bool {
    // A divisor or a position may have lost its guard to what the condition proves.
    let is_safe = |op: &Op| match op.kind {
        OpKind::DivSI | OpKind::DivUI | OpKind::RemSI | OpKind::RemUI | OpKind::Load => {
            f.is_speculatable(op)
                && f.constant_bits(op.operands[1]).is_some_and(|bits| bits != f.ty(op.operands[1]).mask())
        }
        kind => kind == OpKind::If || kind.is_pure(),
    };
    let mut total = 0;
    branch.regions.iter().flat_map(|region| f.walk(region)).all(|op| {
        total += cost(op);
        total <= SHORT_BRANCH && is_safe(op)
    })
}
