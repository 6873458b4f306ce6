//! Emits SPIR-V 1.3 for a lowered kernel, op by op.

mod assembly;
mod control;
mod elements;
mod emitter;
mod instructions;
mod interface;
mod layout;
mod limits;
mod module;
mod status;
mod subgroup;
mod vectors;
mod words;
mod workgroup;

pub use assembly::disassemble;
pub(crate) use instructions::has_builtin;
pub use layout::{Field, Layout, Source};
pub use module::float_controls;

use serde::{Deserialize, Serialize};
use spirv_tools::val::Validator;
pub use status::Fault;
pub use vulp_ir::{Origin, STATUS_WORDS};

use vulp_ir::{Error, Function, Result};
pub use workgroup::{check_limits, shared_bytes};

use crate::Target;

/// A module, and all that a launch must know about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompiledKernel {
    pub words: Vec<u32>,
    pub layout: Layout,
    /// What each status code means, from 1 up.
    pub faults: Vec<Fault>,
    /// How many invocations each one of its [coarse](crate::LaunchShape::coarse) form stands for, or 1 if it has none.
    pub coarsening: u32,
}

/// A module with an entry point of the given name for each kernel. Each comes back with its layout, and the meaning
/// of each of its status codes.
pub fn emit(kernels: &[(&str, &Function)], target: &Target) -> Result<(Vec<u32>, Vec<EntryPoint>)> {
    let mut module = module::Module::new(target);
    let emit = |&(name, kernel): &(&str, &Function)| emitter::Emitter::new(&mut module, kernel, target).run(name);
    let entries = kernels.iter().map(emit).collect::<Result<_>>()?;
    let words = module.finish(target).map_err(|why| Error::invalid(&kernels[0].1.span(), why))?;
    Ok((words, entries))
}

pub type EntryPoint = (Layout, Vec<Fault>);

/// Runs the installed `spirv-val` on a module.
pub fn validate(words: &[u32]) -> Result<(), String> {
    let validator = spirv_tools::val::create(Some(spirv_tools::TargetEnv::Vulkan_1_1));
    validator.validate(words, None).map_err(|error| format!("spirv-val, from the package spirv-tools, failed: {error}"))
}
