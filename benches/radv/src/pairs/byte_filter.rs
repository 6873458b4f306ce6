//! A 3 × 3 Gaussian blur of an image of bytes. Past an edge, the edge's pixels repeat.

use vulp::prelude::*;
use vulp::{global_id_2d, grid_size};

use super::{Pair, seeded};
use crate::Result;
use crate::shader::{Dispatch, Shader};

pub(super) const PAIR: Pair =
    Pair { name: "byte_filter", glsl: include_str!("byte_filter.comp"), in_vulp, in_glsl, in_rust };

const WIDTH: usize = 67;
const HEIGHT: usize = 13;

/// Four times the blur along one row, which starts at `row`.
#[device]
fn blur_row(image: &[u8], row: usize, x: usize, width: usize) -> u32 {
    let left = image[row + x.saturating_sub(1)] as u32;
    let right = image[row + (x + 1).min(width - 1)] as u32;
    left + 2 * image[row + x] as u32 + right
}

#[kernel(fast_math)]
fn byte_filter(image: &[u8], blurred: &mut [u8]) {
    let (x, y) = global_id_2d();
    let (width, height, _) = grid_size();
    let above = blur_row(image, y.saturating_sub(1) * width, x, width);
    let middle = blur_row(image, y * width, x, width);
    let below = blur_row(image, (y + 1).min(height - 1) * width, x, width);
    blurred[y * width + x] = ((above + 2 * middle + below + 8) / 16) as u8;
}

fn image() -> Vec<u8> {
    seeded(WIDTH * HEIGHT).into_iter().map(|level| (256.0 * level) as u8).collect()
}

fn in_vulp(gpu: &Device) -> Result<Vec<f32>> {
    let image = gpu.upload(&image())?;
    let mut blurred = gpu.zeros(image.len())?;
    gpu.launch_grid([WIDTH, HEIGHT], byte_filter(&image, &mut blurred))?;
    Ok(blurred.to_vec()?.into_iter().map(f32::from).collect())
}

fn in_glsl(shader: &Shader) -> Result<Vec<f32>> {
    let image = image();
    let dispatch = Dispatch {
        groups: [WIDTH.div_ceil(64), HEIGHT.div_ceil(4), 1],
        constants: &[WIDTH as u32, HEIGHT as u32],
        inputs: &[&image],
    };
    Ok(shader.run::<u8>(dispatch, image.len())?.into_iter().map(f32::from).collect())
}

fn in_rust() -> Vec<f32> {
    /// Each tap's offset along one axis, and its weight.
    const TAPS: [(isize, f32); 3] = [(-1, 0.25), (0, 0.5), (1, 0.25)];

    let image = image();
    let mut blurred = vec![0.0; image.len()];
    for (i, pixel) in blurred.iter_mut().enumerate() {
        for (down, row_weight) in TAPS {
            for (across, column_weight) in TAPS {
                let y = (i / WIDTH).saturating_add_signed(down).min(HEIGHT - 1);
                let x = (i % WIDTH).saturating_add_signed(across).min(WIDTH - 1);
                *pixel += row_weight * column_weight * f32::from(image[y * WIDTH + x]);
            }
        }
    }
    blurred.into_iter().map(f32::round).collect()
}
