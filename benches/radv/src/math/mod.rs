//! What one element of a math function costs on a GPU.
//!
//! Most of a function's code is for rare arguments, which a GPU skips. So this compiles y = f(x), cuts out the branches
//! that a warp of ordinary arguments does not take, and counts the *issue slots* of what RADV makes of the rest. The
//! test of a branch that is cut still counts, with a select in the branch's place.

mod common_path;
mod functions;

use vulp::bundle::{self, Target};
use vulp::{Device, Math};
use vulp_compiler::spirv;
use vulp_ir::{OpKind, Type, elementwise_kernel};

use self::common_path::common_path;
pub use self::functions::{FUNCTIONS, MathFunction};
use crate::Result;
use crate::radv::{Radv, Statistics};

/// The libraries and types in which each function is measured.
pub const COLUMNS: [(Math, Type); 4] =
    [(Math::Libclc, Type::F32), (Math::Native, Type::F32), (Math::Libclc, Type::F64), (Math::Native, Type::F64)];

/// The invocations that run in lockstep, so that all of them pay for a branch that one takes.
const LANES: usize = 32;

/// The instructions that RDNA 2 issues at a quarter of its rate, by how their names start.
const QUARTER_RATE: [&str; 10] =
    ["v_rcp", "v_rsq", "v_sqrt", "v_exp", "v_log", "v_sin", "v_cos", "v_mul_lo", "v_mul_hi", "v_mad_u64"];

/// What a function costs.
pub struct Cost {
    /// The issue slots of its common path.
    pub slots: u32,
    /// Whether that path has a loop, whose body is counted once.
    pub has_loop: bool,
    /// The machine code of that path.
    pub assembly: String,
    /// RADV's figures for the kernel with all its branches.
    pub whole: Statistics,
}

/// Measures `function` of a `ty`, as `library` has it for `target`.
pub fn measure(radv: &Radv, function: &MathFunction, library: Math, ty: Type, target: Target) -> Result<Cost> {
    let kernel = elementwise_kernel(function.op, ty).ok_or("the function does not take this type")?;
    let (whole, target) = bundle::__lower(&Device::options().math(library), target, kernel)?;
    let common = common_path(&whole, &ordinary_arguments(function, ty))?;

    let (whole_words, _) = spirv::emit_main(&whole, &target)?;
    let (common_words, _) = spirv::emit_main(&common, &target)?;
    let assembly = radv.assembly(&common_words)?;
    Ok(Cost {
        slots: slots(&assembly)?,
        has_loop: common.contains(OpKind::While),
        assembly,
        whole: radv.statistics(&whole_words)?,
    })
}

/// For each lane, the bytes of each of its arguments.
fn ordinary_arguments(function: &MathFunction, ty: Type) -> Vec<Vec<Vec<u8>>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = |&(low, high): &(f64, f64)| {
        let bits = ty.float_bits(low + (high - low) * rng.f64());
        bits.to_le_bytes()[..ty.stored().bytes()].to_vec()
    };
    (0..LANES).map(|_| function.ranges.iter().map(&mut draw).collect()).collect()
}

/// The issue slots of the vector unit, from the first load to the last store. Loads and scalar instructions have other units.
fn slots(assembly: &str) -> Result<u32> {
    let instructions = Vec::from_iter(assembly.lines().filter_map(|line| line.split_whitespace().next()));
    let is_access =
        |name: &str, kind: &str| ["buffer_", "global_"].iter().any(|unit| name.starts_with(&format!("{unit}{kind}")));
    let first = instructions.iter().position(|name| is_access(name, "load")).ok_or("the kernel loads nothing")?;
    let last = instructions.iter().rposition(|name| is_access(name, "store")).ok_or("the kernel stores nothing")?;
    Ok(instructions[first..last].iter().map(|name| slots_of(name)).sum())
}

/// As on RDNA 2.
fn slots_of(instruction: &str) -> u32 {
    if !instruction.starts_with("v_") {
        0
    } else if instruction.contains("f64") {
        16
    } else if QUARTER_RATE.iter().any(|start| instruction.starts_with(start)) {
        4
    } else {
        1
    }
}
