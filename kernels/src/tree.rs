//! The tree by which reductions shrink a row, a pass at a time. Only the row's length decides it.
//!
//! A pass takes the row in chunks of `W` elements, cuts those into blocks of 16 lines, and folds each block's columns. So
//! neighbouring invocations read neighbouring chunks, and none waits for another.

use vulp::prelude::*;
use vulp::{Number, global_id_2d};

use crate::Result;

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

#[device]
fn combine<T: Number, const FOLD: u8>(a: T, b: T) -> T {
    if FOLD != MAX {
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

/// Past `end` it loads the last chunk again, so that no load waits for a branch.
#[device]
fn term<T: Number, const FOLD: u8, const W: usize>(x: &[[T; W]], y: &[[T; W]], at: u32, end: u32) -> T {
    let place = at.min(end - 1) as usize;
    let mut chunk = x[place];
    if FOLD == DOT {
        let factors = y[place];
        for k in 0..W {
            chunk[k] *= factors[k];
        }
    }
    let folded = combine_all::<T, FOLD, W>(chunk);
    if at < end || FOLD == MAX { folded } else { T::default() }
}

#[device]
fn four_terms<T: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    at: u32,
    line: u32,
    end: u32,
) -> T {
    combine_all::<T, FOLD, 4>([
        term::<T, FOLD, W>(x, y, at, end),
        term::<T, FOLD, W>(x, y, at + line, end),
        term::<T, FOLD, W>(x, y, at + 2 * line, end),
        term::<T, FOLD, W>(x, y, at + 3 * line, end),
    ])
}

/// Takes its sizes as `u32`s, so that the arithmetic on them is 32-bit.
#[kernel]
fn fold_pass<T: Number, const FOLD: u8, const W: usize>(
    x: &[[T; W]],
    y: &[[T; W]],
    chunks: u32,
    line: u32,
    out: &mut [T],
) {
    let (output, row) = global_id_2d();
    let (at, end) = (row as u32 * chunks + first_of(output as u32, line), (row as u32 + 1) * chunks);
    out[global_id()] = combine_all::<T, FOLD, 4>([
        four_terms::<T, FOLD, W>(x, y, at, line, end),
        four_terms::<T, FOLD, W>(x, y, at + 4 * line, line, end),
        four_terms::<T, FOLD, W>(x, y, at + 8 * line, line, end),
        four_terms::<T, FOLD, W>(x, y, at + 12 * line, line, end),
    ]);
}

fn fold<T: Number, const FOLD: u8, const W: usize>(
    gpu: &Device,
    [x, y]: [&Buffer<T>; 2],
    rows: usize,
    out: &mut Buffer<T>,
) -> Result<()> {
    let chunks = x.len() / rows / W;
    let Pass { line, outputs } = Pass::over(chunks);
    let (x, y) = (x.as_chunks(), y.as_chunks());
    gpu.launch_grid([outputs, rows], fold_pass::<T, FOLD, W>(&x, &y, chunks as u32, line as u32, out))
}

/// One value for each row of `x`, which is not empty. Only [`DOT`] reads `y`.
pub(crate) fn fold_rows<T: Number, const FOLD: u8>(
    gpu: &Device,
    x: &Buffer<T>,
    y: &Buffer<T>,
    rows: usize,
) -> Result<Buffer<T>> {
    let columns = x.len() / rows;
    let whole = columns - columns % WIDE;
    let mut out;
    if whole == columns {
        out = gpu.zeros(rows * Pass::over(columns / WIDE).outputs)?;
        fold::<T, FOLD, WIDE>(gpu, [x, y], rows, &mut out)?;
    } else if rows == 1 && columns > LONG_ROW {
        // What is left over from the chunks makes one more output.
        let outputs = Pass::over(columns / WIDE).outputs;
        out = gpu.zeros(outputs + 1)?;
        fold::<T, FOLD, WIDE>(gpu, [x, y], 1, &mut out)?;
        fold::<T, FOLD, 1>(gpu, [&x.slice(whole..), &y.slice(whole..)], 1, &mut out.slice_mut(outputs..))?;
    } else {
        out = gpu.zeros(rows * Pass::over(columns).outputs)?;
        fold::<T, FOLD, 1>(gpu, [x, y], rows, &mut out)?;
    }
    match FOLD {
        _ if out.len() == rows => Ok(out),
        MAX => fold_rows::<T, MAX>(gpu, &out, &out, rows),
        _ => fold_rows::<T, SUM>(gpu, &out, &out, rows),
    }
}
