//! Typed values that build IR as a twin computes with them.
//!
//! Whatever makes an op is `#[track_caller]`, which gives the op the line of the user's expression.

mod control;
mod dispatch;
pub(crate) mod grid;
pub(crate) mod group;
mod items;
mod methods;
mod node;
mod operators;
pub mod ops;
mod pattern;
mod print;
mod proof;
mod range;
mod record;
mod reference;
mod sequence;
#[cfg(feature = "half")]
mod short_floats;
mod standard;
mod structure;
mod tracer;
mod value;

pub use control::*;
pub use dispatch::*;
pub use group::set_group_size;
pub use items::*;
pub use operators::*;
pub use ops::{equal, not_equal};
pub use pattern::*;
pub use print::{Printer, print};
pub use proof::*;
pub use range::*;
pub use record::buffer_parameter;
pub use reference::*;
pub use sequence::*;
pub use standard::any_type;
pub use structure::*;
pub(crate) use tracer::build;
pub use tracer::{parameter, printer_of, set_fast_math, trace_function, trace_kernel};
pub use value::*;
