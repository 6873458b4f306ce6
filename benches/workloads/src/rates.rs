//! How fast a device moves bytes and does arithmetic.

use vulp::Float64;
use vulp::pointwise::Expr;
use vulp::prelude::*;
use vulp_kernels::{copy, saxpy};

use crate::{Amount, Benchmark, Result, Rig, Workload, check, check_equal};

pub(crate) fn all() -> Vec<Benchmark> {
    let modes = [Float64::Emulated, Float64::DoubleFloat, Float64::F32].map(|mode| {
        Benchmark::new(format!("float64.{mode}"), move |rig| {
            arithmetic::<f64>(&rig.options.clone().float64(mode).open()?, rig.elements / 256)
        })
    });
    let mut all = vec![
        Benchmark::new("memory.copy", copying),
        Benchmark::new("memory.saxpy", scaling),
        Benchmark::new("arithmetic.f32", |rig| arithmetic::<f32>(&rig.gpu, rig.elements / 8)),
        Benchmark::new("arithmetic.f64", |rig| arithmetic::<f64>(&rig.gpu, rig.elements / 8)),
        Benchmark::new("pointwise.one", |rig| pointwise(rig, |x| Expr::from(x) * 1.5, |x| x * 1.5)),
        Benchmark::new("pointwise.eight", |rig| {
            pointwise(
                rig,
                |x| (-((Expr::from(x) * 1.5 - 0.25).relu() - 1.0).abs() * x).clamp_min(-0.2),
                |x| (-((x * 1.5 - 0.25).max(0.0) - 1.0).abs() * x).max(-0.2),
            )
        }),
    ];
    all.extend(modes);
    all
}

fn copying(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    Workload::on_device(
        &rig.gpu,
        Amount::Bytes(8 * x.len() as u64),
        (rig.gpu.upload(&x)?, rig.gpu.zeros(x.len())?),
        |gpu, (from, to)| gpu.launch(to.len(), copy(from, to)),
        |(_, to)| check_equal(&to.to_vec()?, x),
    )
}

fn scaling(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let y = rig.floats(2);
    Workload::on_device(
        &rig.gpu,
        Amount::Bytes(12 * x.len() as u64),
        (rig.gpu.upload(&x)?, rig.gpu.upload(&y)?),
        |gpu, (x, y)| gpu.launch(y.len(), saxpy(1.5, x, y)),
        |(_, sums)| check_equal(&sums.to_vec()?, x.iter().zip(&y).map(|(x, y)| y + 1.5 * x)),
    )
}

fn pointwise(rig: &Rig, formula: fn(&Buffer<f32>) -> Expr<'_>, on_host: fn(f32) -> f32) -> Result<Workload> {
    let x = rig.floats(1);
    Workload::on_device(
        &rig.gpu,
        Amount::Elements(x.len() as u64),
        (rig.gpu.upload(&x)?, rig.gpu.zeros::<f32>(x.len())?),
        move |gpu, (x, y)| gpu.launch(y.len(), formula(x).call(y)?),
        |(_, y)| check_equal(&y.to_vec()?, x.into_iter().map(on_host)),
    )
}

const TRIPS: u32 = 64;
/// So many that no sum waits for another.
const CHAINS: usize = 8;

#[device]
fn chains<T: Float>(start: T, factor: T) -> T {
    let mut values = [start; CHAINS];
    for chain in 1..CHAINS {
        values[chain] = values[chain - 1] * factor;
    }
    for _ in 0..TRIPS {
        for chain in 0..CHAINS {
            values[chain] = values[chain] * factor + start;
        }
    }
    let mut total = values[0];
    for chain in 1..CHAINS {
        total += values[chain];
    }
    total
}

/// Fast-math lets a device fuse each product with its sum, as its maker's figure assumes.
#[kernel(fast_math)]
fn run_chains<T: Float>(factor: T, x: &[T], y: &mut [T]) {
    y[global_id()] = chains(x[global_id()], factor);
}

fn arithmetic<T: Float + Into<f64>>(gpu: &Device, elements: usize) -> Result<Workload> {
    let x = Vec::from_iter((1..=elements.max(1)).map(|k| T::from_f64(k as f64)));
    let factor = T::from_f64(0.97);
    let right = x.iter().take(4096).map(|&x| chains(x, factor).into());
    Workload::on_device(
        gpu,
        Amount::Operations(2 * u64::from(TRIPS) * (CHAINS * x.len()) as u64),
        (gpu.upload(&x)?, gpu.zeros(x.len())?),
        move |gpu, (x, y)| gpu.launch(y.len(), run_chains(factor, x, y)),
        |(_, y)| check(&y.to_vec()?, right, |got, right: f64| (got.into() - right).abs() <= 1e-5 * right),
    )
}
