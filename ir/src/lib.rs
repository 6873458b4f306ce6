//! vulp's IR: typed SSA with regions for control flow. Ops and their text are MLIR's wherever MLIR has them.
//!
//! | To | Start at |
//! | --- | --- |
//! | Read IR | [`Function`], [`Op`], [`Region`] and [`Type`]. [`OpKind`] lists the ops. |
//! | Build it | [`Builder`], or [`Flow`] for code with variables and jumps |
//! | Reach memory | [`Place`], or [`Local`] for an invocation's own variables |
//! | Check it | [`verify()`] |
//! | Run it | [`eval`], the interpreter, which says what each op means |
//! | Transform it | [`rewrite()`] and [`expand`]. [`passes`] has the passes that need no device. |
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

mod addressing;
mod atomics;
mod builder;
mod calls;
mod dependence;
mod elementwise;
mod error;
pub mod eval;
mod flags;
mod float_format;
mod flow;
mod function;
mod generic;
mod grid;
mod linker;
mod local;
mod module;
mod ops;
pub mod passes;
mod place;
mod predicate;
mod premise;
mod report;
mod rewrite;
mod shader;
mod shaped;
mod types;
mod verify;

pub use addressing::Addressing;
pub use atomics::{from_words, to_words, update_by_swapping, update_words};
pub use builder::Builder;
pub use calls::InlinedCall;
pub use elementwise::elementwise_kernel;
pub use error::{Error, ErrorKind, Result};
pub use flags::{Flags, Notes};
pub use float_format::{FloatFormat, Rounding, Specials};
pub use flow::{Flow, Label, Mark, Variable};
pub use function::{Attr, Function, Op, OpId, Region, RegionNotes, Span, SpanDetail, Table, Value, Values};
pub use generic::{Attribute, Block, Dictionary, Foreign, Name, Operation};
pub use grid::{Tiling, id_from_coordinates};
pub use linker::{Linker, needs_library};
pub use local::{Local, Shape};
pub use module::{Definer, FunctionId, Header, Module};
pub use ops::{Cast, Class, Form, OpKind};
pub use place::{Memory, Place, ScalarPlace, Space};
pub use predicate::{FloatPredicate, IntPredicate};
pub use premise::{LaunchSizes, MAX_PREMISES, Premise, Quantity};
pub use report::{
    Caption, Formatter, Formatters, MAX_REPORTED, Notation, Origin, Report, STATUS_WORDS, describe, failed_at,
};
pub use rewrite::{Copier, Keep, Rewrite, expand, rewrite, rewrite_with_parameters};
pub use shader::{Resource, Shader};
pub use shaped::{Container, FunctionType, Shaped, Size, list};
pub use types::{Element, Type};
pub use verify::{verify, verify_kernel};

/// The deepest that regions may nest, after inlining. It bounds the recursion of every pass, and leaves a
/// margin below 80, past which lavapipe silently computes the wrong thing.
pub const MAX_DEPTH: usize = 64;

/// The most ops that one function may have, after inlining.
pub const MAX_OPS: usize = 1_000_000;

/// The most bytes that an invocation's own arrays may take, where they are not in registers. SwiftShader ends
/// the process if four invocations need 512 KiB of stack.
pub const MAX_PRIVATE_BYTES: u64 = 96 << 10;

/// An array of no more scalars than this stays in registers, where selects serve a computed index.
pub const SHORT_ARRAY: u64 = 16;

/// The most that `vulp.load_vector` and `vulp.store_vector` move.
pub const VECTOR_BYTES: u32 = 16;
