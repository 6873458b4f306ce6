//! Layer norm. A row's mean and variance are [sums](crate::sum), so it may be any length.

use vulp::global_id_2d;
use vulp::prelude::*;

use crate::Result;
use crate::shape::{check_empty, check_len, rows};
use crate::tree::{DOT, SUM, fold_rows};

/// Sets each row of `y` to `(x - mean) / sqrt(variance + epsilon) * weight + bias`. A row is as long as `weight`.
///
/// The variance is the mean square of `x - mean`, so a large mean does not cancel it.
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
    let rows @ 1.. = rows("layer_norm", x.len(), columns)? else { return check_empty(&[x, weight, bias, y]) };
    let (count, sums) = (T::from_f64(columns as f64), fold_rows::<T, SUM>(gpu, x, x, rows)?);
    gpu.launch_grid([columns, rows], centre(x, &sums, count, y))?;
    let mut scales = fold_rows::<T, DOT>(gpu, y, y, rows)?;
    gpu.launch(rows, scale_from_squares(count, epsilon, &mut scales))?;
    gpu.launch_grid([columns, rows], rescale(&scales, weight, bias, y))
}

#[kernel]
fn centre<T: Float>(x: &[T], sums: &[T], count: T, y: &mut [T]) {
    y[global_id()] = x[global_id()] - sums[global_id_2d().1] / count;
}

#[kernel]
fn scale_from_squares<T: Float>(count: T, epsilon: T, scales: &mut [T]) {
    scales[global_id()] = (scales[global_id()] / count + epsilon).sqrt().recip();
}

#[kernel]
fn rescale<T: Float>(scales: &[T], weight: &[T], bias: &[T], y: &mut [T]) {
    let (column, row) = global_id_2d();
    y[global_id()] = y[global_id()] * scales[row] * weight[column] + bias[column];
}
