//! Softmax, which reads each row twice and writes it once. A row may be any length.

use std::f32::consts::{LN_2, LOG2_E};

use vulp::global_id_2d;
use vulp::prelude::*;

use crate::Result;
use crate::shape::{check_empty, check_len, rows};
use crate::tree::{MAX, SUM, WIDE, combine_all, fold_rows};

/// Sets each row of `y` to the exponentials of that row of `x`, divided by their sum. A row has `columns` elements.
///
/// Nothing overflows. A row with a NaN or +∞ in it, or with nothing but −∞, becomes NaNs.
pub fn softmax<T: Float>(gpu: &Device, x: &Buffer<T>, columns: usize, y: &mut Buffer<T>) -> Result<()> {
    check_len("softmax", "y", y.len(), &[x.len()])?;
    let rows @ 1.. = rows("softmax", x.len(), columns)? else { return check_empty(gpu, &[x, y]) };
    y.discard()?;
    // An invocation loads all its elements before it computes, and an f64's exponential is long.
    match (columns.is_multiple_of(WIDE), size_of::<T>()) {
        (true, 4) => by_chunks::<T, WIDE, 8>(gpu, x, rows, y),
        (true, _) => by_chunks::<T, WIDE, 2>(gpu, x, rows, y),
        (false, _) => by_chunks::<T, 1, 8>(gpu, x, rows, y),
    }
}

/// Each invocation takes `N` neighbouring chunks of `W` elements.
fn by_chunks<T: Float, const W: usize, const N: usize>(
    gpu: &Device,
    x: &Buffer<T>,
    rows: usize,
    y: &mut Buffer<T>,
) -> Result<()> {
    let (x, chunks) = (&x.as_chunks(), x.len() / rows / W);
    let outputs = chunks.div_ceil(N);
    let grid = [outputs, rows];
    let chunks = chunks as u32;
    let mut tops = gpu.scratch(rows * outputs)?;
    let mut sums = gpu.scratch(rows * outputs)?;
    gpu.launch_grid(grid, sum_parts::<T, W, N>(x, chunks, &mut tops, &mut sums))?;
    let largest = fold_rows::<T, T, MAX>(gpu, &tops, &tops, rows)?;
    gpu.launch_grid(grid, rescale_parts(&tops, &largest, &mut sums))?;
    let totals = fold_rows::<T, T, SUM>(gpu, &sums, &sums, rows)?;
    gpu.launch_grid(grid, divide::<T, W, N>(x, &largest, &totals, chunks, &mut y.as_chunks_mut()))
}

/// e^x for x ≤ 0, within about an ulp. The libraries' f32 `exp` would take most of the time, for a last bit that the
/// sum loses anyway.
#[device]
fn decay<T: Float>(x: T) -> T {
    /// Adding this leaves an integer in the low bits.
    const SHIFT: f32 = 1.5 * (1 << 23) as f32;
    /// ln 2 in two parts, the first so short that its products are exact.
    const HIGH: f32 = f32::from_bits(LN_2.to_bits() & !0xff);
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;
    /// The result is this many binades too high until the last product, which may underflow.
    const LIFT: u32 = 64;

    if const { size_of::<T>() == 8 } {
        return x.exp();
    }
    let x = x.to_f32();
    let x = if x < -104.0 { -104.0 } else { x };
    let shifted = x * LOG2_E + SHIFT;
    let r = x - (shifted - SHIFT) * HIGH - (shifted - SHIFT) * LOW;
    // Taylor's series.
    let tail = 0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)))));
    let power = f32::from_bits(shifted.to_bits().wrapping_add(127 + LIFT) << 23);
    T::from_f32((1.0 + (r + r * r * tail)) * power * f32::from_bits((127 - LIFT) << 23))
}

/// This invocation's chunks, where the first is, and where its row ends. The row's last stands in for any past that.
#[device]
fn load<T: Float, const W: usize, const N: usize>(x: &[[T; W]], chunks: u32) -> ([[T; W]; N], u32, u32) {
    let (output, row) = global_id_2d();
    let first = row as u32 * chunks + (output * N) as u32;
    let end = (row as u32 + 1) * chunks;
    let mut own = [[T::ZERO; W]; N];
    for k in 0..N {
        own[k] = x[(first + k as u32).min(end - 1) as usize];
    }
    (own, first, end)
}

#[device]
fn decayed<T: Float, const W: usize>(mut chunk: [T; W], top: T) -> [T; W] {
    for k in 0..W {
        chunk[k] = decay(chunk[k] - top);
    }
    chunk
}

/// Finds the largest of each invocation's elements, and the sum of their exponentials in units of that one's.
#[kernel]
fn sum_parts<T: Float, const W: usize, const N: usize>(x: &[[T; W]], chunks: u32, tops: &mut [T], sums: &mut [T]) {
    let (own, first, end) = load::<T, W, N>(x, chunks);
    // Not −∞, since elements that are −∞ must add nothing.
    let mut top = T::MIN;
    let mut sum = T::ZERO;
    for k in 0..N {
        let largest = combine_all::<T, MAX, W>(own[k]);
        top = if largest > top { largest } else { top };
    }
    for k in 0..N {
        let part = combine_all::<T, SUM, W>(decayed(own[k], top));
        sum += if first + (k as u32) < end { part } else { T::ZERO };
    }
    (tops[global_id()], sums[global_id()]) = (top, sum);
}

#[kernel]
fn rescale_parts<T: Float>(tops: &[T], largest: &[T], sums: &mut [T]) {
    sums[global_id()] *= decay(tops[global_id()] - largest[global_id_2d().1]);
}

#[kernel]
fn divide<T: Float, const W: usize, const N: usize>(
    x: &[[T; W]],
    largest: &[T],
    totals: &[T],
    chunks: u32,
    y: &mut [[T; W]],
) {
    let (own, first, end) = load::<T, W, N>(x, chunks);
    let top = largest[global_id_2d().1];
    // The exponentials are products, which a device may flush. Between two sums, a quotient is not guarded against that.
    let total = totals[global_id_2d().1] + T::ZERO;
    for k in 0..N {
        let at = first + k as u32;
        let mut chunk = decayed(own[k], top);
        for place in 0..W {
            chunk[place] = chunk[place] / total + T::ZERO;
        }
        if at < end {
            y[at as usize] = chunk;
        }
    }
}

#[test]
fn the_short_exponential_is_within_about_an_ulp() {
    for x in (0..(-110.0_f32).to_bits() & !(1 << 31)).step_by(997).map(|bits| -f32::from_bits(bits)) {
        let got = decay(x);
        let right = f64::from(x).exp();
        let ulp = f64::from((right as f32).next_up() - right as f32);
        assert!((f64::from(got) - right).abs() <= 1.1 * ulp, "e^{x} is {got}, not {right}");
    }
    assert!(decay(f32::NEG_INFINITY) == 0.0 && decay(-0.0_f32) == 1.0 && decay(f32::NAN).is_nan());
}
