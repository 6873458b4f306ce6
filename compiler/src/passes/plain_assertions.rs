//! Drops the values that assertions report, for a module whose status is one word.

use vulp_ir::{Attr, Builder, Copier, Function, Op, Result, Rewrite, Value, Values, rewrite};

/// Leaves each assertion its condition and its message.
pub fn plain_assertions(function: &Function) -> Result<Function> {
    rewrite(function, &mut DropReports)
}

struct DropReports;

impl Rewrite for DropReports {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let Attr::Report(report) = &op.attr else { return copier.keep(self, b, op, operands) };
        b.assert(operands[0], &report.cause);
        Ok(Values::new())
    }
}
