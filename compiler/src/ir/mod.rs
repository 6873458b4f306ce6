//! Typed SSA with regions for control flow. Ops and their text are MLIR's wherever MLIR has them.

mod builder;
mod dependence;
mod elementwise;
mod flags;
mod float_format;
mod flow;
mod function;
mod generic;
mod module;
mod ops;
mod predicate;
mod report;
mod rewrite;
mod shaped;
mod structurize;
mod types;
mod verify;

pub use builder::Builder;
pub(crate) use builder::Scope;
pub use elementwise::elementwise_kernel;
pub use flags::{Flags, Notes};
pub use float_format::{FloatFormat, Rounding, Specials};
pub use flow::{Flow, Label, Variable};
pub use function::{Attr, Function, Op, OpId, Region, RegionNotes, Span, Table, Value, Values};
pub use generic::{Attribute, Block, Dictionary, Foreign, Name, Operation};
pub use module::{Definer, FunctionId, Header, Module};
pub use ops::{Cast, Class, Form, OpKind};
pub use predicate::{FloatPredicate, IntPredicate};
pub use report::{Caption, MAX_REPORTED, Notation, Report};
pub(crate) use report::{describe, failed_at};
pub use rewrite::expand;
pub(crate) use rewrite::{Copier, Keep, Rewrite, rewrite};
pub use shaped::{Container, Shaped, Signature, Size, list};
pub use types::{Element, Type};
pub use verify::{verify, verify_kernel};

/// The deepest that regions may nest, after inlining. It bounds the recursion of every pass, and leaves a
/// margin below 80, past which lavapipe silently computes the wrong thing.
pub const MAX_DEPTH: usize = 64;

/// The most ops that one function may have, after inlining.
pub const MAX_OPS: usize = 1_000_000;
