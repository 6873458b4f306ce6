//! Takes away every licence to round in some other way, for `strict`.

use vulp_ir::{Flags, Function, OpKind, Result, expand};

pub(crate) fn drop_fast_math(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        let is_loose = op.notes.flags & Flags::FAST != Flags::NONE || op.kind == OpKind::MulAdd;
        let kind = if op.kind == OpKind::MulAdd { OpKind::Fma } else { op.kind };
        // The copy has no flags.
        Ok(is_loose.then(|| b.single(kind, operands, op.attr.clone(), ty)))
    })
}
