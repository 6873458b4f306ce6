//! The tree by which reductions shrink a row, a pass at a time. Only the row's length decides it.
//!
//! A pass cuts the row into blocks of 16 lines, and folds each block's columns. So neighbouring invocations read
//! neighbouring elements, and none waits for another.

use vulp::prelude::*;
use vulp::{Number, global_id_2d};

use crate::Result;

/// How many elements an invocation folds.
pub(crate) const FAN: usize = 16;
const LONGEST_LINE: usize = 256;

/// One pass over a row that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub line: usize,
    /// The length of the row that it leaves.
    pub outputs: usize,
}

impl Pass {
    pub(crate) fn over(len: usize) -> Self {
        let line = len.div_ceil(FAN).min(LONGEST_LINE);
        Self { line, outputs: len / (FAN * line) * line + (len % (FAN * line)).min(line) }
    }
}

/// Where the first of the elements that make up `output` is. The others follow, a line apart.
#[device]
pub(crate) fn first_of(output: usize, line: usize) -> usize {
    // A line is shorter only where there is one block.
    if line < LONGEST_LINE { output } else { output / LONGEST_LINE * (FAN * LONGEST_LINE) + output % LONGEST_LINE }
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

#[device]
fn term<T: Number, const FOLD: u8>(x: &[T], y: &[T], at: usize, end: usize, padding: T) -> T {
    if at >= end {
        padding
    } else if FOLD == DOT {
        x[at] * y[at]
    } else {
        x[at]
    }
}

#[device]
fn combine_four<T: Number, const FOLD: u8>([a, b, c, d]: [T; 4]) -> T {
    combine::<T, FOLD>(combine::<T, FOLD>(a, b), combine::<T, FOLD>(c, d))
}

#[device]
fn four_terms<T: Number, const FOLD: u8>(x: &[T], y: &[T], at: usize, line: usize, end: usize, padding: T) -> T {
    combine_four::<T, FOLD>([
        term::<T, FOLD>(x, y, at, end, padding),
        term::<T, FOLD>(x, y, at + line, end, padding),
        term::<T, FOLD>(x, y, at + 2 * line, end, padding),
        term::<T, FOLD>(x, y, at + 3 * line, end, padding),
    ])
}

/// Takes its sizes as `u32`s, so that the arithmetic on them is 32-bit.
#[kernel]
fn fold_pass<T: Number, const FOLD: u8>(x: &[T], y: &[T], columns: u32, line: u16, out: &mut [T]) {
    let ((output, row), line) = (global_id_2d(), line as usize);
    let start = (row as u32 * columns) as usize;
    let (at, end) = (start + first_of(output, line), start + columns as usize);
    let padding = if FOLD == MAX { x[at] } else { T::default() };
    out[global_id()] = combine_four::<T, FOLD>([
        four_terms::<T, FOLD>(x, y, at, line, end, padding),
        four_terms::<T, FOLD>(x, y, at + 4 * line, line, end, padding),
        four_terms::<T, FOLD>(x, y, at + 8 * line, line, end, padding),
        four_terms::<T, FOLD>(x, y, at + 12 * line, line, end, padding),
    ]);
}

/// One value for each row of `x`, which is not empty. Only [`DOT`] reads `y`.
pub(crate) fn fold_rows<T: Number, const FOLD: u8>(
    gpu: &Device,
    x: &Buffer<T>,
    y: &Buffer<T>,
    rows: usize,
) -> Result<Buffer<T>> {
    let columns = x.len() / rows;
    let Pass { line, outputs } = Pass::over(columns);
    let mut out = gpu.zeros(rows * outputs)?;
    gpu.launch_grid([outputs, rows], fold_pass::<T, FOLD>(x, y, columns as u32, line as u16, &mut out))?;
    match (outputs, FOLD) {
        (1, _) => Ok(out),
        (_, MAX) => fold_rows::<T, MAX>(gpu, &out, &out, rows),
        _ => fold_rows::<T, SUM>(gpu, &out, &out, rows),
    }
}
