//! vulp's compiler: it lowers a kernel's IR for a device, and emits SPIR-V. `pipeline` has the order of its passes.
//!
//! It knows no device. [`compile`] takes a [`Target`] that describes one, and a [`MathLibrary`].
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod emulate;
#[cfg(feature = "export")]
pub mod export;
mod legalize;
mod library;
mod lowering;
pub mod passes;
mod pipeline;
mod quirks;
pub mod spirv;
mod target;

pub use library::{MathLibrary, Routine};
pub use pipeline::{Context, PASSES, Pass, compile, linked, lower};
pub use target::{Features, LaunchShape, Limits, Options, Precision, Quirks, Target, Tuning};
