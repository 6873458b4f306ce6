//! Branches and loops.

use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Builder, IntPredicate, Op, Region, Result, Type, Value, Values};

use super::flatten::Flattener;

/// Appends a loop from `start` up to `end` by `step`, which ends even if its counter would overflow. `body` gets the
/// counter and the state, and returns the next state.
pub(super) fn counted_loop(
    b: &mut Builder,
    [start, end, step]: [Value; 3],
    signed: bool,
    state: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Result<Values>,
) -> Result<Values> {
    let ty = b.ty(start);
    let types = b.types(state);
    let wide = ty.stored().ty();
    let [start, end, step] = [start, end, step].map(|bound| b.resize(bound, wide, signed));
    let zero = b.constant(wide, 0);
    let one = b.constant(wide, 1);
    let counts_itself = b.constant_bits(step) == Some(1);
    let bounds = if counts_itself {
        [start, end, one]
    } else {
        let [less, at_least] =
            if signed { [IntPredicate::Slt, IntPredicate::Sge] } else { [IntPredicate::Ult, IntPredicate::Uge] };
        let is_empty = b.cmpi(at_least, start, end);
        let advances = b.cmpi(less, zero, step);
        let ends = b.apply(OrI, &[is_empty, advances]);
        b.assert(ends, "the step of this loop is not positive");
        let distance = b.apply(SubI, &[end, start]);
        let trips = b.apply(CeilDivUI, &[distance, step]);
        [zero, b.select(is_empty, zero, trips), one]
    };
    let region = b.region(&[&[wide], &types[..]].concat(), |b, arguments| {
        let mut counter = arguments[0];
        if !counts_itself {
            let offset = b.apply(MulI, &[counter, step]);
            counter = b.apply(AddI, &[start, offset]);
        }
        let counter = b.resize(counter, ty, signed);
        body(b, counter, &arguments[1..])
    })?;
    let attr = if signed && counts_itself { Attr::None } else { Attr::Unsigned };
    Ok(b.push(For, &[&bounds, state].concat(), attr, &types, vec![region]))
}

/// Appends a balanced tree of branches that runs `arm` for the number in `range` that equals the `i32` `number`.
pub(super) fn choose(
    b: &mut Builder,
    number: Value,
    range: std::ops::Range<usize>,
    arm: &mut impl FnMut(&mut Builder, usize) -> Result<Values>,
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
    /// The scalars of values that a branch or loop passes on.
    fn passed(&self, b: &Builder, values: &[Value]) -> Result<Values> {
        self.memories.check_merged(b, self.source, values.iter().map(|&value| (value, self.scalar(value))))?;
        Ok(values.iter().flat_map(|&value| self.get(value).to_vec()).collect())
    }

    fn splice(&mut self, b: &mut Builder, owner: &Op, region: &Region, arguments: &[Value]) -> Result<Values> {
        self.bind(b, &region.arguments, arguments)?;
        self.source.ops_in(region).try_for_each(|op| self.op(b, op))?;
        b.span = owner.span.clone();
        self.passed(b, &region.yields)
    }

    /// `types` are those of the scalars that stand for the results.
    pub(super) fn control(&mut self, b: &mut Builder, op: &Op, types: &[Type]) -> Result<Values> {
        let operands = self.passed(b, &op.operands)?;
        let mut copy = |b: &mut Builder, part: usize, types: &[Type]| {
            b.region(types, |b, arguments| self.splice(b, op, &op.regions[part], arguments))
        };
        match op.kind {
            If => {
                let then = copy(b, 0, &[])?;
                let otherwise = copy(b, 1, &[])?;
                Ok(b.branch(operands[0], then, otherwise))
            }
            While => {
                let regions = vec![copy(b, 0, &b.types(&operands))?, copy(b, 1, types)?];
                Ok(b.push(While, &operands, Attr::None, types, regions))
            }
            For => {
                let bounds = [operands[0], operands[1], operands[2]];
                let signed = op.attr != Attr::Unsigned;
                counted_loop(b, bounds, signed, &operands[3..], |b, counter, state| {
                    self.splice(b, op, &op.regions[0], &[&[counter], state].concat())
                })
            }
            _ => {
                let mut part = b.constant(Type::I32, 0);
                for (place, &case) in op.attr.integers().iter().enumerate().rev() {
                    let matches = b.cmpi_constant(IntPredicate::Eq, operands[0], case);
                    let own = b.constant(Type::I32, place as u64 + 1);
                    part = b.select(matches, own, part);
                }
                choose(b, part, 0..op.regions.len(), &mut |b, part| self.splice(b, op, &op.regions[part], &[]))
            }
        }
    }
}
