//! Makes each loop leave with its state alone, if its condition reads memory or other lanes.
//!
//! SwiftShader goes on computing a loop's condition for the lanes that have left, until the last has. Their state stays
//! as it was, but what they load is then zero. So such a condition moves into the body, and its results become state.

use vulp_ir::{Attr, Builder, Copier, Function, Op, OpKind, Region, Result, Rewrite, Type, Value, Values, rewrite};

pub(crate) fn carry_loop_exits(kernel: &Function) -> Result<Option<Function>> {
    let has_any = kernel.walk(&kernel.body).any(|op| reads_in_condition(kernel, op));
    has_any.then(|| rewrite(kernel, &mut Carrier)).transpose()
}

fn reads_in_condition(kernel: &Function, op: &Op) -> bool {
    let reads = |op: &Op| !op.kind.is_pure() && op.regions.is_empty() && !op.results.is_empty();
    op.kind == OpKind::While && kernel.ops_in(&op.regions[0]).any(reads)
}

struct Carrier;

impl Rewrite for Carrier {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if !reads_in_condition(copier.source, op) {
            return copier.keep(self, b, op, operands);
        }
        // The new state is the condition, the results, and then the old state.
        let mut initial = vec![b.constant(Type::I1, 1)];
        initial.extend(op.results.iter().map(|&result| b.constant(copier.source.ty(result), 0)));
        let old_state = initial.len();
        initial.extend(operands);

        let types = b.types(&initial);
        let test = b.region(&types, |_, state| Ok(state.into()))?;
        let round = b.region(&types[1..], |b, state| {
            let state = &state[old_state - 1..];
            let mut outcome = copier.splice(self, b, &op.regions[0], state)?;
            let body = b.region(&[], |b, _| copier.splice(self, b, &op.regions[1], &outcome[1..]))?;
            outcome.extend(b.branch(outcome[0], body, Region { yields: state.into(), ..Region::default() }));
            Ok(outcome)
        })?;
        copier.locate(b, op);
        Ok(b.push(OpKind::While, &initial, Attr::None, &types[1..], vec![test, round])[..old_state - 1].into())
    }
}
