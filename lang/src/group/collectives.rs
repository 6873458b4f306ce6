//! Sums and scans across a workgroup, in the kernel language. All come from one scan, whose order is fixed.

use std::ops::Add;

use super::transient::transient;
use super::{barrier, local_id, shared, size};
use crate::prelude::device;
use crate::{Data, atomic};

/// The sum of the workgroup's values, as [`reduce()`] gives it.
#[device]
pub fn sum<T: Data + Copy + Add<Output = T>>(value: T) -> T {
    reduce(value, |left, right| left + right)
}

/// The workgroup's values, combined by an `operator` that is associative. Each invocation gets the result.
///
/// The values keep the order of [`local_id()`], so the operator need not commute. They are combined as a balanced tree,
/// which is the same on every device. The call is a [`barrier()`], and invocations that have returned are left out.
#[device]
pub fn reduce<T: Data + Copy>(value: T, operator: impl Fn(T, T) -> T) -> T {
    let prefixes = transient::<T>(size());
    let (_, count) = scan(prefixes, value, operator);
    prefixes[count - 1]
}

/// What [`reduce()`] gives for the invocations up to and including this one.
#[device]
pub fn inclusive_scan<T: Data + Copy>(value: T, operator: impl Fn(T, T) -> T) -> T {
    let prefixes = transient::<T>(size());
    let (rank, _) = scan(prefixes, value, operator);
    prefixes[rank]
}

/// What [`reduce()`] gives for the invocations before this one. The first gets `identity`.
#[device]
pub fn exclusive_scan<T: Data + Copy>(value: T, identity: T, operator: impl Fn(T, T) -> T) -> T {
    let prefixes = transient::<T>(size());
    let (rank, _) = scan(prefixes, value, operator);
    if rank == 0 { identity } else { prefixes[rank - 1] }
}

/// Sklansky's scan. It leaves each invocation's inclusive prefix at its rank, and returns that rank and how many there are.
#[device]
fn scan<T: Data + Copy>(prefixes: &mut [T], value: T, operator: impl Fn(T, T) -> T) -> (usize, usize) {
    // Those that have returned can do no share of the work, so the others close ranks. A bit says who is here.
    let present = shared::<u32>(size().div_ceil(32));
    let own_word = local_id() / 32;
    let own_bit = 1_u32 << (local_id() % 32);
    atomic::or(present, own_word, own_bit);
    // In a loop, this also waits for those that still read the last round's prefixes.
    barrier();
    let mut rank = (present[own_word] & (own_bit - 1)).count_ones();
    let mut count = 0;
    for word in 0..present.len() {
        let in_word = present[word].count_ones();
        count += in_word;
        rank += if word < own_word { in_word } else { 0 };
    }

    let mut prefix = value;
    prefixes[rank as usize] = prefix;
    barrier();
    present[own_word] = 0;

    // At each level, the upper half of a block takes in the lower half's last prefix, which stays as it is.
    for level in 0..32 - (size() as u32 - 1).leading_zeros() {
        if (rank >> level) & 1 == 1 {
            let half_start = rank >> level << level;
            prefix = operator(prefixes[half_start as usize - 1], prefix);
            prefixes[rank as usize] = prefix;
        }
        barrier();
    }
    (rank as usize, count as usize)
}
