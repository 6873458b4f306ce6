//! Gives a whole kernel the licence that MLIR's `fastmath<fast>` gives one op. It changes results.

use crate::{Flags, Function, Result, expand};

pub fn fast_math(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        Ok((op.kind.flags() == Flags::FAST).then(|| {
            let result = b.single(op.kind, operands, op.attr.clone(), ty);
            b.annotate(Flags::FAST.into());
            result
        }))
    })
}
