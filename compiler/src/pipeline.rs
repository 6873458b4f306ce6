//! The order of the passes.

use crate::ir::Function;
use crate::legalize::{hide_sources, hide_zeros, legalize};
use crate::passes::{assume_covered, contract, cse, dce, link, merge_branches, narrow_ids, simplify, sink};
use crate::spirv::{self, CompiledKernel};
use crate::{LaunchShape, MathLibrary, Result, Target};

/// Compiles a kernel that is verified and makes no calls.
pub fn compile(
    kernel: &Function,
    shape: LaunchShape,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<CompiledKernel> {
    let (words, mut entries) = spirv::emit(&[("main", &lower(kernel, shape, target, library)?)], target)?;
    let (layout, faults) = entries.remove(0);
    Ok(CompiledKernel { words, layout, faults })
}

/// The IR that [`compile`] turns into SPIR-V, op for op.
pub fn lower(kernel: &Function, shape: LaunchShape, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let kernel = if shape.wide { optimize(kernel)? } else { optimize(&narrow_ids(kernel)?)? };
    // Once more, so that a repeated `sin` is linked once and a dead one needs no library.
    let kernel = optimize(&assume_covered(&kernel, shape.covered)?)?;
    let kernel = simplify(&link(&hide_sources(&contract(kernel)?)?, target, library)?)?;
    let kernel = optimize(&legalize(&kernel, target, library)?)?;
    // `sin` and `cos` of one value branch alike. Once their branches are one, they share the reduction in it.
    let kernel = merge_branches(&kernel)?.map_or(Ok(kernel), |merged| optimize(&merged))?;
    hide_zeros(&sink(&kernel)?)
}

fn optimize(function: &Function) -> Result<Function> {
    dce(&cse(&simplify(function)?)?)
}
