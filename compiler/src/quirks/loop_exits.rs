//! Makes each loop leave with its state alone, if its condition reads memory or other lanes.
//!
//! SwiftShader goes on computing a loop's condition for the lanes that have left, until the last has. Their state stays
//! as it was, but what they load is then zero. So such a condition moves into the body, and its results become state.

use vulp_ir::{Attr, Builder, Copier, Function, Op, OpKind, Result, Rewrite, Type, Value, Values, rewrite};

use crate::regions::{yielding, zeros};

/// `None` if no loop has such a condition.
pub(crate) fn carry_loop_exits(kernel: &Function) -> Result<Option<Function>> {
    if !kernel.all_ops().any(|op| reads_in_condition(kernel, op)) {
        return Ok(None);
    }
    rewrite(kernel, &mut Carrier).map(Some)
}

/// Whether `op` is a loop whose condition reads memory or other lanes.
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
        // The new state is the condition, the results, and then the old state. The body gets all but the condition.
        let result_count = op.results.len();
        let mut initial = vec![b.constant(Type::I1, 1)];
        initial.extend(zeros(b, &copier.source.types(&op.results)));
        initial.extend(operands);

        let types = b.types(&initial);
        let test = b.region(&types, |_, state| Ok(state.into()))?;
        let body = b.region(&types[1..], |b, passed| {
            let old_state = &passed[result_count..];
            let mut outcome = copier.splice(self, b, &op.regions[0], old_state)?;
            let old_body = b.region(&[], |b, _| copier.splice(self, b, &op.regions[1], &outcome[1..]))?;
            let next = b.branch(outcome[0], old_body, yielding(old_state.into()));
            outcome.extend(next);
            Ok(outcome)
        })?;

        copier.locate(b, op);
        let results = b.push(OpKind::While, &initial, Attr::None, &types[1..], vec![test, body]);
        Ok(results[..result_count].into())
    }
}
