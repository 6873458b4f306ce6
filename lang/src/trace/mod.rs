//! Typed values that build IR as a twin computes with them.
//!
//! Whatever makes an op is `#[track_caller]`, which gives the op the line of the user's expression.

mod control;
pub(crate) mod grid;
pub(crate) mod group;
mod methods;
mod node;
mod operators;
mod print;
mod range;
mod tracer;
mod value;

pub use control::*;
pub use group::set_group_size;
pub(crate) use operators::by_type;
pub use operators::{equal, greater, greater_or_equal, less, less_or_equal, not_equal};
pub use print::{Printer, print};
pub use range::*;
pub(crate) use tracer::build;
pub use tracer::{buffer_parameter, parameter, printer_of, set_fast_math, trace_function, trace_kernel};
pub use value::*;
