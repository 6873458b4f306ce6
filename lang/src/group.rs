//! Workgroups: invocations that share fast memory, and can wait for each other.
//!
//! A workgroup is a run of consecutive invocations. It has 128, which every device allows, unless the kernel says
//! `#[kernel(group_size = N)]`. A kernel that calls [`shared()`] or [`barrier()`] must be launched in whole workgroups.
//!
//! All of these functions panic on the host.

use crate::functions::global_id;
use crate::trace::{Val, group};
use crate::{Element, twin};

fn only_in_kernels(name: &str) -> ! {
    panic!("`group::{name}()` works only in a kernel, not on the host")
}

/// How many invocations a workgroup has.
pub fn size() -> usize {
    only_in_kernels("size")
}

twin!(size, () -> Val<usize> { group::size() });

/// Which workgroup this is: `global_id() / size()`.
pub fn id() -> usize {
    only_in_kernels("id")
}

twin!(id, () -> Val<usize> { global_id::trace() / group::size() });

/// Which of its workgroup's invocations this is: `global_id() % size()`.
pub fn local_id() -> usize {
    only_in_kernels("local_id")
}

twin!(local_id, () -> Val<usize> { global_id::trace() % group::size() });

/// How many workgroups the launch has. The launch's sides must each be under 2^32.
pub fn count() -> usize {
    only_in_kernels("count")
}

twin!(count, () -> Val<usize> { group::count() });

/// An array that the invocations of a workgroup share. It holds zeros when the workgroup starts.
///
/// `len` must be a constant, or arithmetic on constants and [`size()`]. Each call in the source has one array, so a
/// loop gets the same one each time round.
pub fn shared<T: Element>(len: usize) -> &'static mut [T] {
    let _ = len;
    only_in_kernels("shared")
}

twin!(shared, <T: Element>(len: Val<usize>) -> Val<[T]> { group::shared(len) });

/// Waits for the rest of the workgroup. Afterwards each invocation sees what the others stored before it.
///
/// An invocation that has returned from the kernel counts as arrived. The others must all reach it together, or none of
/// them. The launch fails otherwise.
pub fn barrier() {
    only_in_kernels("barrier")
}

twin!(barrier, () -> Val<()> { group::barrier() });
