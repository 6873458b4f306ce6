//! The passes that fit a kernel to a device and a launch, and that optimise it once it is linked. Each gives a kernel
//! that computes the same bits, unless its file says otherwise.
//!
//! The passes that other crates run for themselves are named here too.

mod barriers;
mod batch_copies;
mod coarsen;
mod drop_fast_math;
mod fence_fast_math;
mod fit_grid;
mod launch_shape;
mod merge_branches;
mod overlay;
mod plain_assertions;
mod roll;
mod sink;
mod split_atomics;

pub(crate) use barriers::converge_barriers;
pub(crate) use batch_copies::batch_copies;
pub(crate) use coarsen::{coarsen, coarsen_by, coarsening};
pub(crate) use drop_fast_math::drop_fast_math;
pub(crate) use fence_fast_math::fence_fast_math;
pub(crate) use fit_grid::fit_grid;
pub(crate) use launch_shape::narrow_ids;
pub(crate) use merge_branches::merge_branches;
pub(crate) use overlay::{overlay_shared, starts_clearing};
pub use plain_assertions::plain_assertions;
pub(crate) use roll::{roll_functions, roll_routines};
pub use sink::sink;
pub(crate) use split_atomics::split_atomics;

pub use crate::link::InterpreterLinker;
pub use crate::quirks::check_loops;
