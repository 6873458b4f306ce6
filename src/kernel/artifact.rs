//! A compiled kernel: what a device loads, and a bundle stores.

use vulp_compiler::spirv::{CompiledKernel, EntryPoint, Fault, Layout};
use vulp_ir::{Formatters, Function};

use super::{LoopInputs, Outputs};

pub(crate) struct Artifact {
    /// SPIR-V with the entry point `main`.
    pub words: Vec<u32>,
    pub interface: Interface,
}

/// All that a launch must know of compiled code, besides the kernel's signature.
pub(crate) struct Interface {
    pub layout: Layout,
    /// What each status code means, from 1 up.
    pub faults: Vec<Fault>,
    /// What formats their messages. A bundle has none.
    pub formatters: Formatters,
    /// How many invocations each one of its coarse form stands for, or 1 if it has none.
    pub coarsening: u32,
    /// `None` if the kernel has no loops of its own, so that its size bounds its time.
    pub loops: Option<LoopInputs>,
    pub outputs: Outputs,
}

impl Artifact {
    /// `compiled` was made from `function`.
    pub(crate) fn new(function: &Function, compiled: CompiledKernel) -> Self {
        let CompiledKernel { words, layout, faults, coarsening } = compiled;
        Self { words, interface: Interface { coarsening, ..Interface::new(function, (layout, faults)) } }
    }
}

impl Interface {
    /// Of an entry point that was emitted for `function`, which is as it was before lowering.
    pub(crate) fn new(function: &Function, (layout, faults): EntryPoint) -> Self {
        Self {
            layout,
            faults,
            formatters: function.formatters.clone(),
            coarsening: 1,
            loops: LoopInputs::of(function),
            outputs: Outputs::of(function),
        }
    }
}
