//! The order of the passes, from a kernel as it is written to one whose every op has a SPIR-V instruction.
//!
//! In a debug build, the IR is verified after each pass. Each also logs under the target `vulp::pass::NAME`: its time at
//! the level `debug`, and the IR that it leaves at `trace`.

mod catalog;

use std::borrow::Cow;
use std::time::Instant;

use vulp_ir::{Function, Result, verify_kernel};
use vulp_mlir::text;

pub use self::catalog::PASSES;
use self::catalog::*;
use crate::passes::coarsening;
use crate::spirv::{self, CompiledKernel};
use crate::{LaunchShape, MathLibrary, Target};

/// A pass, and those that run after it only if it had something to do.
type Step = (&'static Pass, &'static [&'static Pass]);

const TIDY: &[&Pass] = &[&SIMPLIFY, &CSE, &DCE];

/// What a kernel means is settled by these, on the device and in the interpreter alike.
const FOR_INTERPRETER: &[Step] =
    &[(&CONVERGE_BARRIERS, &[]), (&DROP_FAST_MATH, &[]), (&REDUCE_PRECISION, &[]), (&LINK, &[])];

const FOR_DEVICE: &[Step] = &[
    // Ops that the device has no form of.
    (&CONVERGE_BARRIERS, &[]),
    (&SPLIT_ATOMICS, &[]),
    (&DROP_FAST_MATH, &[]),
    (&REDUCE_PRECISION, &[]),
    (&SWAP_FLOATS, &[]),
    (&NARROW_SUBGROUP_OPS, &[]),
    // The kernel's own code. It is tidied before it is linked, so that a repeated `sin` is linked once.
    (&NARROW_IDS, &[]),
    (&SIMPLIFY, &[&CSE, &DCE]),
    (&ASSUME_IN_BOUNDS, &[]),
    (&UNROLL, &[&CSE, &DCE]),
    (&CONTRACT, &[]),
    (&HIDE_SOURCES, &[]),
    (&KEEP_INTERMEDIATES, &[]),
    (&GUARD_SUBNORMALS, &[]),
    (&LINK, &[&SIMPLIFY]),
    // Afterwards an op meets only operands for which its instruction is defined and, on this device, right.
    (&EXPAND_DERIVED, &[]),
    (&WIDEN_SHORT_TYPES, &[]),
    (&LINK_MISSING, &[]),
    (&KEEP_SUBNORMALS, &[]),
    (&LINK_CORRECTED, &[]),
    (&GUARD_OPERANDS, &[]),
    (&FLOATS_TO_BITS, TIDY),
    // `sin` and `cos` of one value branch alike. Once their branches are one, they share the reduction in it.
    (&MERGE_BRANCHES, TIDY),
    (&SINK, &[]),
    (&CARRY_LOOP_EXITS, &[]),
    // Types that the device lacks. Hiding an f64's zero takes an `i64`, so that comes before those are split.
    (&ROLL_FLOAT64, &[]),
    (&SOFTEN, &[&GUARD_INTEGERS, &SIMPLIFY, &CSE, &DCE]),
    (&HIDE_ZEROS, &[]),
    (&SPLIT_WORDS, TIDY),
];

/// After these, the emitter only maps ops to instructions.
const FOR_EMITTER: &[Step] = &[
    (&BYPASS_BRANCH_RUNS, &[]),
    (&COARSEN, &[&CSE, &DCE]),
    (&USE_GROUP_ID, &[]),
    // It looks for the assertions that guard a run.
    (&MOVE_VECTORS, &[&DCE]),
    (&EXPAND_FOR, &[]),
    (&CHECK_LOOPS, &[]),
    (&LOWER_FAILURES, &[]),
    (&INDEX_BINDINGS, &[]),
];

/// What a pass may look at besides the kernel.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub shape: LaunchShape,
    pub target: &'a Target,
    pub library: &'a dyn MathLibrary,
}

/// One rewriting of a whole kernel.
pub struct Pass {
    pub name: &'static str,
    log_target: &'static str,
    rewrite: fn(&Function, Context<'_>) -> Result<Option<Function>>,
}

impl Pass {
    /// `None` if it had nothing to do.
    pub fn run(&self, kernel: &Function, context: Context<'_>) -> Result<Option<Function>> {
        let start = Instant::now();
        let Some(rewritten) = (self.rewrite)(kernel, context)? else { return Ok(None) };
        log::debug!(
            target: self.log_target,
            "`{}`: {} ops to {} in {:.1?}", kernel.name, kernel.op_count(), rewritten.op_count(), start.elapsed()
        );
        log::trace!(target: self.log_target, "\n{}", text::print(&rewritten.clone().into()));
        if cfg!(debug_assertions) {
            verify_kernel(&rewritten).map_err(|mut error| {
                error.message = format!("vulp has a bug: after its pass `{}`, {}", self.name, error.message);
                error
            })?;
        }
        Ok(Some(rewritten))
    }
}

fn run(steps: &[Step], mut kernel: Cow<'_, Function>, context: Context<'_>) -> Result<Function> {
    for (pass, followers) in steps {
        let Some(mut rewritten) = pass.run(&kernel, context)? else { continue };
        for follower in *followers {
            rewritten = follower.run(&rewritten, context)?.unwrap_or(rewritten);
        }
        kernel = Cow::Owned(rewritten);
    }
    Ok(kernel.into_owned())
}

/// Compiles a kernel that is verified and makes no calls.
pub fn compile(
    kernel: &Function,
    shape: LaunchShape,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<CompiledKernel> {
    let context = Context { shape, target, library };
    let legal = run(FOR_DEVICE, Cow::Borrowed(kernel), context)?;
    let coarsening = coarsening(&legal, target);
    let lowered = finish(legal, context)?;
    let (words, mut entries) = spirv::emit(&[("main", &lowered)], target)?;
    let (layout, faults) = entries.remove(0);
    Ok(CompiledKernel { words, layout, faults, coarsening })
}

/// The IR that [`compile`] turns into SPIR-V, op for op.
pub fn lower(kernel: &Function, shape: LaunchShape, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let context = Context { shape, target, library };
    finish(run(FOR_DEVICE, Cow::Borrowed(kernel), context)?, context)
}

fn finish(mut legal: Function, context: Context<'_>) -> Result<Function> {
    legal.is_lowered = true;
    run(FOR_EMITTER, Cow::Owned(legal), context)
}

/// The IR that the interpreter runs: a kernel as it is written, with the math library's bodies.
pub fn linked(kernel: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    run(FOR_INTERPRETER, Cow::Borrowed(kernel), Context { shape: LaunchShape::default(), target, library })
}
