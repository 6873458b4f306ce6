//! What passes need of a math library, without knowing one.

use std::sync::Arc;

use crate::{Attr, Function, OpKind, Result, Rounding};

/// Gives the inexact ops their meaning. They have none in the IR itself.
pub trait Linker {
    /// A copy of `function` for the interpreter, in which the library's code replaces each such op.
    fn link(&self, function: &Function) -> Result<Function>;

    /// A short polynomial for `op` on f32, if the library has one.
    fn approximation(&self, op: OpKind) -> Option<Arc<Function>>;
}

/// Whether an op has no meaning until it is linked: only the math library says what it computes.
pub fn needs_library(kind: OpKind, attr: &Attr) -> bool {
    let is_directed = matches!(attr, &Attr::Rounding(rounding) if rounding != Rounding::NearestEven);
    kind.is_inexact() || kind == OpKind::FPowI || (kind == OpKind::Fma && is_directed)
}
