//! Fails a launch in which the driver has ended a loop early.
//!
//! Mesa 22's lavapipe gives an invocation a budget of iterations, and leaves its loops silently once that is spent. The
//! loop's last condition then still holds, so an assertion after the loop can tell.

use vulp_ir::{
    Attr, Builder, Copier, Function, IntPredicate, Op, OpKind, Result, Rewrite, Type, Value, Values, rewrite,
};

const CUT_SHORT: &str = "the driver ended this loop early (Mesa 22's lavapipe allows an invocation 65,535 iterations \
                         in all). Spread the work over more invocations, or use a newer driver";

/// Checks each `scf.while`, which is what every loop becomes.
pub fn check_loops(kernel: &Function) -> Result<Function> {
    rewrite(kernel, &mut Checker)
}

struct Checker;

impl Rewrite for Checker {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        if op.kind != OpKind::While {
            return copier.keep(self, b, op, operands);
        }
        // The loop gets one more result: its last condition, as a word.
        let test = b.region(&b.types(operands), |b, state| {
            let mut outcome = copier.splice(self, b, &op.regions[0], state)?;
            // The driver would take the condition to be false after the loop. It cannot reason so about this sum.
            let goes_on = b.resize(outcome[0], Type::I32, false);
            let zero = b.single(OpKind::OpaqueZero, &[], Attr::None, Type::I32);
            outcome.push(b.apply(OpKind::AddI, &[goes_on, zero]));
            Ok(outcome)
        })?;
        let types = b.types(&test.yields[1..]);
        let count = op.results.len();
        let body = b.region(&types, |b, passed| copier.splice(self, b, &op.regions[1], &passed[..count]))?;

        copier.locate(b, op);
        let results = b.push(OpKind::While, operands, Attr::None, &types, vec![test, body]);
        let has_finished = b.cmpi_constant(IntPredicate::Eq, results[count], 0);
        b.assert(has_finished, CUT_SHORT);
        Ok(results[..count].into())
    }
}
