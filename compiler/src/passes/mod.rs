//! The passes that fit a kernel to a device and a launch, apart from those in `legalize` and
//! `emulate`. Each gives a kernel that computes the same bits, unless its file says otherwise.

mod barriers;
mod coarsen;
mod drop_fast_math;
mod launch_shape;
mod link;
mod merge_branches;
mod plain_assertions;
mod sink;
mod split_atomics;

pub(crate) use barriers::converge_barriers;
pub(crate) use coarsen::{coarsen, coarsening};
pub(crate) use drop_fast_math::drop_fast_math;
pub(crate) use launch_shape::{assume_in_bounds, narrow_ids};
pub use link::InterpreterLinker;
pub(crate) use link::{call_routine, link};
pub(crate) use merge_branches::merge_branches;
pub use plain_assertions::plain_assertions;
pub use sink::sink;
pub use split_atomics::split_atomics;

pub use crate::quirks::check_loops;
