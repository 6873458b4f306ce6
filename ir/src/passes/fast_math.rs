//! Allows a whole kernel what MLIR's `fastmath<fast>` allows one op. It changes results.

use crate::{Flags, Function, Result, expand};

/// Sets every fast-math flag on each op with one result that can carry them, unless it is [exempt](Flags::EXEMPT).
pub fn fast_math(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        if op.kind.flags() != Flags::FAST {
            return Ok(None);
        }
        let result = b.single(op.kind, operands, op.attr.clone(), ty);
        if !op.notes.flags.has(Flags::EXEMPT) {
            b.annotate(Flags::FAST.into());
        }
        Ok(Some(result))
    })
}
