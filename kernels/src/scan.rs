//! Prefix sums. The totals of short runs are scanned first, in the same way, and give each run its start.

use vulp::Number;
use vulp::prelude::*;

use crate::Result;
use crate::shape::check_len;

const RUN: usize = 32;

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
    let (runs, whole_runs) = (x.len().div_ceil(RUN), x.len() / RUN);
    let mut starts = gpu.zeros(runs)?;
    if runs > 1 {
        let mut totals = gpu.zeros(runs)?;
        // The last run's total starts nothing.
        gpu.launch(runs - 1, total_runs(&x.as_chunks(), &mut totals))?;
        scan(gpu, &totals, false, &mut starts)?;
    }
    if whole_runs > 0 {
        gpu.launch(whole_runs, scan_runs(&x.as_chunks(), &starts, is_inclusive, &mut sums.as_chunks_mut()))?;
    }
    gpu.launch(runs - whole_runs, scan_last_run(x, &starts, is_inclusive, sums))
}

#[kernel]
fn total_runs<T: Number>(x: &[[T; RUN]], totals: &mut [T]) {
    let mut total = T::default();
    for term in x[global_id()] {
        total += term;
    }
    totals[global_id()] = total;
}

/// Adds `term` to `so_far`, and returns its element of the scan.
#[device]
fn step<T: Number>(start: T, so_far: &mut T, term: T, is_inclusive: bool) -> T {
    let before = *so_far;
    *so_far += term;
    start + if is_inclusive { *so_far } else { before }
}

#[kernel]
fn scan_runs<T: Number>(x: &[[T; RUN]], starts: &[T], is_inclusive: bool, sums: &mut [[T; RUN]]) {
    let (mut run, start, mut so_far) = (x[global_id()], starts[global_id()], T::default());
    for k in 0..RUN {
        run[k] = step(start, &mut so_far, run[k], is_inclusive);
    }
    sums[global_id()] = run;
}

#[kernel]
fn scan_last_run<T: Number>(x: &[T], starts: &[T], is_inclusive: bool, sums: &mut [T]) {
    let (run, mut so_far) = (x.len() / RUN, T::default());
    for at in run * RUN..x.len() {
        sums[at] = step(starts[run], &mut so_far, x[at], is_inclusive);
    }
}
