//! Typed SSA with regions for control flow. Ops and their text are MLIR's wherever MLIR has them.

mod builder;
mod elementwise;
mod flow;
mod function;
mod ops;
mod predicate;
mod rewrite;
mod short_float;
mod structurize;
mod types;
mod verify;

pub use builder::Builder;
pub(crate) use builder::Scope;
pub use elementwise::elementwise_kernel;
pub use flow::{Flow, Label, Variable};
pub use function::{Attr, Function, FunctionId, Module, Op, OpId, Region, Span, Table, Value, Values};
pub use ops::{Cast, Class, Form, OpKind};
pub use predicate::{FloatPredicate, IntPredicate};
pub use rewrite::expand;
pub(crate) use rewrite::{Copier, Rewrite, rewrite};
pub use types::{Element, Type};
pub use verify::verify;

/// The deepest that regions may nest, after inlining. It bounds the recursion of every pass, and leaves a
/// margin below 80, past which lavapipe silently computes the wrong thing.
pub const MAX_DEPTH: usize = 64;

/// The most ops that one function may have, after inlining.
pub const MAX_OPS: usize = 1_000_000;
