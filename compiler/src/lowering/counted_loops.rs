//! Writes each `scf.for` as an `scf.while`, which is SPIR-V's one kind of loop. Later passes can then add to its
//! condition.

use vulp_ir::{Attr, Builder, Copier, Function, IntPredicate, Op, OpKind, Result, Rewrite, Value, Values, rewrite};

use crate::regions::counter_predicate;

pub(crate) fn expand_for(kernel: &Function) -> Result<Function> {
    rewrite(kernel, &mut Expander)
}

struct Expander;

impl Rewrite for Expander {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let (OpKind::For, &[start, end, step, ref state @ ..]) = (op.kind, operands) else {
            return copier.keep(self, b, op, operands);
        };
        // The counter becomes the first of the state.
        let initial = [&[start], state].concat();
        let types = b.types(&initial);

        let test = b.region(&types, |b, state| {
            let goes_on = b.cmpi(counter_predicate(op), state[0], end);
            Ok([&[goes_on], state].concat().into())
        })?;
        let body = b.region(&types, |b, state| {
            let mut next = copier.splice(self, b, &op.regions[0], state)?;
            copier.locate(b, op);
            next.insert(0, b.apply(OpKind::AddI, &[state[0], step]));
            Ok(next)
        })?;

        let results = b.push(OpKind::While, &initial, Attr::None, &types, vec![test, body]);
        Ok(results[1..].into())
    }
}

/// A loop of no more trips than this is short.
const FEW_TRIPS: u64 = 64;

/// Whether an `scf.while` counts up, as [`expand_for`] writes it, between constants that allow only a few trips.
pub(super) fn has_few_trips(kernel: &Function, op: &Op) -> bool {
    let [test, body] = &op.regions[..] else { return false };
    let Some(condition) = kernel.definition(test.yields[0]) else { return false };
    let Attr::Int(IntPredicate::Ult | IntPredicate::Slt) = condition.attr else { return false };
    let &[counter, end] = &condition.operands[..] else { return false };
    if test.arguments.first() != Some(&counter) || test.yields.get(1) != Some(&counter) {
        return false;
    }

    let Some(&[previous, step]) = kernel.operands_of(body.yields[0], OpKind::AddI) else { return false };
    let start = op.operands[0];
    let constants = [start, end, step].map(|value| kernel.constant_bits(value));
    previous == body.arguments[0] && matches!(constants, [Some(..=FEW_TRIPS), Some(..=FEW_TRIPS), Some(1..=FEW_TRIPS)])
}
