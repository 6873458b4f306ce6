//! Passes. Each takes a function and returns one that computes the same bits, unless its file says otherwise.
//!
//! [`Pass`] has those that users can ask for by name.

mod barriers;
mod canonicalize;
mod clear_shared;
mod coarsen;
mod cse;
mod dce;
mod drop_fast_math;
mod expand_ops;
mod extend_to_supported_types;
mod fast_math;
mod inline;
mod launch_shape;
mod link;
mod merge_branches;
mod named;
mod patterns;
mod plain_assertions;
mod polynomial_approximation;
mod racing_store;
mod sincos_fusion;
mod sink;
mod split_atomics;
mod updates;

pub use barriers::converge_barriers;
pub(crate) use canonicalize::simplify_and_unroll;
pub use canonicalize::{canonical, simplify};
pub(crate) use clear_shared::clear;
pub use clear_shared::clear_shared;
pub(crate) use coarsen::{coarsen, coarsening};
pub use cse::cse;
pub use dce::dce;
pub(crate) use drop_fast_math::drop_fast_math;
pub use fast_math::fast_math;
pub use inline::inline;
pub(crate) use launch_shape::{assume_covered, narrow_ids};
pub(crate) use link::call_routine;
pub use link::link;
pub(crate) use merge_branches::merge_branches;
pub use named::Pass;
pub(crate) use patterns::contract;
pub use plain_assertions::plain_assertions;
pub use racing_store::racing_store;
pub use sink::sink;
pub use split_atomics::split_atomics;
pub use updates::atomic_updates;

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
