//! What each op means. Constant folding and the interpreter share [`evaluate`], so they cannot disagree.

mod interpreter;
mod memory;
mod scalar;

pub use interpreter::{Failure, call, launch};
pub use memory::Argument;
pub use scalar::{evaluate, is_undefined};
