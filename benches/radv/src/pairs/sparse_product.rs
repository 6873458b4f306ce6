//! The product of a matrix in compressed sparse rows and a vector, with an invocation for each row.

use bytemuck::cast_slice;
use vulp::prelude::*;

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair =
    Pair { name: "sparse_product", glsl: include_str!("sparse_product.comp"), in_vulp, in_glsl, in_rust };

const SIDE: usize = 300;

#[kernel(fast_math)]
fn sparse_product(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_id();
    let mut sum = 0.0;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    y[row] = sum;
}

struct Matrix {
    /// Where each row starts in the other two, and then where the last ends.
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

/// Its rows have from 0 to 8 elements.
fn matrix() -> Matrix {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut starts = vec![0];
    let mut columns = Vec::new();
    for row in 0..SIDE {
        columns.extend((0..row % 9).map(|_| rng.u32(..SIDE as u32)));
        starts.push(columns.len() as u32);
    }
    Matrix { values: seeded(columns.len()), starts, columns }
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let matrix = matrix();
    let starts = gpu.upload(&matrix.starts)?;
    let columns = gpu.upload(&matrix.columns)?;
    let values = gpu.upload(&matrix.values)?;
    let x = gpu.upload(&seeded(SIDE))?;
    let mut y = gpu.zeros(SIDE)?;
    gpu.launch(SIDE, sparse_product(&starts, &columns, &values, &x, &mut y))?;
    Ok(y.to_vec()?)
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let Matrix { starts, columns, values } = matrix();
    let x = seeded(SIDE);
    let dispatch = Dispatch {
        groups: [SIDE.div_ceil(256), 1, 1],
        constants: &[SIDE as u32],
        inputs: &[cast_slice(&starts), cast_slice(&columns), cast_slice(&values), cast_slice(&x)],
    };
    shader.run(dispatch, SIDE)
}

fn in_rust() -> Vec<f32> {
    let Matrix { starts, columns, values } = matrix();
    let x = seeded(SIDE);
    let product = |k: u32| values[k as usize] * x[columns[k as usize] as usize];
    starts.windows(2).map(|row| (row[0]..row[1]).map(product).sum()).collect()
}
