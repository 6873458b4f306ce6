//! The product of a matrix and a vector, with an invocation for each row. The matrix lies column after column, so that
//! the loads are coalesced.

use bytemuck::cast_slice;
use vulp::prelude::*;

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair =
    Pair { name: "dense_product", glsl: include_str!("dense_product.comp"), in_vulp, in_glsl, in_rust };

const ROWS: usize = 270;
const COLUMNS: usize = 19;

#[kernel(fast_math)]
fn dense_product(matrix: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_id();
    let mut sum = 0.0;
    for column in 0..x.len() {
        sum += matrix[column * y.len() + row] * x[column];
    }
    y[row] = sum;
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let matrix = gpu.upload(&seeded(ROWS * COLUMNS))?;
    let x = gpu.upload(&seeded(COLUMNS))?;
    let mut y = gpu.zeros(ROWS)?;
    gpu.launch(ROWS, dense_product(&matrix, &x, &mut y))?;
    Ok(y.to_vec()?)
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let matrix = seeded(ROWS * COLUMNS);
    let x = seeded(COLUMNS);
    let dispatch = Dispatch {
        groups: [ROWS.div_ceil(256), 1, 1],
        constants: &[ROWS as u32, COLUMNS as u32],
        inputs: &[cast_slice(&matrix), cast_slice(&x)],
    };
    shader.run(dispatch, ROWS)
}

fn in_rust() -> Vec<f32> {
    let mut y = vec![0.0; ROWS];
    for (column, factor) in seeded(ROWS * COLUMNS).chunks(ROWS).zip(seeded(COLUMNS)) {
        for (sum, element) in y.iter_mut().zip(column) {
            *sum += element * factor;
        }
    }
    y
}
