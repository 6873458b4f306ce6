//! The passes that need no device. Each takes a function and returns one that computes the same bits, unless its file
//! says otherwise.

mod arrays;
mod canonicalize;
mod clear_shared;
mod cse;
mod dce;
mod fast_math;
mod inline;
mod racing_store;
mod updates;

pub use arrays::{allocate_arrays, optimize_arrays};
pub use canonicalize::{Aim, canonical, interval, simplify, sweep};
pub use clear_shared::{clear, clear_part, clear_shared, local_id};
pub use cse::cse;
pub use dce::dce;
pub use fast_math::fast_math;
pub use inline::{inline, inline_module};
pub use racing_store::{racing_store, surely_racing_store};
pub use updates::atomic_updates;

use crate::{Op, OpKind};

/// Roughly how many additions `op` costs, without the ops that it holds.
pub fn cost(op: &Op) -> u32 {
    use OpKind::*;
    match op.kind {
        Constant | GetGlobal | Bitcast | IndexCastUI | TruncI | ExtUI | NegF | AbsF => 0,
        kind if kind.is_estimate() => 4,
        DivF | Sqrt | DivSI | DivUI | RemSI | RemUI | Load => 8,
        kind if kind.is_inexact() || matches!(kind, RemF | ProductError) => 50,
        _ => 1,
    }
}
