//! Layer norm. A row's mean and variance are [sums](crate::sum), so it may be any length.
//!
//! Each row is scaled by a power of two, so that nothing overflows, and its mean is found in two parts, so that a large
//! one does not swamp the differences from it.

use vulp::prelude::*;
use vulp::{global_id_2d, math};

use crate::Result;
use crate::shape::{check_empty, check_len, rows};
use crate::tree::{CHUNK, DEVIATIONS, Frame, MAGNITUDE, SQUARES, deviation, fold_in_frames, fold_rows};

/// Sets each row of `y` to `(x - mean) / sqrt(variance + epsilon) * weight + bias`. A row is as long as `weight`.
///
/// The mean may be far larger than the differences from it, and their squares need not fit a `T`. A constant row
/// becomes `bias`, unless `epsilon` is 0. A row with a NaN or an infinity in it becomes NaNs.
pub fn layer_norm<T: Float>(
    gpu: &Device,
    x: &Buffer<T>,
    weight: &Buffer<T>,
    bias: &Buffer<T>,
    epsilon: T,
    y: &mut Buffer<T>,
) -> Result<()> {
    let columns = weight.len();
    check_len("layer_norm", "bias", bias.len(), &[columns])?;
    check_len("layer_norm", "y", y.len(), &[x.len()])?;
    let rows @ 1.. = rows("layer_norm", x.len(), columns)? else { return check_empty(gpu, &[x, weight, bias, y]) };
    let count = T::from_f64(columns as f64);
    let mut frames = gpu.scratch(rows)?;
    y.discard()?;

    let largest = fold_rows::<T, T, MAGNITUDE>(gpu, x, x, rows)?;
    gpu.launch(rows, centre_on_first(x, columns, &largest, epsilon.abs().sqrt(), &mut frames))?;
    let sums = fold_in_frames::<T, DEVIATIONS>(gpu, x, &frames)?;
    gpu.launch(rows, centre_on_mean(&sums, count, &mut frames))?;
    let sums = fold_in_frames::<T, DEVIATIONS>(gpu, x, &frames)?;
    gpu.launch(rows, refine_mean(&sums, count, &mut frames))?;
    let mut factors = fold_in_frames::<T, SQUARES>(gpu, x, &frames)?;
    gpu.launch(rows, factor_from_squares(&frames, count, epsilon, &mut factors))?;
    if columns.is_multiple_of(CHUNK) {
        let [x, weight, bias] = [x, weight, bias].map(Buffer::as_chunks::<CHUNK>);
        gpu.launch_grid(
            [columns / CHUNK, rows],
            normalize(&x, &frames, &factors, &weight, &bias, &mut y.as_chunks_mut()),
        )
    } else {
        let [x, weight, bias] = [x, weight, bias].map(Buffer::as_chunks::<1>);
        gpu.launch_grid([columns, rows], normalize(&x, &frames, &factors, &weight, &bias, &mut y.as_chunks_mut()))
    }
}

/// Scales both a row and the root of epsilon to 4 at most. Differences from the first element are all exactly zero in a
/// constant row.
#[kernel]
fn centre_on_first<T: Float>(x: &[T], columns: usize, largest: &[T], root_of_epsilon: T, frames: &mut [Frame<T>]) {
    let row = global_id();
    // Within these bounds the scale is a normal number, which no device flushes.
    let size = largest[row].max(root_of_epsilon).max(T::MIN_POSITIVE).min(T::MAX / T::from_f64(4.0));
    let scale = math::ldexp(T::ONE, -math::frexp(size).1);
    frames[row] = Frame { scale, centre: x[row * columns] * scale, correction: T::ZERO };
}

#[kernel]
fn centre_on_mean<T: Float>(sums: &[T], count: T, frames: &mut [Frame<T>]) {
    let row = global_id();
    frames[row].centre += sums[row] / count;
}

#[kernel]
fn refine_mean<T: Float>(sums: &[T], count: T, frames: &mut [Frame<T>]) {
    frames[global_id()].correction = sums[global_id()] / count;
}

/// Turns each row's sum of squares into what its deviations are multiplied by.
#[kernel]
fn factor_from_squares<T: Float>(frames: &[Frame<T>], count: T, epsilon: T, factors: &mut [T]) {
    let row = global_id();
    let scaled = epsilon * frames[row].scale * frames[row].scale;
    let square = factors[row] / count + scaled;
    // An epsilon that has underflowed must still keep a constant row from 0 / 0.
    factors[row] = if square == T::ZERO && epsilon > T::ZERO { T::ZERO } else { square.sqrt().recip() };
}

/// Each invocation takes a chunk of `W` elements, which it loads at once.
#[kernel]
fn normalize<T: Float, const W: usize>(
    x: &[[T; W]],
    frames: &[Frame<T>],
    factors: &[T],
    weight: &[[T; W]],
    bias: &[[T; W]],
    y: &mut [[T; W]],
) {
    let (column, row) = global_id_2d();
    let frame = frames[row];
    let factor = factors[row];
    let weights = weight[column];
    let biases = bias[column];
    let mut chunk = x[global_id()];
    for k in 0..W {
        chunk[k] = deviation(chunk[k], frame) * factor * weights[k] + biases[k];
    }
    y[global_id()] = chunk;
}
