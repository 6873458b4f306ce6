//! Typed values that build IR as a twin computes with them.
//!
//! The macros turn each expression of a function into a call of one of these items: `a + b` into `ops::add(a, b)`,
//! and `if c { a } else { b }` into `branch(c, || a, || b)`. A [`Val`] is a typed handle to a `Node`, which this
//! thread's `Tracer` keeps along with the IR so far. The *host* is the CPU, which runs the original function.
//!
//! | Modules | Have |
//! | --- | --- |
//! | `tracer`, `node` | The state of a trace, and what values stand for. They know no Rust types. |
//! | `value`, `held`, `structure`, `sequence`, `reference`, `closure`, `iterator`, `cloning`, `text` | Each kind of value |
//! | `control`, `range`, `pattern` | Branches, loops and patterns |
//! | `operators`, `ops`, `methods`, `float`, `standard` | The twins of the standard library's operators and numbers |
//! | `dispatch`, `proof`, `coercion` | How rustc finds a twin, infers its types, and shows that it is the host's |
//! | `gate`, `constructor` | How a mistake gives one error, and how `Name(a, b)` is told apart |
//!
//! Whatever makes an op is `#[track_caller]`, which gives the op the location of the user's expression.

mod calls;
mod cloning;
mod closure;
mod coercion;
mod constructor;
mod control;
mod dispatch;
mod float;
mod gate;
pub(crate) mod grid;
pub(crate) mod group;
mod held;
mod iterator;
mod message;
mod methods;
mod node;
mod operators;
pub mod ops;
mod overflow;
mod pattern;
mod print;
mod proof;
mod range;
mod reference;
mod sequence;
#[cfg(feature = "half")]
mod short_floats;
mod standard;
mod structure;
mod text;
mod tracer;
mod value;

pub use calls::{ActiveCall, enter, enter_library};
pub use cloning::{Known, NotKnown, cloned_iterator, noting_clone};
pub use closure::*;
pub use coercion::*;
pub use constructor::{CapitalisedFunction, capitalised};
pub use control::*;
pub use dispatch::*;
pub use float::Float;
pub use gate::*;
pub use group::{set_group_shape, set_group_size};
pub use held::*;
pub use iterator::*;
pub use message::{MessagePart, MessageValues, both_sides, check_formatted, message};
pub use node::Form;
pub use operators::*;
pub use ops::{equal, greater, greater_or_equal, less, less_or_equal, not_equal, question};
pub use pattern::*;
pub use print::{Printer, Stream, print};
pub use proof::*;
pub use range::*;
pub use reference::*;
pub use sequence::*;
pub use standard::any_type;
pub use structure::*;
pub(crate) use text::check_saying;
pub use text::text;
pub use tracer::{
    NodeId, ParameterType, Traced, buffer_parameter, element_parameter, parameter, printer_of, set_fast_math,
    trace_checked_kernel, trace_function, trace_kernel,
};
pub(crate) use tracer::{begin_exact, build, end_exact, end_flush_proof};
pub use value::*;
