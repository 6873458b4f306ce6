//! How fast a device moves bytes and does arithmetic.

use vulp::Float64;
use vulp::pointwise::Expr;
use vulp::prelude::*;
use vulp_kernels::{copy, saxpy};

use crate::{Amount, Benchmark, Result, Rig, Workload, check, is_equal, is_near};

pub(crate) fn all() -> Vec<Benchmark> {
    let mut all = vec![
        Benchmark::new("memory.copy", copy_workload),
        Benchmark::new("memory.saxpy", saxpy_workload),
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
    for mode in [Float64::Emulated, Float64::DoubleFloat, Float64::F32] {
        all.push(Benchmark::new(format!("float64.{mode}"), move |rig| {
            let gpu = rig.options.clone().float64(mode).open()?;
            arithmetic::<f64>(&gpu, rig.elements / 256)
        }));
    }
    all
}

fn copy_workload(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let workload =
        Workload::mapping(&rig.gpu, &x, |gpu, x, y| gpu.launch(y.len(), copy(x, y)), x.iter().copied(), is_equal)?;
    Ok(Workload { amount: Amount::Bytes(8 * x.len() as u64), ..workload })
}

fn saxpy_workload(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let y = rig.floats(2);
    let expected = x.iter().zip(&y).map(|(x, y)| y + 1.5 * x);
    Workload::on_device(
        &rig.gpu,
        Amount::Bytes(12 * x.len() as u64),
        (rig.gpu.upload(&x)?, rig.gpu.upload(&y)?),
        |gpu, (x, y)| gpu.launch(y.len(), saxpy(1.5, x, y)),
        |(_, sums)| check(&sums.to_vec()?, expected, is_equal),
    )
}

/// `on_host` computes the same as `formula`.
fn pointwise(rig: &Rig, formula: fn(&Buffer<f32>) -> Expr<'_>, on_host: fn(f32) -> f32) -> Result<Workload> {
    let x = rig.floats(1);
    let expected = x.iter().copied().map(on_host);
    Workload::mapping(&rig.gpu, &x, move |gpu, x, y| gpu.launch(y.len(), formula(x).call(y)?), expected, is_equal)
}

/// How many products and sums a chain has.
const CHAIN_LENGTH: u32 = 64;
/// An invocation has this many chains, which are independent, so that no sum waits for another.
const CHAINS: usize = 8;

/// Arithmetic with no memory traffic, all of which the result depends on.
#[device]
fn chains<T: Float>(start: T, factor: T) -> T {
    let mut values = [start; CHAINS];
    for chain in 1..CHAINS {
        values[chain] = values[chain - 1] * factor;
    }

    for _ in 0..CHAIN_LENGTH {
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
    let expected = x.iter().take(4096).map(|&x| chains(x, factor).into());
    let workload =
        Workload::mapping(gpu, &x, move |gpu, x, y| gpu.launch(y.len(), run_chains(factor, x, y)), expected, is_near)?;
    let operations = 2 * u64::from(CHAIN_LENGTH) * (CHAINS * x.len()) as u64;
    Ok(Workload { amount: Amount::Operations(operations), ..workload })
}
