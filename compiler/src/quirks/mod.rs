//! Repairs for drivers' bugs that take a pass of their own. Each runs only if its [quirk](crate::Quirks) is on.

mod branch_runs;
mod loop_checks;
mod loop_exits;
mod zeros;

pub(crate) use branch_runs::bypass_branch_runs;
pub use loop_checks::check_loops;
pub(crate) use loop_exits::carry_loop_exits;
pub(crate) use zeros::{hide_sources, hide_zeros};
