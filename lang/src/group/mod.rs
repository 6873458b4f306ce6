//! Workgroups: invocations that share fast memory, and can wait for each other.
//!
//! A workgroup is a run of consecutive invocations. It has 128, which every device allows, unless the kernel says
//! `#[kernel(group_size = N)]`. With `#[kernel(group_shape = [W, H])]` or `[W, H, D]` it is a box of the grid instead.
//! A kernel that calls [`shared()`], [`barrier()`], [`reduce()`] or the like must be launched in whole workgroups.
//!
//! All of these functions panic on the host.

mod collectives;
mod transient;

pub use self::collectives::{exclusive_scan, inclusive_scan, reduce, sum};
use crate::trace::{Val, group, refer_mut};
use crate::{Data, twin};

fn only_in_kernels(name: &str) -> ! {
    panic!("`group::{name}()` works only in a kernel, not on the host")
}

/// How many invocations a workgroup has.
pub fn size() -> usize {
    only_in_kernels("size")
}

twin!(size, () -> Val<usize> { group::size() });

/// Which workgroup this is: `global_id() / size()`. Workgroups with a shape are counted with x fastest.
pub fn id() -> usize {
    only_in_kernels("id")
}

twin!(id, () -> Val<usize> { group::id() });

/// This workgroup's `(x, y)` among the others, in a kernel with a `group_shape`. In a 3-D grid, `y` counts on through
/// the layers.
pub fn id_2d() -> (usize, usize) {
    only_in_kernels("id_2d")
}

twin!(id_2d, () -> Val<(usize, usize)> { group::coordinates(2) });

/// This workgroup's `(x, y, z)` among the others, in a kernel with a `group_shape`.
pub fn id_3d() -> (usize, usize, usize) {
    only_in_kernels("id_3d")
}

twin!(id_3d, () -> Val<(usize, usize, usize)> { group::coordinates(3) });

/// Which of its workgroup's invocations this is: `global_id() % size()`. In a workgroup with a shape, they are counted
/// with x fastest.
pub fn local_id() -> usize {
    only_in_kernels("local_id")
}

twin!(local_id, () -> Val<usize> { group::local_id() });

/// This invocation's `(x, y)` within its workgroup, in a kernel with a `group_shape`. If that has three sides, `y`
/// counts on through the layers.
pub fn local_id_2d() -> (usize, usize) {
    only_in_kernels("local_id_2d")
}

twin!(local_id_2d, () -> Val<(usize, usize)> { group::local_coordinates(2) });

/// This invocation's `(x, y, z)` within its workgroup, in a kernel with a `group_shape`.
pub fn local_id_3d() -> (usize, usize, usize) {
    only_in_kernels("local_id_3d")
}

twin!(local_id_3d, () -> Val<(usize, usize, usize)> { group::local_coordinates(3) });

/// How many workgroups the launch has. The launch's sides must each be under 2^32.
pub fn count() -> usize {
    only_in_kernels("count")
}

twin!(count, () -> Val<usize> { group::count() });

/// An array that the invocations of a workgroup share. It holds zeros when the workgroup starts.
///
/// `len` must be a constant, or arithmetic on constants and [`size()`]. Each call in the source has one array, so a
/// loop gets the same one each time round. Arrays that are never alive together take the same memory.
pub fn shared<T: Data>(len: usize) -> &'static mut [T] {
    let _ = len;
    only_in_kernels("shared")
}

twin!(shared, <T: Data>(len: Val<usize>) -> Val<&'static mut [T]> { refer_mut(group::shared(len)) });

/// Waits for the rest of the workgroup. Afterwards each invocation sees what the others stored before it.
///
/// An invocation that has returned from the kernel counts as arrived. The others must all reach it together, or none of
/// them. The launch fails otherwise.
pub fn barrier() {
    only_in_kernels("barrier")
}

twin!(barrier, () -> Val<()> { group::barrier() });
