//! Spreads heat through a plate with a five-point stencil, and checks every cell on the CPU.
//!
//! A step is one launch over a 2-D grid. It reads one buffer and writes another, and then the two change roles.

use std::error::Error;
use std::mem::swap;
use std::time::Instant;

use vulp::prelude::*;
use vulp::{global_id_2d, grid_size};

/// Diffusivity times the time step, over a cell's area. The scheme is stable up to ¼.
const RATE: f32 = 0.2;

/// The temperature of a cell one step later. The edges are held at theirs.
#[device]
fn next_temperature(plate: &[f32], (x, y): (usize, usize), (width, height): (usize, usize)) -> f32 {
    let i = y * width + x;
    if x == 0 || y == 0 || x + 1 == width || y + 1 == height {
        return plate[i];
    }
    let neighbours = plate[i - 1] + plate[i + 1] + plate[i - width] + plate[i + width];
    plate[i] + RATE * (neighbours - 4.0 * plate[i])
}

/// Each invocation computes one cell. In a grid, `global_id()` counts the cells row after row.
#[kernel]
fn step(plate: &[f32], next: &mut [f32]) {
    let (width, height, _) = grid_size();
    next[global_id()] = next_temperature(plate, global_id_2d(), (width, height));
}

fn run(width: usize, height: usize, steps: usize) -> Result<(), Box<dyn Error>> {
    // At 20 °C, with its left edge at 100 °C.
    let initial: Vec<f32> = (0..width * height).map(|i| if i % width == 0 { 100.0 } else { 20.0 }).collect();

    let gpu = Device::open()?;
    let mut plate = gpu.upload(&initial)?;
    let mut next = gpu.zeros(initial.len())?;

    let start = Instant::now();
    for _ in 0..steps {
        // Launches are queued, and nothing waits until `to_vec`.
        gpu.launch_grid([width, height], step(&plate, &mut next))?;
        swap(&mut plate, &mut next);
    }
    let plate = plate.to_vec()?;
    let elapsed = start.elapsed();
    println!("{steps} steps of {width} × {height} on {} in {elapsed:.1?}, compiling included", gpu.info().name);
    let middle_row = &plate[height / 2 * width..];
    println!("from the middle of the hot edge: {:.1?}", &middle_row[..8]);

    let mut on_cpu = initial;
    for _ in 0..steps {
        let next = |i| next_temperature(&on_cpu, (i % width, i / width), (width, height));
        on_cpu = (0..plate.len()).map(next).collect();
    }
    // A kernel rounds each sum and product as Rust does, so the two are equal to the last bit.
    for i in 0..plate.len() {
        if plate[i] != on_cpu[i] {
            return Err(format!("cell {i} is {}, but {} on the CPU", plate[i], on_cpu[i]).into());
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    run(320, 240, 250)
}

#[test]
fn it_agrees_with_the_cpu() {
    run(37, 23, 20).unwrap();
}
