//! The tree by which reductions shrink a row, a pass at a time. Only the row's length decides it.
//!
//! A pass takes the row in chunks of `W` elements, cuts those into blocks of 16 lines, and folds each block's columns. So
//! neighbouring invocations read neighbouring chunks, and none waits for another.

use vulp::prelude::*;
use vulp::{Number, global_id_2d};

use crate::Result;
use crate::accumulator::convert_all;

/// How many chunks an invocation folds.
pub(crate) const FAN: usize = 16;
const LONGEST_LINE: usize = 256;
/// A row that is longer than this is worth a launch for what its chunks leave over.
const LONG_ROW: usize = 4096;
/// A chunk has this many elements, which are loaded at once, or else one.
pub(crate) const WIDE: usize = 4;

/// One pass over a row that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub line: usize,
    /// The length of the row that it leaves.
    pub outputs: usize,
}

impl Pass {
    pub(crate) fn over(chunks: usize) -> Self {
        let line = chunks.div_ceil(FAN).min(LONGEST_LINE);
        Self { line, outputs: chunks / (FAN * line) * line + (chunks % (FAN * line)).min(line) }
    }
}

/// Where the first of the chunks that make up `output` is. The others follow, a line apart.
#[device]
pub(crate) fn first_of(output: u32, line: u32) -> u32 {
    let longest = LONGEST_LINE as u32;
    // A line is shorter only where there is one block.
    if line < longest { output } else { output / longest * (FAN as u32 * longest) + output % longest }
}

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

/// What the elements of a row are measured in, and from.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Frame<T> {
    pub scale: T,
    pub centre: T,
    /// The part of the centre that is too small to add to it.
    pub correction: T,
}

#[device]
pub(crate) fn deviation<T: Number>(x: T, frame: Frame<T>) -> T {
    x * frame.scale - frame.centre - frame.correction
}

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

/// Neighbours first. `N` is 1 or 4.
#[device]
pub(crate) fn combine_all<T: Number, const FOLD: u8, const N: usize>(x: [T; N]) -> T {
    if N == 1 { x[0] } else { combine::<T, FOLD>(combine::<T, FOLD>(x[0], x[1]), combine::<T, FOLD>(x[2], x[3])) }
}

/// What a pass needs to know to fold one output, besides its buffers.
#[device]
#[derive(Clone, Copy)]
struct Column<A> {
    line: u32,
    /// Where its row ends.
    end: u32,
    frame: Frame<A>,
}

/// Past the row's end it loads the last chunk again, so that no load waits for a branch.
#[device]
fn term<T: Number, A: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    at: u32,
    column: Column<A>,
) -> A {
    let place = at.min(column.end - 1) as usize;
    let mut chunk = convert_all::<T, A, W>(x[place]);
    let factors = if FOLD == DOT { convert_all::<T, A, W>(y[place]) } else { chunk };
    for k in 0..W {
        chunk[k] = match FOLD {
            DOT => chunk[k] * factors[k],
            MAGNITUDE => combine::<A, MAX>(chunk[k], A::default() - chunk[k]),
            DEVIATIONS => deviation(chunk[k], column.frame),
            SQUARES => deviation(chunk[k], column.frame) * deviation(chunk[k], column.frame),
            _ => chunk[k],
        };
    }
    let folded = combine_all::<A, FOLD, W>(chunk);
    if at < column.end || FOLD == MAX { folded } else { A::default() }
}

#[device]
fn four_terms<T: Number, A: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    at: u32,
    column: Column<A>,
) -> A {
    combine_all::<A, FOLD, 4>([
        term::<T, A, FOLD, W>(x, y, at, column),
        term::<T, A, FOLD, W>(x, y, at + column.line, column),
        term::<T, A, FOLD, W>(x, y, at + 2 * column.line, column),
        term::<T, A, FOLD, W>(x, y, at + 3 * column.line, column),
    ])
}

/// Takes its sizes as `u32`s, so that the arithmetic on them is 32-bit.
#[kernel]
fn fold_pass<T: Number, A: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    frames: &[Frame<A>],
    chunks: u32,
    line: u32,
    out: &mut [A],
) {
    let (output, row) = global_id_2d();
    let unused = Frame { scale: A::default(), centre: A::default(), correction: A::default() };
    let frame = if FOLD == DEVIATIONS || FOLD == SQUARES { frames[row] } else { unused };
    let at = row as u32 * chunks + first_of(output as u32, line);
    let column = Column { line, end: (row as u32 + 1) * chunks, frame };
    out[global_id()] = combine_all::<A, FOLD, 4>([
        four_terms::<T, A, FOLD, W>(x, y, at, column),
        four_terms::<T, A, FOLD, W>(x, y, at + 4 * line, column),
        four_terms::<T, A, FOLD, W>(x, y, at + 8 * line, column),
        four_terms::<T, A, FOLD, W>(x, y, at + 12 * line, column),
    ]);
}

fn fold<T: Number, A: Number, const FOLD: u8, const W: usize>(
    gpu: &Device,
    [x, y]: [&Buffer<T>; 2],
    frames: &Buffer<Frame<A>>,
    rows: usize,
    out: &mut Buffer<A>,
) -> Result<()> {
    let chunks = x.len() / rows / W;
    let Pass { line, outputs } = Pass::over(chunks);
    let x = x.as_chunks();
    let y = y.as_chunks();
    gpu.launch_grid([outputs, rows], fold_pass::<T, A, FOLD, W>(&x, &y, frames, chunks as u32, line as u32, out))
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

fn in_passes<T: Number, A: Number, const FOLD: u8>(
    gpu: &Device,
    [x, y]: [&Buffer<T>; 2],
    frames: &Buffer<Frame<A>>,
    rows: usize,
) -> Result<Buffer<A>> {
    let columns = x.len() / rows;
    let whole = columns - columns % WIDE;
    let mut out;
    if whole == columns {
        out = gpu.scratch(rows * Pass::over(columns / WIDE).outputs)?;
        fold::<T, A, FOLD, WIDE>(gpu, [x, y], frames, rows, &mut out)?;
    } else if rows == 1 && columns > LONG_ROW {
        // What is left over from the chunks makes one more output.
        let outputs = Pass::over(columns / WIDE).outputs;
        out = gpu.scratch(outputs + 1)?;
        fold::<T, A, FOLD, WIDE>(gpu, [x, y], frames, 1, &mut out)?;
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
