//! Fuses a product with the sum that takes it, where both allow that by `contract`.

use crate::Result;
use crate::ir::{Flags, Function, OpKind, expand};

pub(super) fn uplift_to_fma(function: &Function) -> Result<Function> {
    fuse(function, OpKind::Fma)
}

/// The same for a kernel, in which the target decides whether fusing pays.
pub(crate) fn contract(kernel: Function) -> Result<Function> {
    let allows = kernel.walk(&kernel.body).any(|op| op.notes.flags.has(Flags::CONTRACT));
    if allows { fuse(&kernel, OpKind::MulAdd) } else { Ok(kernel) }
}

fn fuse(function: &Function, fused: OpKind) -> Result<Function> {
    expand(function, |b, op, operands, _| {
        let (OpKind::AddF, &[x, y]) = (op.kind, operands) else { return Ok(None) };
        let found = [[x, y], [y, x]].into_iter().find_map(|[product, addend]| {
            let product = b.definition(product).filter(|product| product.kind == OpKind::MulF)?;
            let flags = product.notes.flags & op.notes.flags;
            flags.has(Flags::CONTRACT).then(|| ([product.operands[0], product.operands[1], addend], flags))
        });
        Ok(found.map(|(operands, flags)| {
            let sum = b.apply(fused, &operands);
            b.annotate(flags.into());
            sum
        }))
    })
}
