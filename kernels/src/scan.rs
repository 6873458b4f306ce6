//! Prefix sums. The totals of short runs are scanned first, in the same way, and give each run its start.

use vulp::prelude::*;
use vulp::{Number, group};

use crate::Result;
use crate::shape::check_len;

const RUN: usize = 16;
/// With 8-byte elements, a larger group's tile would not fit the 16 KiB that Vulkan promises.
const GROUP: usize = 64;

/// Sets `sums[i]` to the sum of `x[..=i]`. Integers wrap, and floats are added in an order that only `i` decides.
pub fn inclusive_scan<T: Number>(gpu: &Device, x: &Buffer<T>, sums: &mut Buffer<T>) -> Result<()> {
    check_len("inclusive_scan", "sums", sums.len(), &[x.len()])?;
    scan(gpu, x, true, sums)
}

/// Sets `sums[i]` to the sum of `x[..i]`, likewise.
pub fn exclusive_scan<T: Number>(gpu: &Device, x: &Buffer<T>, sums: &mut Buffer<T>) -> Result<()> {
    check_len("exclusive_scan", "sums", sums.len(), &[x.len()])?;
    scan(gpu, x, false, sums)
}

fn scan<T: Number>(gpu: &Device, x: &Buffer<T>, is_inclusive: bool, sums: &mut Buffer<T>) -> Result<()> {
    let runs = x.len().div_ceil(RUN);
    let mut starts = gpu.zeros(runs)?;
    if runs > 1 {
        let mut totals = gpu.zeros(runs)?;
        // The last run's total starts nothing.
        gpu.launch(runs - 1, total_runs(x, &mut totals))?;
        scan(gpu, &totals, false, &mut starts)?;
    }
    gpu.launch(runs.next_multiple_of(GROUP), scan_runs(x, &starts, is_inclusive, sums))
}

#[kernel]
fn total_runs<T: Number>(x: &[T], totals: &mut [T]) {
    let mut total = T::default();
    for k in 0..RUN {
        total += x[global_id() * RUN + k];
    }
    totals[global_id()] = total;
}

/// A gap after each run puts the runs' first elements in different banks of memory.
#[device]
fn spread(place: usize) -> usize {
    place + place / RUN
}

/// The runs go through a tile, so that neighbouring invocations read and write neighbouring elements.
#[kernel(group_size = GROUP)]
fn scan_runs<T: Number>(x: &[T], starts: &[T], is_inclusive: bool, sums: &mut [T]) {
    let tile = group::shared(GROUP * (RUN + 1));
    let (own, first) = (group::local_id(), group::id() * (GROUP * RUN));
    for k in 0..RUN {
        let place = k * GROUP + own;
        if first + place < x.len() {
            tile[spread(place)] = x[first + place];
        }
    }
    group::barrier();
    if global_id() < starts.len() {
        let (start, mut so_far) = (starts[global_id()], T::default());
        for k in 0..RUN {
            let (place, before) = (own * (RUN + 1) + k, so_far);
            so_far += tile[place];
            tile[place] = start + if is_inclusive { so_far } else { before };
        }
    }
    group::barrier();
    for k in 0..RUN {
        let place = k * GROUP + own;
        if first + place < sums.len() {
            sums[first + place] = tile[spread(place)];
        }
    }
}
