//! Softmax, which reads each row twice and writes it once. A row may be any length.
//!
//! Each invocation takes a part of a row, finds its maximum, and sums e^(x − that maximum). The sums are rescaled to the
//! row's maximum and added up. A last pass computes the exponentials again, and divides them by that total.

use std::f32::consts::{LN_2, LOG2_E};

use vulp::__private::exact;
use vulp::global_id_2d;
use vulp::prelude::*;

use crate::Result;
use crate::shape::{check_empty, check_len, rows};
use crate::tree::{CHUNK, MAX, SUM, combine_all, fold_rows};

/// Sets each row of `y` to the exponentials of that row of `x`, divided by their sum. A row has `columns` elements.
///
/// Nothing overflows. A row with a NaN or +∞ in it, or with nothing but −∞, becomes NaNs.
pub fn softmax<T: Float>(gpu: &Device, x: &Buffer<T>, columns: usize, y: &mut Buffer<T>) -> Result<()> {
    check_len("softmax", "y", y.len(), &[x.len()])?;
    let rows @ 1.. = rows("softmax", x.len(), columns)? else { return check_empty(gpu, &[x, y]) };
    y.discard()?;
    // An invocation loads all its elements before it computes, and an f64's exponential is long.
    match (columns.is_multiple_of(CHUNK), size_of::<T>()) {
        (true, 4) => by_chunks::<T, CHUNK, 8>(gpu, x, rows, y),
        (true, _) => by_chunks::<T, CHUNK, 2>(gpu, x, rows, y),
        (false, _) => by_chunks::<T, 1, 8>(gpu, x, rows, y),
    }
}

/// Each invocation's part is `N` neighbouring chunks of `W` elements.
fn by_chunks<T: Float, const W: usize, const N: usize>(
    gpu: &Device,
    x: &Buffer<T>,
    rows: usize,
    y: &mut Buffer<T>,
) -> Result<()> {
    let chunks = x.len() / rows / W;
    let parts = chunks.div_ceil(N);
    let x = &x.as_chunks();
    let grid = [parts, rows];
    let chunks = chunks as u32;
    let mut maxima = gpu.scratch(rows * parts)?;
    let mut sums = gpu.scratch(rows * parts)?;

    gpu.launch_grid(grid, sum_parts::<T, W, N>(x, chunks, &mut maxima, &mut sums))?;
    let largest = fold_rows::<T, T, MAX>(gpu, &maxima, &maxima, rows)?;
    gpu.launch_grid(grid, rescale_parts(&maxima, &largest, &mut sums))?;
    let totals = fold_rows::<T, T, SUM>(gpu, &sums, &sums, rows)?;
    gpu.launch_grid(grid, divide::<T, W, N>(x, &largest, &totals, chunks, &mut y.as_chunks_mut()))
}

/// e^x for x ≤ 0, within about an ulp. The libraries' f32 `exp` would take most of the time, for a last bit that the
/// sum loses anyway.
#[device]
fn exp_nonpositive<T: Float>(x: T) -> T {
    /// Adding this leaves an integer in the low bits.
    const SHIFT: f32 = 1.5 * (1 << 23) as f32;
    /// ln 2 in two parts, the first so short that its products are exact.
    const HIGH: f32 = f32::from_bits(LN_2.to_bits() & !0xff);
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;

    if const { size_of::<T>() == 8 } {
        return x.exp();
    }

    exact::begin();
    // Below −104, the result is zero anyway.
    let x = x.to_f32();
    let x = if x < -104.0 { -104.0 } else { x };
    // x = k·ln 2 + r, where the integer k is `shifted - SHIFT`. Then e^x = e^r · 2^k.
    let shifted = x * LOG2_E + SHIFT;
    let r = x - (shifted - SHIFT) * HIGH - (shifted - SHIFT) * LOW;
    // Taylor's series.
    let tail = 0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)))));
    let significand = 1.0 + (r + r * r * tail);

    // The result over the least normal number. Adding 1 to that rounds it as a subnormal, in the fraction's bits.
    let raised = significand * f32::from_bits(shifted.to_bits().wrapping_add(127 + 126) << 23);
    let subnormal = f32::from_bits((raised + 1.0).to_bits().wrapping_sub(1.0_f32.to_bits()));
    let result = if raised < 1.0 { subnormal } else { raised * f32::MIN_POSITIVE };
    exact::end_flush_proof();
    T::from_f32(result)
}

/// This invocation's chunks, the index of the first, and the index at which its row of `chunks` ends. The row's last chunk
/// stands in for any past that.
#[device]
fn load_part<T: Float, const W: usize, const N: usize>(x: &[[T; W]], chunks: u32) -> ([[T; W]; N], u32, u32) {
    let (column, row) = global_id_2d();
    let first = row as u32 * chunks + (column * N) as u32;
    let end = (row as u32 + 1) * chunks;
    let mut part = [[T::ZERO; W]; N];
    for k in 0..N {
        part[k] = x[(first + k as u32).min(end - 1) as usize];
    }
    (part, first, end)
}

/// e^(x − `maximum`) for each x of a chunk.
#[device]
fn exponentials<T: Float, const W: usize>(mut chunk: [T; W], maximum: T) -> [T; W] {
    for k in 0..W {
        chunk[k] = exp_nonpositive(chunk[k] - maximum);
    }
    chunk
}

/// Finds each part's maximum, and the sum of its [`exponentials`] with that maximum.
#[kernel]
fn sum_parts<T: Float, const W: usize, const N: usize>(x: &[[T; W]], chunks: u32, maxima: &mut [T], sums: &mut [T]) {
    let (part, first, end) = load_part::<T, W, N>(x, chunks);

    // Not −∞, since elements that are −∞ must add nothing.
    let mut maximum = T::MIN;
    let mut sum = T::ZERO;
    for k in 0..N {
        let largest = combine_all::<T, MAX, W>(part[k]);
        maximum = if largest > maximum { largest } else { maximum };
    }

    for k in 0..N {
        let term = combine_all::<T, SUM, W>(exponentials(part[k], maximum));
        sum += if first + (k as u32) < end { term } else { T::ZERO };
    }
    (maxima[global_id()], sums[global_id()]) = (maximum, sum);
}

/// Makes each part's sum what it would be with its row's maximum, which is in `largest`.
#[kernel]
fn rescale_parts<T: Float>(maxima: &[T], largest: &[T], sums: &mut [T]) {
    sums[global_id()] *= exp_nonpositive(maxima[global_id()] - largest[global_id_2d().1]);
}

/// Divides each exponential by its row's total.
#[kernel]
fn divide<T: Float, const W: usize, const N: usize>(
    x: &[[T; W]],
    largest: &[T],
    totals: &[T],
    chunks: u32,
    y: &mut [[T; W]],
) {
    let (part, first, end) = load_part::<T, W, N>(x, chunks);
    let maximum = largest[global_id_2d().1];
    let total = totals[global_id_2d().1];
    for k in 0..N {
        let index = first + k as u32;
        let mut chunk = exponentials(part[k], maximum);
        for lane in 0..W {
            chunk[lane] /= total;
        }
        if index < end {
            y[index as usize] = chunk;
        }
    }
}

#[test]
fn the_short_exponential_is_within_about_an_ulp() {
    for x in (0..(-110.0_f32).to_bits() & !(1 << 31)).step_by(997).map(|bits| -f32::from_bits(bits)) {
        let got = exp_nonpositive(x);
        let expected = f64::from(x).exp();
        let ulp = f64::from((expected as f32).next_up() - expected as f32);
        assert!((f64::from(got) - expected).abs() <= 1.1 * ulp, "e^{x} is {got}, not {expected}");
    }
    assert!(
        exp_nonpositive(f32::NEG_INFINITY) == 0.0
            && exp_nonpositive(-0.0_f32) == 1.0
            && exp_nonpositive(f32::NAN).is_nan()
    );
}
