//! Emits SPIR-V 1.3 for a legalised kernel.

mod control;
mod emitter;
mod instructions;
mod interface;
mod layout;
mod module;

use serde::{Deserialize, Serialize};
use spirv_tools::val::Validator;

pub(crate) use instructions::has_builtin;
pub use layout::{Field, Layout, Source};

use crate::ir::Function;
use crate::{Result, Target};

/// A module, and all that a launch must know about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompiledKernel {
    pub words: Vec<u32>,
    pub layout: Layout,
    /// The message for each status code, from 1 up.
    pub faults: Vec<String>,
}

pub(crate) fn emit(kernel: &Function, target: &Target) -> Result<CompiledKernel> {
    emitter::Emitter::new(kernel, target).run()
}

/// Runs the installed `spirv-val` on a module.
pub fn validate(words: &[u32]) -> Result<(), String> {
    let validator = spirv_tools::val::create(Some(spirv_tools::TargetEnv::Vulkan_1_1));
    validator.validate(words, None).map_err(|error| format!("spirv-val, from the package spirv-tools, failed: {error}"))
}
