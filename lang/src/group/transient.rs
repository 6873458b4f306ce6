//! Shared arrays whose contents need not last, so that they can share their memory even inside a loop.

#![allow(unreachable_pub, reason = "`twin!` makes public items")]

use vulp_ir::Type;

use super::only_in_kernels;
use crate::trace::{Val, build, group, refer_mut};
use crate::{Data, twin};

/// Like [`shared()`](super::shared()), for an array that is written before it is read, anew in each round of a loop. It is not cleared.
pub fn transient<T: Data>(len: usize) -> &'static mut [T] {
    let _ = len;
    only_in_kernels("shared")
}

twin!(transient, <T: Data>(len: Val<usize>) -> Val<&'static mut [T]> {
    let array = group::shared(len);
    build::<bool, 0>([], |b, []| {
        b.make_last_array_transient();
        b.constant(Type::I1, 1)
    });
    refer_mut(array)
});
