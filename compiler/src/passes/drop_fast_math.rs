//! Drops fast-math flags and fuses each `vulp.muladd`, so that under `strict` every op rounds in just one way.

use vulp_ir::{Flags, Function, OpKind, Result, expand};

pub(crate) fn drop_fast_math(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        let kind = match op.kind {
            OpKind::MulAdd => OpKind::Fma,
            kind if op.notes.flags & Flags::FAST != Flags::NONE => kind,
            _ => return Ok(None),
        };
        // A new op has no flags.
        Ok(Some(b.single(kind, operands, op.attr.clone(), ty)))
    })
}
