//! A transpose through tiles in a workgroup's memory, so that both its loads and its stores are coalesced.

use bytemuck::cast_slice;
use vulp::group;
use vulp::prelude::*;

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair =
    Pair { name: "transpose", glsl: include_str!("transpose.comp"), in_vulp, in_glsl, in_rust };

const ROWS: usize = 45;
const COLUMNS: usize = 70;
/// The side of a tile.
const TILE: usize = 32;
/// How many lines of its tile a workgroup moves at a time.
const LINES: usize = 8;

#[kernel(fast_math, group_size = TILE * LINES)]
fn transpose(matrix: &[f32], rows: usize, columns: usize, transposed: &mut [f32]) {
    // The spare column keeps the tile's rows in different banks.
    let tile = group::shared::<f32>(TILE * (TILE + 1));
    let top = group::id() / columns.div_ceil(TILE) * TILE;
    let left = group::id() % columns.div_ceil(TILE) * TILE;
    let lane = group::local_id() % TILE;
    let first_line = group::local_id() / TILE;

    for k in 0..TILE / LINES {
        let line = first_line + k * LINES;
        if top + line < rows && left + lane < columns {
            tile[line * (TILE + 1) + lane] = matrix[(top + line) * columns + left + lane];
        }
    }
    group::barrier();
    for k in 0..TILE / LINES {
        let line = first_line + k * LINES;
        if left + line < columns && top + lane < rows {
            transposed[(left + line) * rows + top + lane] = tile[lane * (TILE + 1) + line];
        }
    }
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let matrix = gpu.upload(&seeded(ROWS * COLUMNS))?;
    let mut transposed = gpu.zeros(matrix.len())?;
    let tiles = ROWS.div_ceil(TILE) * COLUMNS.div_ceil(TILE);
    gpu.launch(tiles * TILE * LINES, transpose(&matrix, ROWS, COLUMNS, &mut transposed))?;
    Ok(transposed.to_vec()?)
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let matrix = seeded(ROWS * COLUMNS);
    let dispatch = Dispatch {
        groups: [COLUMNS.div_ceil(TILE), ROWS.div_ceil(TILE), 1],
        constants: &[ROWS as u32, COLUMNS as u32],
        inputs: &[cast_slice(&matrix)],
    };
    shader.run(dispatch, matrix.len())
}

fn in_rust() -> Vec<f32> {
    let matrix = seeded(ROWS * COLUMNS);
    (0..COLUMNS).flat_map(|column| matrix[column..].iter().step_by(COLUMNS).copied()).collect()
}
