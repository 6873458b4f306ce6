//! Has each invocation of an elementwise kernel do the work of several neighbours, so that it loads and stores vectors.

use vulp_ir::OpKind::*;
use vulp_ir::{Attr, Builder, Copier, Form, Function, Keep, Op, Result, Type};

use crate::Target;

/// The fewest neighbours that fill a vector of any type.
const MIN_FACTOR: u32 = 4;

/// How many invocations of a legal kernel one can do the work of, which may be 1.
///
/// They must not work together, and must not fail, since a failure names its invocation. Each must access buffers only
/// at its own id, or a GPU would lose more from scattered accesses than it gains.
pub(crate) fn coarsening(kernel: &Function, target: &Target) -> u32 {
    let has_plain_launch =
        kernel.group_size.is_none() && kernel.tiling.is_none() && kernel.addressing == Default::default();
    let can_repeat = |op| {
        // Only an id outside all branches is replaced.
        let is_plain_inside =
            kernel.walk_inside(op).all(|inner| inner.kind != GlobalId && only_computes(kernel, inner));
        accesses_own_element(kernel, op) || (only_computes(kernel, op) && is_plain_inside)
    };

    let size = kernel.all_ops().map(|op| instructions(kernel, op)).sum::<u32>().max(1);
    let most = (target.tuning.coarse_ops / size).min(target.tuning.max_coarsening);
    if most >= MIN_FACTOR && has_plain_launch && kernel.ops_in(&kernel.body).all(can_repeat) {
        1 << most.ilog2()
    } else {
        1
    }
}

/// About how many instructions `op` takes. A select moves one word.
fn instructions(kernel: &Function, op: &Op) -> u32 {
    match op.kind {
        Constant => 0,
        Select => kernel.ty(op.results[0]).bits().div_ceil(32),
        _ => 1,
    }
}

/// Whether `op` loads or stores a buffer's element at the invocation's id.
fn accesses_own_element(kernel: &Function, op: &Op) -> bool {
    let (Load | Store, &[.., memref, index]) = (op.kind, &op.operands[..]) else { return false };
    let Some(&[id]) = kernel.operands_of(index, IndexCastUI) else { return false };
    kernel.operands_of(id, GlobalId).is_some() && kernel.body.arguments.contains(&memref)
}

/// Whether `op` itself needs no loop, no other invocation, and no memory but tables.
fn only_computes(kernel: &Function, op: &Op) -> bool {
    match op.kind {
        Load => kernel.table(op.operands[0]).is_some(),
        For | While | Alloca => false,
        // The coarse form runs over a shorter grid.
        GridSide => false,
        GlobalId => kernel.ty(op.results[0]) == Type::I32,
        kind => !kind.has_effects() && kind.form() != Form::Subgroup,
    }
}

/// `None` if the kernel's [`coarsening`] is 1, as it is for one that is coarse already.
pub(crate) fn coarsen(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let factor = coarsening(kernel, target);
    (factor > 1).then(|| coarsen_by(kernel, factor)).transpose()
}

/// Invocation `i` of the result does the work of those from `factor * i` on. It runs them in lockstep, op by op, which is
/// one order that they might have had.
pub(crate) fn coarsen_by(kernel: &Function, factor: u32) -> Result<Function> {
    let mut b = Builder::like(kernel);
    let mut copiers = Vec::from_iter((0..factor).map(|_| Copier::new(kernel)));
    for copier in &mut copiers {
        copier.bind(&kernel.body.arguments, &b.body.arguments);
    }

    let id = b.single(GlobalId, &[], Attr::None, Type::I32);
    let first = b.with_constant(MulI, id, factor.into());
    for op in kernel.ops_in(&kernel.body) {
        for (offset, copier) in (0..).zip(&mut copiers) {
            if op.kind == GlobalId {
                let own_id = b.with_constant(AddI, first, offset);
                copier.bind(&op.results, &[own_id]);
            } else {
                copier.visit(&mut Keep, &mut b, op)?;
            }
        }
    }
    Ok(b.finish(&[]))
}
