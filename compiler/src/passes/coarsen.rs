//! Has each invocation of an elementwise kernel do the work of several neighbours, so that it loads and stores vectors.

use vulp_ir::{Attr, Builder, Copier, Form, Function, Keep, Op, OpKind, Result, Type};

use crate::Target;

/// The fewest neighbours that fill a vector of any type.
const LEAST: u32 = 4;

/// How many invocations of a lowered kernel one can stand for, which may be 1.
///
/// They must not meet or fail, since a failure names its invocation. Each must reach buffers only at its own id, or a GPU
/// would lose more from scattered accesses than it gains.
pub(crate) fn coarsening(kernel: &Function, target: &Target) -> u32 {
    let is_own = |op: &Op| {
        let &[.., memref, index] = &op.operands[..] else { return false };
        let is_id = kernel
            .operands_of(index, OpKind::IndexCastUI)
            .and_then(|cast| kernel.operands_of(cast[0], OpKind::GlobalId))
            .is_some();
        is_id && kernel.body.arguments.contains(&memref)
    };
    let is_local = |op: &Op| match op.kind {
        OpKind::Load => kernel.table(op.operands[0]).is_some(),
        OpKind::For | OpKind::While | OpKind::Alloca => false,
        OpKind::GlobalId => kernel.ty(op.results[0]) == Type::I32,
        kind => !kind.has_effects() && kind.form() != Form::Subgroup,
    };
    let suits = |op: &Op| match op.kind {
        OpKind::Load | OpKind::Store if is_own(op) => true,
        // Only an id outside all branches is replaced.
        _ => {
            is_local(op)
                && op
                    .regions
                    .iter()
                    .flat_map(|region| kernel.walk(region))
                    .all(|inner| inner.kind != OpKind::GlobalId && is_local(inner))
        }
    };
    let size = kernel.walk(&kernel.body).filter(|op| op.kind != OpKind::Constant).count().max(1) as u32;
    let most = (target.tuning.coarse_ops / size).min(target.tuning.max_coarsening);
    let is_free = kernel.group_size.is_none() && kernel.addressing == Default::default();
    if most >= LEAST && is_free && kernel.ops_in(&kernel.body).all(suits) { 1 << most.ilog2() } else { 1 }
}

/// Invocation `i` of the result runs those from `factor * i` on in step, which is one order that they might have had.
pub(crate) fn coarsen(kernel: &Function, factor: u32) -> Result<Function> {
    let mut b = Builder::like(kernel);
    let parameters = b.body.arguments.clone();
    let mut copiers = Vec::from_iter((0..factor).map(|_| Copier::new(kernel)));
    copiers.iter_mut().for_each(|copier| copier.bind(&kernel.body.arguments, &parameters));
    let id = b.single(OpKind::GlobalId, &[], Attr::None, Type::I32);
    let first = b.with_constant(OpKind::MulI, id, factor.into());
    for op in kernel.ops_in(&kernel.body) {
        for (offset, copier) in (0..).zip(&mut copiers) {
            if op.kind == OpKind::GlobalId {
                let own = b.with_constant(OpKind::AddI, first, offset);
                copier.bind(&op.results, &[own]);
            } else {
                copier.visit(&mut Keep, &mut b, op)?;
            }
        }
    }
    Ok(b.finish(&[]))
}
