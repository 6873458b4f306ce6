//! Asks for the workgroup's id where a kernel divides the invocation's id by the size of a workgroup.
//!
//! A driver then sees that the result is the same in all lanes, and loads once for them all.

use vulp_ir::{Attr, Function, Op, OpKind, Result, Type, expand};

pub(crate) fn use_group_id(kernel: &Function) -> Result<Option<Function>> {
    if kernel.group_size.is_none() || !kernel.walk(&kernel.body).any(|op| is_group_id(kernel, op)) {
        return Ok(None);
    }
    let rewritten = expand(kernel, |b, op, _, ty| {
        Ok(is_group_id(kernel, op).then(|| b.single(OpKind::GroupId, &[], Attr::None, ty)))
    })?;
    Ok(Some(rewritten))
}

fn is_group_id(kernel: &Function, op: &Op) -> bool {
    let (OpKind::DivUI | OpKind::ShrUI, &[id, second]) = (op.kind, &op.operands[..]) else { return false };
    let Some(bits) = kernel.constant_bits(second) else { return false };
    let divisor = if op.kind == OpKind::DivUI { Some(bits as u32) } else { 1_u32.checked_shl(bits as u32) };
    let is_id = kernel.ty(id) == Type::I32 && kernel.operands_of(id, OpKind::GlobalId).is_some();
    is_id && divisor.is_some() && divisor == kernel.group_size
}
