//! The ready-made kernels, on f32s.

use vulp::{Buffer, Device};
use vulp_kernels::{argmax, dot, histogram, inclusive_scan, layer_norm, matmul, random, softmax, sort, sum, transpose};

use crate::{Amount, Benchmark, Result, Rig, Workload, check, check_equal};

type Outcome<T> = Result<T, vulp::Error>;

pub(crate) fn all() -> Vec<Benchmark> {
    vec![
        Benchmark::new("kernels.sum", |rig| reduction(rig, |gpu, x| sum(gpu, x).map(f64::from), |x| wide(x).sum())),
        Benchmark::new("kernels.dot", |rig| {
            reduction(rig, |gpu, x| dot(gpu, x, x).map(f64::from), |x| wide(x).map(|x| x * x).sum())
        }),
        Benchmark::new("kernels.argmax", |rig| {
            let first_largest = |x: &[f32]| (0..x.len()).min_by(|&i, &j| x[j].total_cmp(&x[i])).unwrap_or(0) as f64;
            reduction(rig, |gpu, x| Ok(argmax(gpu, x)?.unwrap_or(0) as f64), first_largest)
        }),
        Benchmark::new("kernels.scan", scanning),
        Benchmark::new("kernels.sort", sorting),
        Benchmark::new("kernels.histogram", counting),
        Benchmark::new("kernels.softmax", softening),
        Benchmark::new("kernels.layer_norm", normalizing),
        Benchmark::new("kernels.transpose", transposing),
        Benchmark::new("kernels.matmul", multiplying),
        Benchmark::new("kernels.random", drawing),
    ]
}

fn wide(x: &[f32]) -> impl Iterator<Item = f64> + Clone {
    x.iter().map(|&x| x.into())
}

fn is_near(got: impl Into<f64>, right: f64) -> bool {
    (got.into() - right).abs() <= 1e-5 * right.abs()
}

/// The side of a square matrix of the elements.
fn side(rig: &Rig) -> usize {
    rig.elements.isqrt()
}

fn reduction(
    rig: &Rig,
    reduce: fn(&Device, &Buffer<f32>) -> Outcome<f64>,
    right: fn(&[f32]) -> f64,
) -> Result<Workload> {
    let x = rig.floats(1);
    Workload::on_device(
        &rig.gpu,
        Amount::Elements(x.len() as u64),
        (rig.gpu.upload(&x)?, 0.0),
        move |gpu, (x, found)| reduce(gpu, x).map(|value| *found = value),
        |&(_, found)| check(&[found], [right(&x)], is_near),
    )
}

/// A workload that fills one buffer from another of the same length. `right` has the first of its results.
fn mapping(
    rig: &Rig,
    x: &[f32],
    work: impl Fn(&Device, &Buffer<f32>, &mut Buffer<f32>) -> Outcome<()> + 'static,
    right: impl IntoIterator<Item = f64>,
) -> Result<Workload> {
    Workload::on_device(
        &rig.gpu,
        Amount::Elements(x.len() as u64),
        (rig.gpu.upload(x)?, rig.gpu.zeros(x.len())?),
        move |gpu, (x, y)| work(gpu, x, y),
        |(_, y)| check(&y.to_vec()?, right, is_near),
    )
}

fn scanning(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let mut total = 0.0;
    let add = |x| {
        total += x;
        total
    };
    mapping(rig, &x, inclusive_scan, wide(&x).map(add))
}

fn sorting(rig: &Rig) -> Result<Workload> {
    let [x, mut sorted] = [(); 2].map(|()| rig.floats(1));
    sorted.sort_unstable_by(f32::total_cmp);
    mapping(rig, &x, |gpu, x, y| y.copy_from(0, x, ..).and_then(|()| sort(gpu, y)), wide(&sorted))
}

fn softening(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let side = side(rig);
    let x = &x[..side * side];
    let row = |row| {
        let total: f64 = wide(row).map(f64::exp).sum();
        wide(row).map(move |x| x.exp() / total)
    };
    mapping(rig, x, move |gpu, x, y| softmax(gpu, x, side, y), x.chunks(side).flat_map(row))
}

fn normalizing(rig: &Rig) -> Result<Workload> {
    const EPSILON: f32 = 1e-5;
    // It keeps the results away from zero, where a relative error would say nothing.
    const BIAS: f32 = 4.0;

    let x = rig.floats(1);
    let side = side(rig);
    let x = &x[..side * side];
    let weight = rig.gpu.upload(&vec![1.0; side])?;
    let bias = rig.gpu.upload(&vec![BIAS; side])?;
    let row = |row| {
        let mean = wide(row).sum::<f64>() / side as f64;
        let variance = wide(row).map(|x| (x - mean).powi(2)).sum::<f64>() / side as f64;
        wide(row).map(move |x| (x - mean) / (variance + f64::from(EPSILON)).sqrt() + f64::from(BIAS))
    };
    mapping(rig, x, move |gpu, x, y| layer_norm(gpu, x, &weight, &bias, EPSILON, y), x.chunks(side).flat_map(row))
}

fn transposing(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let side = side(rig);
    let right = (0..side * side).map(|place| x[place % side * side + place / side].into());
    mapping(rig, &x[..side * side], move |gpu, x, y| transpose(gpu, x, [side; 2], y), right)
}

fn multiplying(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let side = side(rig).div_ceil(2);
    let entry = |place: usize| {
        (0..side).map(|term| f64::from(x[place / side * side + term]) * f64::from(x[term * side + place % side])).sum()
    };
    let right = (0..(side * side).min(1 << 14)).map(entry);
    let workload = mapping(rig, &x[..side * side], move |gpu, x, y| matmul(gpu, x, x, [side; 3], y), right)?;
    Ok(Workload { amount: Amount::Operations(2 * (side as u64).pow(3)), ..workload })
}

fn drawing(rig: &Rig) -> Result<Workload> {
    let right = (0..rig.elements.min(1 << 14) as u64).map(|place| random::uniform::<f32>(7, place).into());
    mapping(rig, &rig.floats(1), |gpu, _, y| gpu.launch(y.len(), random::fill_uniform(7, y)), right)
}

fn counting(rig: &Rig) -> Result<Workload> {
    const BINS: usize = 256;

    let x = rig.floats(1);
    let mut right = [0; BINS];
    x.iter().for_each(|x| right[((x * BINS as f32) as usize).min(BINS - 1)] += 1);
    let edges = Vec::from_iter((0..=BINS).map(|edge| edge as f32 / BINS as f32));
    Workload::on_device(
        &rig.gpu,
        Amount::Elements(x.len() as u64),
        (rig.gpu.upload(&x)?, rig.gpu.zeros(BINS)?),
        move |gpu, (x, counts)| histogram(gpu, x, &edges, counts),
        |(_, counts)| check_equal(&counts.to_vec()?, right),
    )
}
