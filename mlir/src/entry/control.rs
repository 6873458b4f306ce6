//! Branches and loops. They carry the lanes of their values, and a switch becomes a tree of branches.

use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Builder, IntPredicate, Op, Result, Type, Value, Values};

use super::flatten::Flattener;

/// Appends a balanced tree of branches that runs `arm` for the number in `range` that equals the `i32` `number`.
pub(super) fn choose(
    b: &mut Builder,
    number: Value,
    range: std::ops::Range<usize>,
    arm: &mut dyn FnMut(&mut Builder, usize) -> Result<Values>,
) -> Result<Values> {
    if range.len() == 1 {
        return arm(b, range.start);
    }
    let middle = range.start + range.len() / 2;
    let is_low = b.cmpi_constant(IntPredicate::Ult, number, middle as u64);
    let low = b.region(&[], |b, _| choose(b, number, range.start..middle, arm))?;
    let high = b.region(&[], |b, _| choose(b, number, middle..range.end, arm))?;
    Ok(b.branch(is_low, low, high))
}

impl Flattener<'_> {
    /// Copies an op that has regions, and returns the lanes of all its results, which have these `types`.
    pub(super) fn control_flow(&mut self, b: &mut Builder, op: &Op, types: &[Type]) -> Result<Values> {
        let operands = self.carried_lanes(b, &op.operands)?;
        let mut copy_region = |b: &mut Builder, index: usize, types: &[Type]| {
            b.region(types, |b, arguments| self.splice(b, op, index, arguments))
        };
        match op.kind {
            If => {
                let then = copy_region(b, 0, &[])?;
                let otherwise = copy_region(b, 1, &[])?;
                Ok(b.branch(operands[0], then, otherwise))
            }
            While => {
                let before = copy_region(b, 0, &b.types(&operands))?;
                let after = copy_region(b, 1, types)?;
                Ok(b.push(While, &operands, Attr::None, types, vec![before, after]))
            }
            For => self.for_loop(b, op, &operands),
            _ => {
                // A switch. Its default is region 0, and its cases follow.
                let mut chosen = b.constant(Type::I32, 0);
                for (index, &case) in op.attr.integers().iter().enumerate().rev() {
                    let matches = b.cmpi_constant(IntPredicate::Eq, operands[0], case);
                    let region = b.constant(Type::I32, index as u64 + 1);
                    chosen = b.select(matches, region, chosen);
                }
                choose(b, chosen, 0..op.regions.len(), &mut |b, index| self.splice(b, op, index, &[]))
            }
        }
    }

    /// Copies an `scf.for` as a loop with a step of 1, which ends even if the counter of the text would overflow. With
    /// any other step, the copy counts trips, and works out the counter from that.
    fn for_loop(&mut self, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let state = &operands[3..];
        let types = b.types(state);
        let signed = op.attr != Attr::Unsigned;
        let ty = b.ty(operands[0]);
        let wide = ty.stored().ty();
        let [start, end, step] = [0, 1, 2].map(|index| b.resize(operands[index], wide, signed));
        let zero = b.constant(wide, 0);
        let one = b.constant(wide, 1);

        let has_unit_step = b.constant_bits(step) == Some(1);
        let bounds = if has_unit_step {
            [start, end, one]
        } else {
            let is_empty = b.cmpi(if signed { IntPredicate::Sge } else { IntPredicate::Uge }, start, end);
            let advances = b.cmpi(if signed { IntPredicate::Slt } else { IntPredicate::Ult }, zero, step);
            let ends = b.apply(OrI, &[is_empty, advances]);
            b.assert(ends, "the step of this loop is not positive");
            let distance = b.apply(SubI, &[end, start]);
            let trips = b.apply(CeilDivUI, &[distance, step]);
            [zero, b.select(is_empty, zero, trips), one]
        };

        let body = b.region(&[&[wide], &types[..]].concat(), |b, arguments| {
            let mut counter = arguments[0];
            if !has_unit_step {
                let offset = b.apply(MulI, &[counter, step]);
                counter = b.apply(AddI, &[start, offset]);
            }
            let counter = b.resize(counter, ty, signed);
            self.splice(b, op, 0, &[&[counter], &arguments[1..]].concat())
        })?;
        let attr = if signed && has_unit_step { Attr::None } else { Attr::Unsigned };
        Ok(b.push(For, &[&bounds, state].concat(), attr, &types, vec![body]))
    }

    /// Copies the ops of region `index` of `owner` into the current region, and returns the lanes that they yield.
    fn splice(&mut self, b: &mut Builder, owner: &Op, index: usize, arguments: &[Value]) -> Result<Values> {
        let region = &owner.regions[index];
        self.bind(b, &region.arguments, arguments)?;
        for op in self.source.ops_in(region) {
            self.op(b, op)?;
        }
        b.span = owner.span.clone();
        self.carried_lanes(b, &region.yields)
    }

    /// The lanes of values that a branch or loop passes on.
    fn carried_lanes(&self, b: &Builder, values: &[Value]) -> Result<Values> {
        self.check_can_merge(b, values)?;
        Ok(values.iter().flat_map(|&value| self.get(value).to_vec()).collect())
    }
}
