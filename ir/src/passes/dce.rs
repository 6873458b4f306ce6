//! Removes ops, results and loop state that nothing observable depends on.

use crate::{Builder, Copier, Function, Op, OpId, OpKind, Region, Result, Rewrite, Value, Values, rewrite};

pub fn dce(function: &Function) -> Result<Function> {
    rewrite(function, &mut Liveness::of(function))
}

struct Liveness<'a> {
    function: &'a Function,
    /// The op whose region holds each op.
    parents: Vec<Option<OpId>>,
    /// For the values of ops with regions: the op, and the slot of state that the value belongs to.
    slots: Vec<Option<(OpId, Slot)>>,
    live_ops: Vec<bool>,
    live_values: Vec<bool>,
    pending: Vec<Value>,
}

/// Values that stand at the same place in an op's lists, and so can only be removed together.
#[derive(Clone, Copy)]
enum Slot {
    Result(usize),
    /// An `scf.while`'s operands are separate from its results.
    Entry(usize),
}

impl<'a> Liveness<'a> {
    fn of(function: &'a Function) -> Self {
        let mut this = Self {
            function,
            parents: vec![None; function.op_count()],
            slots: vec![None; function.value_count()],
            live_ops: vec![false; function.op_count()],
            live_values: vec![false; function.value_count()],
            pending: function.body.yields.to_vec(),
        };
        this.scan(&function.body, None);
        while let Some(value) = this.pending.pop() {
            this.mark_value(value);
        }
        this
    }

    fn scan(&mut self, region: &Region, parent: Option<OpId>) {
        for &id in &region.ops {
            let op = self.function.op(id);
            self.parents[id.index()] = parent;
            let mut assign = |values: &[Value], slot: fn(usize) -> Slot| {
                values
                    .iter()
                    .enumerate()
                    .for_each(|(place, value)| self.slots[value.index()] = Some((id, slot(place))));
            };
            match op.kind {
                kind if kind.has_effects() => self.mark_op(id),
                OpKind::If | OpKind::Switch => assign(&op.results, Slot::Result),
                OpKind::For => {
                    [&op.results, &op.regions[0].arguments[1..]].into_iter().for_each(|v| assign(v, Slot::Result))
                }
                OpKind::While => {
                    assign(&op.results, Slot::Result);
                    assign(&op.regions[0].arguments, Slot::Entry);
                    assign(&op.regions[1].arguments, Slot::Result);
                }
                _ => {}
            }
            op.regions.iter().for_each(|region| self.scan(region, Some(id)));
        }
    }

    fn mark_op(&mut self, id: OpId) {
        let mut next = Some(id);
        while let Some(id) = next.filter(|id| !std::mem::replace(&mut self.live_ops[id.index()], true)) {
            let op = self.function.op(id);
            match op.kind {
                OpKind::For => self.pending.extend(op.operands[..3].iter().chain(&op.regions[0].arguments[..1])),
                OpKind::While => self.pending.push(op.regions[0].yields[0]),
                _ => self.pending.extend(&op.operands),
            }
            next = self.parents[id.index()];
        }
    }

    fn mark_value(&mut self, value: Value) {
        if std::mem::replace(&mut self.live_values[value.index()], true) {
            return;
        }
        if let Some(id) = self.function.definition_id(value) {
            self.mark_op(id);
        }
        let Some((id, slot)) = self.slots[value.index()] else { return };
        let Op { kind, operands, results, regions, .. } = self.function.op(id);
        match (kind, slot) {
            (_, Slot::Entry(at)) => self.pending.extend([operands[at], regions[1].yields[at]]),
            (OpKind::If | OpKind::Switch, Slot::Result(at)) => {
                self.pending.extend(regions.iter().map(|arm| arm.yields[at]))
            }
            (OpKind::For, Slot::Result(at)) => self.pending.extend([
                results[at],
                operands[3 + at],
                regions[0].arguments[1 + at],
                regions[0].yields[at],
            ]),
            (_, Slot::Result(at)) => {
                self.pending.extend([results[at], regions[0].yields[1 + at], regions[1].arguments[at]])
            }
        }
    }

    /// The first `fixed` of `values`, and those of the rest whose counterpart in `slots` is live.
    fn filter(&self, values: &[Value], fixed: usize, slots: &[Value]) -> Values {
        let live = values[fixed..].iter().zip(slots).filter(|(_, slot)| self.live_values[slot.index()]);
        values[..fixed].iter().chain(live.map(|(value, _)| value)).copied().collect()
    }
}

impl Rewrite for Liveness<'_> {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if op.regions.is_empty() {
            return copier.keep(self, b, op, operands);
        }
        let (operands, yields) = match op.kind {
            OpKind::For => (self.filter(operands, 3, &op.results), [(0, &op.results); 2]),
            OpKind::While => {
                (self.filter(operands, 0, &op.regions[0].arguments), [(1, &op.results), (0, &op.regions[0].arguments)])
            }
            _ => (operands.into(), [(0, &op.results); 2]),
        };
        let mut regions = Vec::new();
        for (region, (fixed, slots)) in op.regions.iter().zip(yields.into_iter().cycle()) {
            let arguments = self.filter(&region.arguments, 0, &region.arguments);
            let yields = self.filter(&region.yields, fixed, slots);
            regions.push(copier.region(self, b, &Region { arguments, yields, ..region.clone() })?);
        }
        copier.locate(b, op);
        let live = self.filter(&op.results, 0, &op.results);
        let results = b.push(op.kind, &operands, op.attr.clone(), &self.function.types(&live), regions);
        b.annotate(op.notes.clone());
        copier.bind(&live, &results);
        Ok(copier.get_all(&op.results))
    }

    fn skips(&self, id: OpId) -> bool {
        !self.live_ops[id.index()]
    }
}
