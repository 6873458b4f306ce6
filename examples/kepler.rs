//! Solves Kepler's equation for a million points on the orbit of Halley's comet, on the device and on the CPU.
//!
//! Both run the same function, in f64, with a loop whose length depends on the point.

use std::f64::consts::{PI, TAU};
use std::time::Instant;

use vulp::prelude::*;

const ECCENTRICITY: f64 = 0.967_14;

/// The eccentric anomaly E for which E − e·sin E is `mean_anomaly`, by Newton's method.
#[device]
fn eccentric_anomaly(mean_anomaly: f64, e: f64) -> f64 {
    // Danby's first guess, from which the iteration converges for any ellipse.
    let mut anomaly = mean_anomaly + (0.85 * e).copysign(mean_anomaly);
    for _ in 0..50 {
        let (sin, cos) = anomaly.sin_cos();
        let step = (anomaly - e * sin - mean_anomaly) / (1.0 - e * cos);
        anomaly -= step;
        // The error that is left is about the square of the step.
        if step.abs() < 1e-9 {
            break;
        }
    }
    anomaly
}

/// Each invocation solves for one point.
#[kernel]
fn solve(mean_anomalies: &[f64], e: f64, anomalies: &mut [f64]) {
    let i = global_id();
    anomalies[i] = eccentric_anomaly(mean_anomalies[i], e);
}

fn run(points: usize) -> Result<(), vulp::Error> {
    let gpu = Device::open()?;
    let workarounds = gpu.workarounds()?;
    let workarounds = if workarounds.is_empty() { "none".to_owned() } else { workarounds.join(", ") };
    println!("device:             {} ({})", gpu.info().name, gpu.info().driver);
    println!("workarounds:        {workarounds}");

    let mean_anomalies: Vec<f64> = (0..points).map(|k| TAU * k as f64 / points as f64 - PI).collect();
    let input = gpu.upload(&mean_anomalies)?;
    let mut output = gpu.zeros::<f64>(points)?;

    // The first launch compiles the kernel, so it is not timed. A launch is only queued, and `sync` waits for it.
    gpu.launch(1, solve(&input, ECCENTRICITY, &mut output))?;
    gpu.sync()?;

    let start = Instant::now();
    gpu.launch(points, solve(&input, ECCENTRICITY, &mut output))?;
    gpu.sync()?;
    let device_time = start.elapsed();

    let start = Instant::now();
    let on_cpu: Vec<f64> = mean_anomalies.iter().map(|&mean| eccentric_anomaly(mean, ECCENTRICITY)).collect();
    let cpu_time = start.elapsed();

    let on_device = output.to_vec()?;
    let differences = on_device.iter().zip(on_cpu).map(|(device, cpu)| (device - cpu).abs());
    // Unlike `f64::max`, this order does not skip a NaN.
    let largest = differences.max_by(f64::total_cmp).unwrap_or_default();

    println!("points:             {points} on the orbit of Halley's comet, e = {ECCENTRICITY}");
    println!("largest difference: {largest:.1e} rad");
    println!("device time:        {device_time:.1?}");
    println!("CPU time:           {cpu_time:.1?} on one thread");
    assert!(largest < 1e-12, "the device and the CPU disagree");
    Ok(())
}

fn main() -> Result<(), vulp::Error> {
    run(1_000_000)
}

#[test]
fn it_agrees_with_the_cpu() {
    run(1000).unwrap();
}
