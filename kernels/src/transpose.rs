use vulp::prelude::*;
use vulp::{Element, global_id_2d, grid_size, group};

use crate::Result;
use crate::shape::check_len;

const TILE: usize = 32;
const GROUP: usize = 128;

/// Sets `transposed` to the transpose of `x`. Both lie row after row, and `x` has the shape `[rows, columns]`.
pub fn transpose<T: Element>(gpu: &Device, x: &Buffer<T>, shape: [usize; 2], transposed: &mut Buffer<T>) -> Result<()> {
    check_len("transpose", "x", x.len(), &shape)?;
    check_len("transpose", "transposed", transposed.len(), &shape)?;
    transposed.discard()?;
    let [rows, columns] = shape;
    // Most of each tile would be empty.
    if rows.min(columns) < TILE / 2 {
        return gpu.launch_grid([rows, columns], gather(x, transposed));
    }
    gpu.launch(
        rows.div_ceil(TILE) * columns.div_ceil(TILE) * GROUP,
        by_tiles(x, rows as u32, columns as u32, transposed),
    )
}

#[kernel]
fn gather<T: Element>(x: &[T], transposed: &mut [T]) {
    let (row, column) = global_id_2d();
    transposed[global_id()] = x[row * grid_size().1 + column];
}

/// Neighbouring invocations both read and write neighbouring elements. The tile's spare column keeps its rows in
/// different banks of memory.
#[kernel(group_size = GROUP)]
fn by_tiles<T: Element>(x: &[T], rows: u32, columns: u32, transposed: &mut [T]) {
    let tile = group::shared(TILE * (TILE + 1));
    let across = columns.div_ceil(TILE as u32);
    let top = group::id() as u32 / across * TILE as u32;
    let left = group::id() as u32 % across * TILE as u32;
    let along = group::local_id() % TILE;
    let first_line = group::local_id() / TILE;
    for k in 0..TILE * TILE / GROUP {
        let line = first_line + k * (GROUP / TILE);
        let row = top + line as u32;
        let column = left + along as u32;
        if row < rows && column < columns {
            tile[line * (TILE + 1) + along] = x[(row * columns + column) as usize];
        }
    }
    group::barrier();
    for k in 0..TILE * TILE / GROUP {
        let line = first_line + k * (GROUP / TILE);
        let row = top + along as u32;
        let column = left + line as u32;
        if row < rows && column < columns {
            transposed[(column * rows + row) as usize] = tile[along * (TILE + 1) + line];
        }
    }
}
