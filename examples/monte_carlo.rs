//! Integrates e^(−|x|²) over a six-dimensional unit cube at random points, and checks the result against the same points
//! on the CPU and against the closed form.
//!
//! A kernel of its own takes the samples, and ready-made ones from `vulp_kernels` add them up.

use std::error::Error;
use std::f64::consts::PI;
use std::time::Instant;

use vulp::prelude::*;
use vulp_kernels::{dot, random, sum};

const DIMENSIONS: u64 = 6;
const SEED: u64 = 2024;

/// The integrand at point `i`. A random number is a function of its index, so there is no generator to keep or share.
#[device]
fn sample(seed: u64, i: usize) -> f64 {
    let mut squared = 0.0;
    for axis in 0..DIMENSIONS {
        let x: f64 = random::uniform(seed, i as u64 * DIMENSIONS + axis);
        squared += x * x;
    }
    (-squared).exp()
}

/// Each invocation takes one sample.
#[kernel]
fn sample_all(seed: u64, samples: &mut [f64]) {
    samples[global_id()] = sample(seed, global_id());
}

fn run(count: usize) -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    let mut samples = gpu.zeros(count)?;

    let start = Instant::now();
    gpu.launch(count, sample_all(SEED, &mut samples))?;
    // The samples stay on the device.
    let mean = sum(&gpu, &samples)? / count as f64;
    let variance = dot(&gpu, &samples, &samples)? / count as f64 - mean * mean;
    println!("{count} points on {} in {:.1?}, compiling included", gpu.info().name, start.elapsed());

    let standard_error = (variance / count as f64).sqrt();
    let exact = (0.5 * PI.sqrt() * erf(1.0)).powi(DIMENSIONS as i32);
    println!("{mean:.6} ± {standard_error:.6}, and the closed form is {exact:.6}");

    // The CPU adds in another order.
    let on_cpu = (0..count).map(|i| sample(SEED, i)).sum::<f64>() / count as f64;
    let agrees = (mean - on_cpu).abs() < 1e-12 && (mean - exact).abs() < 4.0 * standard_error;
    if !agrees {
        return Err(format!("the mean is {mean}, but the CPU's is {on_cpu} and the integral is {exact}").into());
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    run(1_000_000)
}

#[test]
fn it_agrees_with_the_cpu_and_the_closed_form() {
    run(5000).unwrap();
}
