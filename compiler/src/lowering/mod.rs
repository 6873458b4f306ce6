//! The last passes. They spell out what SPIR-V has no form of, so that the emitter only maps ops to instructions.

mod counted_loops;

pub(crate) use counted_loops::{expand_for, is_short};
