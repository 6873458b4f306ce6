//! From a buffer to one value on the host. Each of these waits for the device.

use vulp::Number;
use vulp::prelude::*;

use crate::Result;
use crate::accumulator::{convert, is_short_float};
use crate::shape::{check_empty, check_len};
use crate::tree::{DOT, FAN_IN, Pass, SUM, first_chunk, fold_rows};

/// The sum of `x`, or zero if it is empty. Integers wrap.
///
/// Floats are added pairwise, in a tree that only the length decides. So the error grows with the logarithm of the
/// length, and the bits are the same on every run and every device. `f16` and `bf16` are added
/// in `f32`, and the total is rounded once.
pub fn sum<T: Number>(gpu: &Device, x: &Buffer<T>) -> Result<T> {
    total::<T, SUM>(gpu, x, x)
}

/// The [`sum`] of the products `x[i] * y[i]`, each rounded to the type that it is added in.
pub fn dot<T: Number>(gpu: &Device, x: &Buffer<T>, y: &Buffer<T>) -> Result<T> {
    check_len("dot", "y", y.len(), &[x.len()])?;
    total::<T, DOT>(gpu, x, y)
}

/// Folds all of `x` as one row.
fn total<T: Number, const FOLD: u8>(gpu: &Device, x: &Buffer<T>, y: &Buffer<T>) -> Result<T> {
    if x.is_empty() {
        check_empty(gpu, &[x, y])?;
        return Ok(T::default());
    }
    if const { is_short_float::<T>() } {
        let total = fold_rows::<T, f32, FOLD>(gpu, x, y, 1)?.to_vec()?[0];
        return Ok(convert(total));
    }
    Ok(fold_rows::<T, T, FOLD>(gpu, x, y, 1)?.to_vec()?[0])
}

/// The element at [`argmin`].
pub fn min<T: Number>(gpu: &Device, x: &Buffer<T>) -> Result<Option<T>> {
    element_at(x, argmin(gpu, x)?)
}

/// The element at [`argmax`].
pub fn max<T: Number>(gpu: &Device, x: &Buffer<T>) -> Result<Option<T>> {
    element_at(x, argmax(gpu, x)?)
}

fn element_at<T: Number>(x: &Buffer<T>, index: Option<usize>) -> Result<Option<T>> {
    let Some(index) = index else { return Ok(None) };
    Ok(x.read(index..=index)?.pop())
}

/// The index of the first NaN, or else of the first of the smallest elements. `None` if there are no elements.
pub fn argmin<T: Number>(gpu: &Device, x: &Buffer<T>) -> Result<Option<usize>> {
    index_of_best::<T, false>(gpu, x)
}

/// The index of the first NaN, or else of the first of the largest elements. `None` if there are no elements.
pub fn argmax<T: Number>(gpu: &Device, x: &Buffer<T>) -> Result<Option<usize>> {
    index_of_best::<T, true>(gpu, x)
}

/// Whether `a` is the better of the two. A NaN beats any number.
#[device]
#[allow(clippy::eq_op, reason = "only a NaN differs from itself, and integers have no `is_nan`")]
fn beats<T: Number, const LARGEST: bool>(a: T, b: T) -> bool {
    (if LARGEST { a > b } else { a < b }) || (a != a && b == b)
}

/// Picks the best of [`FAN_IN`] candidates, which are indices into `x`. The first pass has none, and takes all of `x`.
#[kernel]
fn pick_pass<T: Number, const LARGEST: bool>(x: &[T], candidates: &[u32], stride: u16, picked: &mut [u32]) {
    let first = first_chunk(global_id() as u32, stride as u32) as usize;
    let stride = stride as usize;
    let count = if candidates.is_empty() { x.len() } else { candidates.len() };

    let mut best = T::default();
    let mut best_index = 0;
    for k in 0..FAN_IN {
        let position = (first + k * stride).min(count - 1);
        let index = if candidates.is_empty() { position as u32 } else { candidates[position] };
        let value = x[index as usize];

        // The earlier of two wins unless it is beaten. That takes one comparison and not two, each of which is
        // costly where subnormals are flushed.
        let is_earlier = index < best_index;
        let (earlier, later) = if is_earlier { (value, best) } else { (best, value) };
        let later_wins = beats::<T, LARGEST>(later, earlier);
        if k == 0 || later_wins != is_earlier {
            (best, best_index) = (value, index);
        }
    }
    picked[global_id()] = best_index;
}

/// Narrows down the candidates for the largest or the smallest, by [the same tree](crate::tree) as a sum.
fn index_of_best<T: Number, const LARGEST: bool>(gpu: &Device, x: &Buffer<T>) -> Result<Option<usize>> {
    if x.is_empty() {
        check_empty(gpu, &[x])?;
        return Ok(None);
    }

    let mut candidates = gpu.zeros(0)?;
    let mut count = x.len();
    while candidates.len() != 1 {
        let Pass { stride, outputs } = Pass::over(count);
        let mut picked = gpu.zeros(outputs)?;
        gpu.launch(outputs, pick_pass::<T, LARGEST>(x, &candidates, stride as u16, &mut picked))?;
        candidates = picked;
        count = outputs;
    }
    Ok(Some(candidates.to_vec()?[0] as usize))
}
