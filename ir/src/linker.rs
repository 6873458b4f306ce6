//! What passes need of a math library, without knowing one.

use std::sync::Arc;

use crate::{Attr, Function, OpKind, Result, Rounding};

/// Gives the inexact ops their meaning. They have none in the IR itself.
pub trait Linker {
    /// `function` for the interpreter, with the library's body in the place of each such op.
    fn link(&self, function: &Function) -> Result<Function>;

    /// A short polynomial for `op` on f32, if the library has one.
    fn approximation(&self, op: OpKind) -> Option<Arc<Function>>;
}

/// Whether only the math library says what `kind` computes.
pub fn needs_library(kind: OpKind, attr: &Attr) -> bool {
    let is_directed = matches!(attr, &Attr::Rounding(rounding) if rounding != Rounding::NearestEven);
    kind.is_inexact() || kind == OpKind::FPowI || (kind == OpKind::Fma && is_directed)
}
