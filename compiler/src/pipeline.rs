//! The order of the passes.

use crate::ir::Function;
use crate::legalize::{hide_sources, hide_zeros, legalize};
use crate::passes::{assume_covered, canonicalize, cse, dce, link, narrow_ids, sink};
use crate::spirv::{self, CompiledKernel};
use crate::{LaunchShape, MathLibrary, Result, Target};

/// Compiles a kernel that is verified and makes no calls.
pub fn compile(
    kernel: &Function,
    shape: LaunchShape,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<CompiledKernel> {
    spirv::emit(&lower(kernel, shape, target, library)?, target)
}

/// The IR that [`compile`] turns into SPIR-V, op for op.
pub fn lower(kernel: &Function, shape: LaunchShape, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let kernel = if shape.wide { optimize(kernel)? } else { optimize(&narrow_ids(kernel)?)? };
    // Once more, so that a repeated `sin` is linked once and a dead one needs no library.
    let kernel = optimize(&assume_covered(&kernel, shape.covered)?)?;
    let kernel = canonicalize(&link(&hide_sources(&kernel)?, target, library)?)?;
    let kernel = optimize(&legalize(&kernel, target, library)?)?;
    hide_zeros(&sink(&kernel)?)
}

fn optimize(function: &Function) -> Result<Function> {
    dce(&cse(&canonicalize(function)?)?)
}
