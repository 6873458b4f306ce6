//! Passes. Each takes a function and returns one that computes the same bits.

mod canonicalize;
mod cse;
mod dce;
mod inline;
mod launch_shape;
mod link;
mod sink;

pub use canonicalize::canonicalize;
pub use cse::cse;
pub use dce::dce;
pub use inline::inline;
pub(crate) use launch_shape::{assume_covered, narrow_ids};
pub(crate) use link::call_routine;
pub use link::link;
pub use sink::sink;

use crate::ir::{Op, OpKind};

/// Roughly how many additions `op` is worth, without the ops that it holds.
fn cost(op: &Op) -> u32 {
    use OpKind::*;
    match op.kind {
        Constant | GetGlobal | Bitcast | IndexCastUI | TruncI | ExtUI | NegF | AbsF => 0,
        DivF | Sqrt | DivSI | DivUI | RemSI | RemUI | Load => 8,
        kind if kind.is_inexact() || kind == RemF => 50,
        _ => 1,
    }
}
