//! The order of the passes, from a kernel as it is written to one whose every op has a SPIR-V instruction.
//!
//! In a debug build, the IR is verified after each pass. Each also logs under the target `vulp::pass::NAME`: its time
//! at the level `debug`, and the IR that it leaves at `trace`.

mod catalog;

use std::borrow::Cow;
use std::time::Instant;

use vulp_ir::{Function, Premise, Result, verify_kernel};
use vulp_mlir::text;

pub use self::catalog::PASSES;
use self::catalog::*;
use crate::checks::premises_of;
use crate::passes::{coarsen_by, coarsening};
use crate::spirv::{self, CompiledKernel};
use crate::{Context, LaunchShape, MathLibrary, Target, faults, watches_subnormals};

/// A pass, and those that run after it only if it had something to do.
type Step = (&'static Pass, &'static [&'static Pass]);

const CLEAN_UP: &[&Pass] = &[&SIMPLIFY, &CSE, &DCE];

/// The passes that settle what a kernel means. The device's pipeline has them too.
const FOR_INTERPRETER: &[Step] = &[
    (&CONVERGE_BARRIERS, &[]),
    (&OVERLAY_SHARED, &[&DCE]),
    (&DROP_FAST_MATH, &[]),
    (&REDUCE_PRECISION, &[]),
    (&LINK, &[]),
];

/// These leave the kernel's own code as its checks are proved on.
const FOR_PROOF: &[Step] = &[
    // It comes before the passes that add arrays of their own.
    (&ALLOCATE_ARRAYS, &[]),
    // Ops that the device has no form of.
    (&CONVERGE_BARRIERS, &[]),
    // It needs each barrier to be one that the whole workgroup reaches.
    (&OVERLAY_SHARED, &[&DCE]),
    (&SPLIT_ATOMICS, &[]),
    (&SHORT_ATOMICS, &[]),
    (&DROP_FAST_MATH, &[]),
    (&REDUCE_PRECISION, &[]),
    (&SWAP_FLOATS, &[]),
    (&SINGLE_LANES, &[]),
    (&NARROW_SUBGROUP_OPS, &[]),
    // The kernel's own code. It is cleaned up before it is linked, so that a repeated `sin` is linked once.
    (&NARROW_IDS, &[]),
    (&SIMPLIFY, &[&CSE, &DCE]),
    (&NARROW_LOOP_STATE, CLEAN_UP),
    (&RELAX_FIELD_CLAMPS, CLEAN_UP),
    (&MERGE_CHECKS, &[&DCE, &SIMPLIFY, &CSE]),
];

/// These fit that code to the launch. It still has none of the math library's.
const FOR_LAUNCH: &[Step] = &[
    (&USE_PREMISES, CLEAN_UP),
    (&FIT_GRID, CLEAN_UP),
    (&KEEP_LOW_HALVES, CLEAN_UP),
    // A division moves before it has its guard, which a branch around it could prove needless.
    (&MOVE_INVARIANTS, CLEAN_UP),
    (&LIMIT_TRIPS, CLEAN_UP),
    (&BATCH_COPIES, CLEAN_UP),
    (&CONTRACT, &[]),
    (&HIDE_SOURCES, &[]),
    (&KEEP_INTERMEDIATES, &[]),
    (&ROLL_FUNCTIONS, &[]),
];

/// These keep the subnormals of that code. A loop's own constants are looked at before it.
const FOR_SUBNORMALS: &[Step] = &[(&GUARD_SUBNORMALS, &[&MOVE_INVARIANTS])];

/// These go on to leave a *legal* kernel: one whose ops and types the device computes correctly.
const FOR_DEVICE: &[Step] = &[
    (&LINK, &[&SIMPLIFY]),
    // Afterwards an op meets only operands for which its instruction is defined and, on this device, right.
    (&SETTLE_ESTIMATES, &[]),
    (&EXPAND_DERIVED, &[]),
    (&WIDEN_SHORT_TYPES, &[]),
    // A remainder's routine has such ops of its own.
    (&LINK_MISSING, &[&LINK_MISSING]),
    (&KEEP_SUBNORMALS, &[]),
    (&LINK_SUBNORMAL, &[&EXPAND_DERIVED]),
    // Half of a corrected quotient's work depends only on its divisor.
    (&LINK_CORRECTED, &[&CSE, &MOVE_INVARIANTS]),
    (&GUARD_OPERANDS, &[]),
    (&FLOATS_TO_BITS, CLEAN_UP),
    (&GUARD_SPECIALS, CLEAN_UP),
    (&SIGN_PRODUCTS, CLEAN_UP),
    // `sin` and `cos` of one value branch alike. Once their branches are one, they share the reduction in it.
    (&MERGE_BRANCHES, CLEAN_UP),
    (&SINK, &[]),
    (&ROLL_ROUTINES, &[]),
    (&CARRY_LOOP_EXITS, &[]),
    // Types that the device lacks. Hiding an f64 takes an `i64`, so that comes before those are split.
    (&ROLL_FLOAT64, &[]),
    (&SOFTEN, &[&GUARD_INTEGERS, &SIMPLIFY, &CSE, &DCE]),
    (&FENCE_FAST_MATH, &[&CSE]),
    (&HIDE_ZEROS, &[]),
    (&SPLIT_WORDS, CLEAN_UP),
];

/// These lower a legal kernel, so that the emitter only maps ops to instructions.
const FOR_EMITTER: &[Step] = &[
    (&BYPASS_BRANCH_RUNS, &[]),
    (&COARSEN, &[&CSE, &DCE]),
    (&USE_GROUP_ID, &[]),
    // It must come before `lower-failures`, which puts each store in a branch of its own.
    (&MOVE_VECTORS, &[&DCE]),
    (&EXPAND_FOR, &[]),
    (&CHECK_LOOPS, &[]),
    (&LOWER_FAILURES, &[]),
    (&SHORT_ACCESSES, &[&CSE, &DCE]),
    (&INDEX_BINDINGS, &[]),
];

/// One rewriting of a whole kernel.
pub struct Pass {
    /// As in its log target, and in the name of its test file.
    pub name: &'static str,
    log_target: &'static str,
    rewrite: fn(&Function, Context<'_>) -> Result<Option<Function>>,
}

impl Pass {
    /// Runs, logs and verifies the pass. `None` if it had nothing to do.
    pub fn run(&self, kernel: &Function, context: Context<'_>) -> Result<Option<Function>> {
        let start = Instant::now();
        let Some(rewritten) = (self.rewrite)(kernel, context)? else { return Ok(None) };
        log::debug!(
            target: self.log_target,
            "{} of `{}`: {} ops to {} in {:.1?}", self.name, kernel.name, kernel.op_count(), rewritten.op_count(), start.elapsed()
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
    let (legal, coarsening) = legalize(kernel, context)?;
    let lowered = lower_legal(legal, context)?;

    let (words, (layout, faults)) = spirv::emit_main(&lowered, target)?;
    Ok(CompiledKernel { words, layout, faults, coarsening })
}

/// The IR that [`compile`] turns into SPIR-V, op for op.
pub fn lower(kernel: &Function, shape: LaunchShape, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let context = Context { shape, target, library };
    let (legal, _) = legalize(kernel, context)?;
    lower_legal(legal, context)
}

/// The premises that would make a kernel cheaper, in a launch that is not wide. Those that hold may be
/// [given to it](Function::premises).
pub fn premises(kernel: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Vec<Premise>> {
    let simplified = run(FOR_PROOF, Cow::Borrowed(kernel), Context::without_launch(target, library))?;
    let premises = premises_of(&simplified);
    for premise in &premises {
        log::debug!(target: "vulp::premises", "`{}` is cheaper where {premise}", kernel.name);
    }
    Ok(premises)
}

/// The legal kernel, and its [`coarsening`].
fn legalize(kernel: &Function, context: Context<'_>) -> Result<(Function, u32)> {
    let simplified = run(FOR_PROOF, Cow::Borrowed(kernel), context)?;
    let mut own = run(FOR_LAUNCH, Cow::Owned(simplified), context)?;

    let early_factor = early_coarsening(&own, context)?;
    if let Some(factor) = early_factor.filter(|_| context.shape.coarse) {
        own = coarsen_by(&own, factor)?;
    }
    let guarded = run(FOR_SUBNORMALS, Cow::Owned(own), context)?;
    let legal = run(FOR_DEVICE, Cow::Owned(guarded), context)?;
    let factor = early_factor.unwrap_or_else(|| coarsening(&legal, context.target));
    Ok((legal, factor))
}

/// Arithmetic that is watched for subnormals is coarsened first, so that neighbours share one test and one rare path. This
/// is the factor that it would have without those, if that is more than 1.
fn early_coarsening(own: &Function, context: Context<'_>) -> Result<Option<u32>> {
    let target = context.target;
    // A checked loop could fail, and a failure names one invocation.
    if target.quirks.check_loops || !watches_subnormals(own, target) || coarsening(own, target) == 1 {
        return Ok(None);
    }
    let unguarded = run(FOR_DEVICE, Cow::Borrowed(own), context)?;
    Ok(Some(coarsening(&unguarded, target)).filter(|&factor| factor > 1))
}

fn lower_legal(mut legal: Function, context: Context<'_>) -> Result<Function> {
    legal.is_lowered = true;
    let lowered = run(FOR_EMITTER, Cow::Owned(legal), context)?;
    faults::inject(lowered, context.target)
}

/// The IR that the interpreter runs: a kernel as it is written, with the math library's bodies.
pub fn linked(kernel: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    run(FOR_INTERPRETER, Cow::Borrowed(kernel), Context::without_launch(target, library))
}
