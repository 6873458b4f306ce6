//! Uses what a [`LaunchShape`](crate::LaunchShape) proves.

use vulp_ir::{Attr, Function, IntPredicate, OpKind, Result, Type, Value, expand};

/// Makes invocation ids 32-bit, from which `canonicalize` narrows the arithmetic on them.
pub(crate) fn narrow_ids(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, _, ty| {
        Ok((op.kind == OpKind::GlobalId).then(|| {
            let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I32);
            b.resize(id, ty, false)
        }))
    })
}

/// Decides the comparisons of the invocation id with the length of a buffer in the mask `in_bounds`, each of which has an
/// element for every invocation. `kernel` must be canonical.
pub(crate) fn assume_in_bounds(kernel: &Function, in_bounds: u64) -> Result<Function> {
    let is_below = |f: &Function, id: Value, length: Value| {
        let buffer = f.operands_of(length, OpKind::IndexCastUI).and_then(|cast| f.operands_of(cast[0], OpKind::Dim));
        let buffers = f.body.arguments.iter().filter(|&&parameter| f.ty(parameter).is_memref());
        f.operands_of(id, OpKind::GlobalId).is_some()
            && buffer
                .is_some_and(|dim| (0..u64::BITS).zip(buffers).any(|(k, &b)| b == dim[0] && in_bounds >> k & 1 == 1))
    };
    expand(kernel, |b, op, operands, ty| {
        Ok(match op.attr {
            Attr::Int(IntPredicate::Ult) if is_below(b, operands[0], operands[1]) => Some(b.constant(ty, 1)),
            Attr::Int(IntPredicate::Ule) if is_below(b, operands[1], operands[0]) => Some(b.constant(ty, 0)),
            _ => None,
        })
    })
}
