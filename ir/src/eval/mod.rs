//! What each op means. Constant folding and the interpreter share [`evaluate`], so they cannot disagree.

mod group;
mod invocation;
mod memory;
mod races;
mod scalar;

pub use group::{SUBGROUP_SIZE, launch};
pub use invocation::{Failure, call};
pub use memory::Argument;
pub use scalar::{evaluate, identity, is_undefined};
