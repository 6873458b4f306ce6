//! Writes each `scf.for` as an `scf.while`, which is SPIR-V's one kind of loop. Later passes can then add to its condition.

use vulp_ir::{Attr, Builder, Copier, Function, IntPredicate, Op, OpKind, Result, Rewrite, Value, Values, rewrite};

pub(crate) fn expand_for(kernel: &Function) -> Result<Option<Function>> {
    kernel.contains(OpKind::For).then(|| rewrite(kernel, &mut Expander)).transpose()
}

struct Expander;

impl Rewrite for Expander {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let (OpKind::For, &[start, end, step, ref state @ ..]) = (op.kind, operands) else {
            return copier.keep(self, b, op, operands);
        };
        // The counter leads the state.
        let initial = [&[start], state].concat();
        let types = b.types(&initial);
        let less = if op.attr == Attr::Unsigned { IntPredicate::Ult } else { IntPredicate::Slt };
        let test = b.region(&types, |b, state| {
            let goes_on = b.cmpi(less, state[0], end);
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
pub(super) fn is_short(kernel: &Function, op: &Op) -> bool {
    let [test, body] = &op.regions[..] else { return false };
    let small = |value| kernel.constant_bits(value).filter(|&bits| bits <= FEW_TRIPS);
    let Some(condition) = kernel.definition(test.yields[0]) else { return false };
    let (Attr::Int(IntPredicate::Ult | IntPredicate::Slt), &[counter, end]) =
        (&condition.attr, &condition.operands[..])
    else {
        return false;
    };
    if test.arguments.first() != Some(&counter) || test.yields.get(1) != Some(&counter) {
        return false;
    }
    let Some(&[previous, step]) = kernel.operands_of(body.yields[0], OpKind::AddI) else { return false };
    let advances = previous == body.arguments[0] && small(step).is_some_and(|step| step > 0);
    advances && small(op.operands[0]).is_some() && small(end).is_some()
}
