use vulp::prelude::*;

#[kernel]
fn copy(from: &[f64], to: &mut [f64]) {
    to[global_id()] = from[global_id()];
}

fn aliased(gpu: &Device, mut buffer: Buffer<f64>) {
    let _ = gpu.launch(1, copy(&buffer, &mut buffer));
}

fn mistyped(gpu: &Device, from: Buffer<f32>, mut to: Buffer<f64>) {
    let _ = gpu.launch(1, copy(&from, &mut to));
}

fn main() {}
