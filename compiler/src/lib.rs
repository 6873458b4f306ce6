//! vulp's compiler: the IR, its MLIR text form, the interpreter, the passes and the SPIR-V back end.
//!
//! It knows no device. [`compile`] takes a [`Target`] that describes one, and a [`MathLibrary`].
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

pub mod entry;
mod error;
pub mod eval;
pub mod ir;
mod legalize;
pub mod passes;
pub mod pdl;
mod pipeline;
pub mod spirv;
mod target;
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use pipeline::{compile, lower};
pub use target::{LaunchShape, MathLibrary, Routine, Target};
