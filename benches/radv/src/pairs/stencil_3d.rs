//! A step of the heat equation in a block, by seven points. Its faces keep their temperatures.

use bytemuck::cast_slice;
use vulp::prelude::*;
use vulp::{global_id_3d, grid_size};

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair =
    Pair { name: "stencil_3d", glsl: include_str!("stencil_3d.comp"), in_vulp, in_glsl, in_rust };

const WIDTH: usize = 35;
const HEIGHT: usize = 7;
const DEPTH: usize = 5;
const CELLS: usize = WIDTH * HEIGHT * DEPTH;
const RATE: f32 = 0.1;

#[kernel(fast_math)]
fn stencil_3d(block: &[f32], rate: f32, next: &mut [f32]) {
    let (x, y, z) = global_id_3d();
    let (width, height, depth) = grid_size();
    let layer = width * height;
    let i = z * layer + y * width + x;
    let mut value = block[i];
    if x > 0 && x < width - 1 && y > 0 && y < height - 1 && z > 0 && z < depth - 1 {
        let around =
            block[i - 1] + block[i + 1] + block[i - width] + block[i + width] + block[i - layer] + block[i + layer];
        value += rate * (around - 6.0 * value);
    }
    next[i] = value;
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let block = gpu.upload(&seeded(CELLS))?;
    let mut next = gpu.zeros(CELLS)?;
    gpu.launch_grid([WIDTH, HEIGHT, DEPTH], stencil_3d(&block, RATE, &mut next))?;
    Ok(next.to_vec()?)
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let block = seeded(CELLS);
    let dispatch = Dispatch {
        groups: [WIDTH.div_ceil(32), HEIGHT.div_ceil(4), DEPTH.div_ceil(2)],
        constants: &[WIDTH as u32, HEIGHT as u32, DEPTH as u32, RATE.to_bits()],
        inputs: &[cast_slice(&block)],
    };
    shader.run(dispatch, CELLS)
}

fn in_rust() -> Vec<f32> {
    let block = seeded(CELLS);
    let mut next = block.clone();
    for z in 1..DEPTH - 1 {
        for y in 1..HEIGHT - 1 {
            for x in 1..WIDTH - 1 {
                let i = (z * HEIGHT + y) * WIDTH + x;
                for stride in [1, WIDTH, WIDTH * HEIGHT] {
                    next[i] += RATE * (block[i - stride] - 2.0 * block[i] + block[i + stride]);
                }
            }
        }
    }
    next
}
