//! Asks for the workgroup's id where a kernel divides the invocation's id by the size of a workgroup.
//!
//! A driver then sees that the result is the same in all lanes, and loads once for them all.

use vulp_ir::{Attr, Function, Op, OpKind, Result, Type};

use crate::regions::expand_chosen;

/// `None` if the kernel has no such division.
pub(crate) fn use_group_id(kernel: &Function) -> Result<Option<Function>> {
    expand_chosen(
        kernel,
        |op| is_group_id(kernel, op),
        |b, _, _, ty| Ok(b.single(OpKind::GroupId, &[], Attr::None, ty)),
    )
}

/// Whether `op` divides a 32-bit invocation id by the size of a workgroup.
fn is_group_id(kernel: &Function, op: &Op) -> bool {
    let (OpKind::DivUI | OpKind::ShrUI, &[id, second]) = (op.kind, &op.operands[..]) else { return false };
    let Some(bits) = kernel.constant_bits(second) else { return false };
    let divisor = if op.kind == OpKind::DivUI { Some(bits as u32) } else { 1_u32.checked_shl(bits as u32) };
    let is_id = kernel.ty(id) == Type::I32 && kernel.operands_of(id, OpKind::GlobalId).is_some();
    is_id && divisor.is_some() && divisor == kernel.group_size
}
