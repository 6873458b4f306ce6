//! What each op means. Constant folding and the interpreter share [`evaluate`], so they cannot disagree.

mod interpreter;
mod scalar;

pub use interpreter::{Argument, Failure, call, launch};
pub use scalar::evaluate;
