//! Prefix sums. The totals of short runs are scanned first, in the same way, and give each run its start.

use vulp::Number;
use vulp::prelude::*;

use crate::Result;
use crate::accumulator::{convert, is_short_float};
use crate::shape::check_len;

/// How many neighbouring elements an invocation adds up.
const RUN: usize = 32;

// Whether a sum includes its own element. It is a kernel's parameter, so that both scans share their kernels.
const INCLUSIVE: bool = true;
const EXCLUSIVE: bool = false;

/// Sets `sums[i]` to the sum of `x[..=i]`. Integers wrap, and floats are added in an order that only `i` decides.
///
/// `f16` and `bf16` are added in `f32`, and each sum is rounded once.
pub fn inclusive_scan<T: Number>(gpu: &Device, x: &Buffer<T>, sums: &mut Buffer<T>) -> Result<()> {
    check_len("inclusive_scan", "sums", sums.len(), &[x.len()])?;
    scan(gpu, x, INCLUSIVE, sums)
}

/// Sets `sums[i]` to the sum of `x[..i]`, likewise.
pub fn exclusive_scan<T: Number>(gpu: &Device, x: &Buffer<T>, sums: &mut Buffer<T>) -> Result<()> {
    check_len("exclusive_scan", "sums", sums.len(), &[x.len()])?;
    scan(gpu, x, EXCLUSIVE, sums)
}

fn scan<T: Number>(gpu: &Device, x: &Buffer<T>, is_inclusive: bool, sums: &mut Buffer<T>) -> Result<()> {
    sums.discard()?;
    if const { is_short_float::<T>() } {
        by_runs::<T, f32>(gpu, x, is_inclusive, sums)
    } else {
        by_runs::<T, T>(gpu, x, is_inclusive, sums)
    }
}

/// Scans `x`, adding in the type `A`.
fn by_runs<T: Number, A: Number>(gpu: &Device, x: &Buffer<T>, is_inclusive: bool, sums: &mut Buffer<T>) -> Result<()> {
    let runs = x.len().div_ceil(RUN);
    let whole_runs = x.len() / RUN;

    // The sum of all that comes before each run.
    let mut starts = gpu.scratch::<A>(runs)?;
    if runs > 1 {
        let mut totals = gpu.scratch::<A>(runs)?;
        // The last run's total starts nothing.
        gpu.launch(runs - 1, total_runs(&x.as_chunks(), &mut totals))?;
        by_runs::<A, A>(gpu, &totals, EXCLUSIVE, &mut starts)?;
    }

    if whole_runs > 0 {
        gpu.launch(whole_runs, scan_runs(&x.as_chunks(), &starts, is_inclusive, &mut sums.as_chunks_mut()))?;
    }
    gpu.launch(runs - whole_runs, scan_last_run(x, &starts, is_inclusive, sums))
}

#[kernel]
fn total_runs<T: Number, A: Number>(x: &[[T; RUN]], totals: &mut [A]) {
    let mut total = A::default();
    for term in x[global_id()] {
        total += convert::<T, A>(term);
    }
    totals[global_id()] = total;
}

/// Adds `term` to `so_far`, and returns its element of the scan.
#[device]
fn advance<T: Number, A: Number>(start: A, so_far: &mut A, term: T, is_inclusive: bool) -> T {
    let before = *so_far;
    *so_far += convert::<T, A>(term);
    convert::<A, T>(start + if is_inclusive { *so_far } else { before })
}

#[kernel]
fn scan_runs<T: Number, A: Number>(x: &[[T; RUN]], starts: &[A], is_inclusive: bool, sums: &mut [[T; RUN]]) {
    let mut run = x[global_id()];
    let start = starts[global_id()];
    let mut so_far = A::default();
    for k in 0..RUN {
        run[k] = advance(start, &mut so_far, run[k], is_inclusive);
    }
    sums[global_id()] = run;
}

/// Scans what is left after the whole runs.
#[kernel]
fn scan_last_run<T: Number, A: Number>(x: &[T], starts: &[A], is_inclusive: bool, sums: &mut [T]) {
    let run = x.len() / RUN;
    let mut so_far = A::default();
    for index in run * RUN..x.len() {
        sums[index] = advance(starts[run], &mut so_far, x[index], is_inclusive);
    }
}
