//! The tree by which reductions shrink a row, a pass at a time. Only the row's length decides it.
//!
//! A pass takes the row in chunks of `W` elements, and each invocation folds 16 chunks that lie a stride apart into one
//! value. So a block of 16 strides becomes one stride of values. The reads are coalesced, and no invocation waits for
//! another.
//!
//! The parameter `FOLD` says what is computed, such as [`SUM`]. `T` is the type of the elements, and `A` that of the sums.

use vulp::prelude::*;
use vulp::{Number, global_id_2d};

use crate::Result;
use crate::accumulator::convert_all;

/// How many chunks an invocation folds.
pub(crate) const FAN_IN: usize = 16;
/// The longest stride, in chunks. The manual calls a stride's worth of terms a line.
const MAX_STRIDE: usize = 256;
/// A single row that is longer than this is read in chunks even if some elements are left over, which take a launch more.
const LONG_ROW: usize = 4096;
/// A chunk has this many elements, which are loaded at once, or else one.
pub(crate) const CHUNK: usize = 4;

/// One pass over a row that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    /// How far apart the chunks of one output are.
    pub stride: usize,
    /// The length of the row that it leaves.
    pub outputs: usize,
}

impl Pass {
    pub(crate) fn over(chunks: usize) -> Self {
        let stride = chunks.div_ceil(FAN_IN).min(MAX_STRIDE);
        let block = FAN_IN * stride;
        Self { stride, outputs: chunks / block * stride + (chunks % block).min(stride) }
    }
}

/// Where the first of the chunks that make up `output` is. The others follow, a stride apart.
#[device]
pub(crate) fn first_chunk(output: u32, stride: u32) -> u32 {
    let max_stride = MAX_STRIDE as u32;
    // A stride is shorter only where there is one block.
    if stride < max_stride { output } else { output / max_stride * (FAN_IN as u32 * max_stride) + output % max_stride }
}

// The values of `FOLD`. A const parameter cannot be an enum.

/// The sum.
pub(crate) const SUM: u8 = 0;
/// The sum of the products of two rows.
pub(crate) const DOT: u8 = 1;
/// The largest. It need not notice a NaN.
pub(crate) const MAX: u8 = 2;
/// The largest magnitude, likewise.
pub(crate) const MAGNITUDE: u8 = 3;
/// The sum of each element's [`deviation`].
pub(crate) const DEVIATIONS: u8 = 4;
/// The sum of the squares of those.
pub(crate) const SQUARES: u8 = 5;

/// The scale and the origin by which the elements of a row are measured.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Frame<T> {
    pub scale: T,
    pub centre: T,
    /// The part of the centre that is too small to add to it.
    pub correction: T,
}

/// How far `x` is from the centre, once it is scaled.
#[device]
pub(crate) fn deviation<T: Number>(x: T, frame: Frame<T>) -> T {
    x * frame.scale - frame.centre - frame.correction
}

/// The sum of two partial results, or the larger.
#[device]
fn combine<T: Number, const FOLD: u8>(a: T, b: T) -> T {
    if FOLD != MAX && FOLD != MAGNITUDE {
        a + b
    } else if b > a {
        b
    } else {
        a
    }
}

/// Combines 1 or 4 values, neighbours first.
#[device]
pub(crate) fn combine_all<T: Number, const FOLD: u8, const N: usize>(x: [T; N]) -> T {
    if N == 1 { x[0] } else { combine::<T, FOLD>(combine::<T, FOLD>(x[0], x[1]), combine::<T, FOLD>(x[2], x[3])) }
}

/// What an invocation knows of its row.
#[device]
#[derive(Clone, Copy)]
struct Row<A> {
    stride: u32,
    /// The index of the chunk after its last.
    end: u32,
    frame: Frame<A>,
}

/// What the chunk at `index` adds to the fold.
///
/// Past the row's end it loads the last chunk again, so that no load waits for a branch.
#[device]
fn term<T: Number, A: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    index: u32,
    row: Row<A>,
) -> A {
    let clamped = index.min(row.end - 1) as usize;
    let mut chunk = convert_all::<T, A, W>(x[clamped]);
    let factors = if FOLD == DOT { convert_all::<T, A, W>(y[clamped]) } else { chunk };
    for k in 0..W {
        chunk[k] = match FOLD {
            DOT => chunk[k] * factors[k],
            MAGNITUDE => combine::<A, MAX>(chunk[k], A::default() - chunk[k]),
            DEVIATIONS => deviation(chunk[k], row.frame),
            SQUARES => deviation(chunk[k], row.frame) * deviation(chunk[k], row.frame),
            _ => chunk[k],
        };
    }
    let folded = combine_all::<A, FOLD, W>(chunk);
    if index < row.end || FOLD == MAX { folded } else { A::default() }
}

/// Combines four [terms](term) that lie a stride apart.
#[device]
fn four_terms<T: Number, A: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    index: u32,
    row: Row<A>,
) -> A {
    combine_all::<A, FOLD, 4>([
        term::<T, A, FOLD, W>(x, y, index, row),
        term::<T, A, FOLD, W>(x, y, index + row.stride, row),
        term::<T, A, FOLD, W>(x, y, index + 2 * row.stride, row),
        term::<T, A, FOLD, W>(x, y, index + 3 * row.stride, row),
    ])
}

/// One pass over rows of `chunks` chunks. It takes its sizes as `u32`s, so that the arithmetic on them is 32-bit.
#[kernel]
fn fold_pass<T: Number, A: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    frames: &[Frame<A>],
    chunks: u32,
    stride: u32,
    out: &mut [A],
) {
    let (output, row_index) = global_id_2d();
    let unused = Frame { scale: A::default(), centre: A::default(), correction: A::default() };
    let frame = if FOLD == DEVIATIONS || FOLD == SQUARES { frames[row_index] } else { unused };
    let index = row_index as u32 * chunks + first_chunk(output as u32, stride);
    let row = Row { stride, end: (row_index as u32 + 1) * chunks, frame };
    out[global_id()] = combine_all::<A, FOLD, 4>([
        four_terms::<T, A, FOLD, W>(x, y, index, row),
        four_terms::<T, A, FOLD, W>(x, y, index + 4 * stride, row),
        four_terms::<T, A, FOLD, W>(x, y, index + 8 * stride, row),
        four_terms::<T, A, FOLD, W>(x, y, index + 12 * stride, row),
    ]);
}

/// Launches one pass. What is left over from the chunks of `W` elements is not read.
fn fold<T: Number, A: Number, const FOLD: u8, const W: usize>(
    gpu: &Device,
    [x, y]: [&Buffer<T>; 2],
    frames: &Buffer<Frame<A>>,
    rows: usize,
    out: &mut Buffer<A>,
) -> Result<()> {
    let chunks = x.len() / rows / W;
    let Pass { stride, outputs } = Pass::over(chunks);
    let x = x.as_chunks();
    let y = y.as_chunks();
    gpu.launch_grid([outputs, rows], fold_pass::<T, A, FOLD, W>(&x, &y, frames, chunks as u32, stride as u32, out))
}

/// One value for each row of `x`, which is not empty. Only [`DOT`] reads `y`.
pub(crate) fn fold_rows<T: Number, A: Number, const FOLD: u8>(
    gpu: &Device,
    x: &Buffer<T>,
    y: &Buffer<T>,
    rows: usize,
) -> Result<Buffer<A>> {
    in_passes::<T, A, FOLD>(gpu, [x, y], &gpu.zeros(0)?, rows)
}

/// The same for [`DEVIATIONS`] or [`SQUARES`], with a frame for each row.
pub(crate) fn fold_in_frames<T: Number, const FOLD: u8>(
    gpu: &Device,
    x: &Buffer<T>,
    frames: &Buffer<Frame<T>>,
) -> Result<Buffer<T>> {
    in_passes::<T, T, FOLD>(gpu, [x, x], frames, frames.len())
}

/// Runs a pass, and then folds what it leaves, until each row has one value.
fn in_passes<T: Number, A: Number, const FOLD: u8>(
    gpu: &Device,
    [x, y]: [&Buffer<T>; 2],
    frames: &Buffer<Frame<A>>,
    rows: usize,
) -> Result<Buffer<A>> {
    let columns = x.len() / rows;
    let whole = columns - columns % CHUNK;
    let mut out;
    if whole == columns {
        out = gpu.scratch(rows * Pass::over(columns / CHUNK).outputs)?;
        fold::<T, A, FOLD, CHUNK>(gpu, [x, y], frames, rows, &mut out)?;
    } else if rows == 1 && columns > LONG_ROW {
        // What is left over from the chunks makes one more output.
        let outputs = Pass::over(columns / CHUNK).outputs;
        out = gpu.scratch(outputs + 1)?;
        fold::<T, A, FOLD, CHUNK>(gpu, [x, y], frames, 1, &mut out)?;
        fold::<T, A, FOLD, 1>(gpu, [&x.slice(whole..), &y.slice(whole..)], frames, 1, &mut out.slice_mut(outputs..))?;
    } else {
        out = gpu.scratch(rows * Pass::over(columns).outputs)?;
        fold::<T, A, FOLD, 1>(gpu, [x, y], frames, rows, &mut out)?;
    }

    match FOLD {
        _ if out.len() == rows => Ok(out),
        MAX | MAGNITUDE => in_passes::<A, A, MAX>(gpu, [&out, &out], frames, rows),
        _ => in_passes::<A, A, SUM>(gpu, [&out, &out], frames, rows),
    }
}
