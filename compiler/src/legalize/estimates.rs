//! Puts exact quotients and roots in the place of the device's estimates, where those will not do.

use vulp_ir::OpKind::*;
use vulp_ir::{Function, Op, Result, Type};

use crate::Target;
use crate::regions::expand_chosen;

/// An emulated f64 has no instruction to estimate with, and `strict` promises the interpreter's bits. `None` if no
/// estimate is replaced.
pub(crate) fn settle_estimates(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let is_emulated = |op: &Op| kernel.ty(op.results[0]) == Type::F64 && !target.features.float64;
    let is_chosen = |op: &Op| op.kind.is_estimate() && (target.options.strict || is_emulated(op));
    expand_chosen(kernel, is_chosen, |b, op, operands, ty| {
        Ok(match op.kind {
            DivEstimate => b.apply(DivF, operands),
            SqrtEstimate => b.apply(Sqrt, operands),
            _ => {
                let one = b.float(ty, 1.0);
                let root = b.apply(Sqrt, operands);
                b.apply(DivF, &[one, root])
            }
        })
    })
}
