//! vulp's compiler: the IR, its MLIR text form, the interpreter, the passes and the SPIR-V back end.
//!
//! It knows no device. [`compile`] takes a [`Target`] that describes one, and a [`MathLibrary`].
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod emulate;
pub mod entry;
mod error;
pub mod eval;
pub mod ir;
mod legalize;
mod library;
pub mod passes;
pub mod pdl;
mod pipeline;
pub mod spirv;
mod target;
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use legalize::update_by_swapping;
pub use library::{MathLibrary, Routine};
pub use pipeline::{Context, PASSES, Pass, compile, linked, lower};
pub use target::{LaunchShape, Precision, Reach, Target};
