//! Simplifies branches and counted loops.

use super::Simplifier;
use super::narrowing::is_widened;
use crate::Result;
use crate::ir::{Attr, Builder, Copier, Function, Op, OpKind, Region, Type, Value, Values};
use crate::passes::cost;

/// Doing both arms of a branch is cheaper than branching up to this much work.
const SHORT_BRANCH: u32 = 12;

/// The most ops that unrolling one loop may give.
const SHORT_LOOP: u64 = 256;

impl Simplifier {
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
        if is_short(copier.source, op) {
            let (then, otherwise) = (copier.splice(self, b, then, &[])?, copier.splice(self, b, otherwise, &[])?);
            let select = |(x, y)| self.apply(b, OpKind::Select, &[condition, x, y], b.ty(x));
            return Ok(then.into_iter().zip(otherwise).map(select).collect());
        }

        let first_inside = b.value_count();
        let (then, otherwise) = (copier.region(self, b, then)?, copier.region(self, b, otherwise)?);
        let pairs: Vec<_> = then.yields.iter().copied().zip(otherwise.yields.iter().copied()).collect();
        let results = copier.with_regions(b, op, &[condition], vec![then, otherwise]);
        let simplest = |((x, y), result): ((Value, Value), Value)| {
            if [x, y].iter().all(|&value| value.index() < first_inside || b.constant_bits(value).is_some()) {
                return self.apply(b, OpKind::Select, &[condition, x, y], b.ty(x));
            }
            self.set_maximum(result, self.maximum(b, x).max(self.maximum(b, y)));
            result
        };
        Ok(pairs.into_iter().zip(results).map(simplest).collect())
    }

    pub(super) fn counted_loop(
        &mut self,
        copier: &mut Copier<'_>,
        b: &mut Builder,
        op: &Op,
        operands: &[Value],
    ) -> Result<Values> {
        let (bounds, state) = operands.split_at(3);
        let (body, ty) = (&op.regions[0], b.ty(bounds[0]));
        if b.constant_bits(bounds[2]) != Some(1) {
            return copier.keep(self, b, op, operands);
        }
        if let (Some(start), Some(end)) = (b.constant_bits(bounds[0]), b.constant_bits(bounds[1])) {
            let runs = if op.attr == Attr::Unsigned { start < end } else { ty.signed(start) < ty.signed(end) };
            let trips = if runs { end.wrapping_sub(start) & ty.mask() } else { 0 };
            if unrolls(copier.source, body, trips) {
                return (0..trips).try_fold(state.into(), |mut state: Values, trip| {
                    state.insert(0, b.constant(ty, start.wrapping_add(trip)));
                    copier.splice(self, b, body, &state)
                });
            }
        }

        let unsigned = op.attr == Attr::Unsigned || bounds.iter().all(|&bound| self.is_non_negative(b, bound));
        let narrow = unsigned && bounds.iter().all(|&bound| is_widened(b, bound));
        let operands = [&if narrow { self.low_halves(b, bounds) } else { bounds.into() }, state].concat();
        let region = b.region(&b.types(&operands[2..]), |b, arguments| {
            let mut arguments = Values::from(arguments);
            if unsigned {
                self.set_maximum(arguments[0], self.maximum(b, operands[1]).saturating_sub(1));
                self.loop_ends.insert(arguments[0], operands[1]);
            }
            if narrow {
                arguments[0] = self.apply(b, OpKind::ExtUI, &arguments[..1], Type::I64);
            }
            copier.splice(self, b, body, &arguments)
        })?;
        copier.locate(b, op);
        let attr = if narrow { Attr::Unsigned } else { op.attr.clone() };
        Ok(b.push(OpKind::For, &operands, attr, &b.types(state), vec![region]))
    }
}

fn is_short(f: &Function, branch: &Op) -> bool {
    let mut total = 0;
    branch.regions.iter().flat_map(|region| f.walk(region)).all(|op| {
        total += cost(op);
        total <= SHORT_BRANCH && (op.kind == OpKind::If || f.is_speculatable(op))
    })
}

/// Unrolling turns lookups in a constant array into constants. Only innermost loops qualify, or sizes would multiply.
fn unrolls(f: &Function, body: &Region, trips: u64) -> bool {
    let mut total = trips;
    total <= SHORT_LOOP
        && f.walk(body).all(|op| {
            total += trips * u64::from(cost(op).min(1));
            total <= SHORT_LOOP && !matches!(op.kind, OpKind::For | OpKind::While)
        })
}
