//! vulp's compiler: it lowers a kernel's IR for a device, and emits SPIR-V.
//!
//! It knows no device. [`compile`] takes a [`Target`] that describes one, and a [`MathLibrary`].
//!
//! | Module | Job |
//! | --- | --- |
//! | `pipeline` | The order of the passes. Start here. |
//! | `passes` | Fit a kernel to a device and a launch. |
//! | `checks` | Prove, merge and move bounds checks, and narrow indices. |
//! | `link` | Inlines the math library. |
//! | `legalize` | Leaves only ops that have an instruction, with operands for which it is right. |
//! | `fast_math` | Says what an op's flags leave to the driver. |
//! | `quirks` | Repair drivers' bugs. |
//! | `faults` | Imitates those bugs, for tests. |
//! | `emulate` | Does without 64-bit types. |
//! | `repeats` | Finds the copies that inlining has left in a large kernel. |
//! | `lowering` | Spells out what SPIR-V has no form of, such as assertions. |
//! | `spirv`, `export` | The back ends: SPIR-V, and from that WGSL, MSL and HLSL. |
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod checks;
mod context;
mod emulate;
#[cfg(feature = "export")]
pub mod export;
mod fast_math;
mod faults;
mod float_bits;
mod grid_shape;
mod legalize;
mod library;
mod link;
mod lowering;
pub mod passes;
mod pipeline;
mod quirks;
mod regions;
mod repeats;
pub mod spirv;
mod target;

pub use context::Context;
pub use fast_math::needs_no_repair;
pub use faults::{FAULT_NAMES, InjectedFaults};
pub use grid_shape::GridShape;
pub use legalize::watches_subnormals;
pub use library::{MathLibrary, Routine};
pub use pipeline::{PASSES, Pass, compile, linked, lower, premises};
pub use target::{Atomics, Features, LaunchShape, Limits, OperandQuirks, Options, Precision, Quirks, Target, Tuning};
