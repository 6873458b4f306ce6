//! The order of the passes.

use std::borrow::Cow;

use crate::emulate::{reduce_precision, roll, soften, split_words};
use crate::ir::{Flags, Function, OpKind, Type, expand};
use crate::legalize::{
    bypass_branch_runs, carry_loop_exits, guard_integers, guard_subnormals, hide_sources, hide_zeros, legalize,
    narrow_subgroup_ops, swap_floats,
};
use crate::passes::{
    assume_covered, coarsen, coarsening, contract, converge_barriers, cse, dce, link, merge_branches, narrow_ids,
    simplify, simplify_and_unroll, sink, split_atomics,
};
use crate::spirv::{self, CompiledKernel};
use crate::{LaunchShape, MathLibrary, Precision, Result, Target};

/// Compiles a kernel that is verified and makes no calls.
pub fn compile(
    kernel: &Function,
    shape: LaunchShape,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<CompiledKernel> {
    let lowered = lower(kernel, shape, target, library)?;
    let coarsening = coarsening(&lowered, target);
    let lowered = if shape.coarse { dce(&cse(&coarsen(&lowered, coarsening)?)?)? } else { lowered };
    let (words, mut entries) = spirv::emit(&[("main", &lowered)], target)?;
    let (layout, faults) = entries.remove(0);
    Ok(CompiledKernel { words, layout, faults, coarsening })
}

/// The IR that [`compile`] turns into SPIR-V, op for op.
pub fn lower(kernel: &Function, shape: LaunchShape, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let kernel = converge_barriers(kernel, target)?.map_or(Cow::Borrowed(kernel), Cow::Owned);
    let kernel = split_atomics(&kernel, target)?.map_or(kernel, Cow::Owned);
    let kernel = at_precision(&kernel, target, library)?;
    let kernel = swap_floats(&kernel, target)?.map_or(kernel, Cow::Owned);
    let kernel = narrow_subgroup_ops(&kernel, target)?.map_or(kernel, Cow::Owned);
    let kernel = if shape.wide { optimize(&kernel)? } else { optimize(&narrow_ids(&kernel)?)? };
    // Once more, so that a repeated `sin` is linked once and a dead one needs no library.
    let kernel = dce(&cse(&simplify_and_unroll(&assume_covered(&kernel, shape.covered)?)?)?)?;
    let kernel = guard_subnormals(hide_sources(&contract(kernel)?)?, target, library)?;
    let kernel = simplify(&link(&kernel, target, library)?)?;
    let kernel = optimize(&legalize(&kernel, target, library)?)?;
    // `sin` and `cos` of one value branch alike. Once their branches are one, they share the reduction in it.
    let kernel = merge_branches(&kernel)?.map_or(Ok(kernel), |merged| optimize(&merged))?;
    let kernel = carry_loop_exits(sink(&kernel)?)?;
    bypass_branch_runs(in_device_types(kernel, target, library)?, target)
}

/// Hides the zeros of a legal kernel, and emulates the types that the device lacks.
fn in_device_types(kernel: Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    // Hiding an f64 takes an `i64`.
    let is_wide = |&value: &_| matches!(kernel.ty(value), Type::F64 | Type::I64);
    let has_wide = || kernel.walk(&kernel.body).flat_map(|op| &op.operands).any(is_wide);
    if !target.emulates || (target.float64 && target.int64) || !has_wide() {
        return hide_zeros(&kernel);
    }
    let kernel = if target.float64 { kernel } else { roll(kernel)? };
    let kernel = hide_zeros(&optimize(&guard_integers(&soften(&kernel, target, library)?, target)?)?)?;
    if target.int64 { Ok(kernel) } else { optimize(&split_words(&kernel, target)?) }
}

/// The IR that the interpreter runs: a kernel as it is written, with the math library's bodies.
pub fn linked(kernel: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let kernel = converge_barriers(kernel, target)?.map_or(Cow::Borrowed(kernel), Cow::Owned);
    link(&*at_precision(&kernel, target, library)?, target, library)
}

fn at_precision<'a>(kernel: &'a Function, target: &Target, library: &dyn MathLibrary) -> Result<Cow<'a, Function>> {
    match target.precision {
        Precision::Full if target.strict => as_written(kernel).map(Cow::Owned),
        Precision::Full => Ok(Cow::Borrowed(kernel)),
        _ => reduce_precision(kernel, target, library).map(Cow::Owned),
    }
}

/// Takes away every licence to round in some other way.
fn as_written(kernel: &Function) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        let (is_loose, is_either) = (op.notes.flags & Flags::FAST != Flags::NONE, op.kind == OpKind::MulAdd);
        Ok((is_loose || is_either)
            .then(|| b.single(if is_either { OpKind::Fma } else { op.kind }, operands, op.attr.clone(), ty)))
    })
}

fn optimize(function: &Function) -> Result<Function> {
    dce(&cse(&simplify(function)?)?)
}
