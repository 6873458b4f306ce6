//! What a real GPU's compiler makes of vulp's kernels, on a machine with no GPU.
//!
//! RADV is Mesa's driver for AMD's GPUs. With `RADV_FORCE_FAMILY` set, it opens a device that runs nothing, but compiles
//! pipelines to machine code and reports on them. Its figures are estimates from that code, and not times.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`pairs`] | Everyday kernels, each in vulp, in GLSL and in plain Rust |
//! | [`math`] | What each math function costs, beside AMD's own |
//! | [`modules`] | Gets the SPIR-V of either side |
//! | [`vulkan`] | Opens a device, and makes pipelines |
//! | [`radv`] | Asks RADV what it made of a module |
//! | [`shader`] | Runs the GLSL, for the test that both sides compute the same |

pub mod math;
pub mod modules;
pub mod pairs;
pub mod radv;
pub mod shader;
pub mod vulkan;

/// Every error here is only shown.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
