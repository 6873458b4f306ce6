//! The ready-made kernels, on f32s.

use vulp::{Buffer, Device};
use vulp_kernels::{argmax, dot, histogram, inclusive_scan, layer_norm, matmul, random, softmax, sort, sum, transpose};

use crate::{Amount, Benchmark, Result, Rig, Workload, check, is_equal, is_near};

/// How many results are checked, where the host would take long over all.
const CHECKED: usize = 1 << 14;

pub(crate) fn all() -> Vec<Benchmark> {
    vec![
        Benchmark::new("kernels.sum", |rig| reduction(rig, |gpu, x| sum(gpu, x).map(f64::from), |x| widened(x).sum())),
        Benchmark::new("kernels.dot", |rig| {
            reduction(rig, |gpu, x| dot(gpu, x, x).map(f64::from), |x| widened(x).map(|x| x * x).sum())
        }),
        Benchmark::new("kernels.argmax", |rig| {
            let first_largest = |x: &[f32]| (0..x.len()).min_by(|&i, &j| x[j].total_cmp(&x[i])).unwrap_or(0) as f64;
            reduction(rig, |gpu, x| Ok(argmax(gpu, x)?.unwrap_or(0) as f64), first_largest)
        }),
        Benchmark::new("kernels.scan", scan_workload),
        Benchmark::new("kernels.sort", sort_workload),
        Benchmark::new("kernels.histogram", histogram_workload),
        Benchmark::new("kernels.softmax", softmax_workload),
        Benchmark::new("kernels.layer_norm", layer_norm_workload),
        Benchmark::new("kernels.transpose", transpose_workload),
        Benchmark::new("kernels.matmul", matmul_workload),
        Benchmark::new("kernels.random", random_workload),
    ]
}

fn widened(x: &[f32]) -> impl Iterator<Item = f64> {
    x.iter().map(|&x| x.into())
}

/// As many elements as make a square matrix, and its side.
fn square(rig: &Rig) -> (Vec<f32>, usize) {
    let side = rig.elements.isqrt();
    let mut x = rig.floats(1);
    x.truncate(side * side);
    (x, side)
}

/// `on_host` computes the same as `reduce`.
fn reduction(
    rig: &Rig,
    reduce: fn(&Device, &Buffer<f32>) -> Result<f64, vulp::Error>,
    on_host: fn(&[f32]) -> f64,
) -> Result<Workload> {
    let x = rig.floats(1);
    Workload::on_device(
        &rig.gpu,
        Amount::Elements(x.len() as u64),
        (rig.gpu.upload(&x)?, 0.0),
        move |gpu, (x, found)| reduce(gpu, x).map(|value| *found = value),
        |&(_, found)| check(&[found], [on_host(&x)], is_near),
    )
}

fn scan_workload(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let expected = widened(&x).scan(0.0, |total, x| {
        *total += x;
        Some(*total)
    });
    Workload::mapping(&rig.gpu, &x, inclusive_scan, expected, is_near)
}

fn sort_workload(rig: &Rig) -> Result<Workload> {
    let x = rig.floats(1);
    let mut sorted = x.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    // Each run starts from the same unsorted keys.
    let copy_and_sort = |gpu: &Device, x: &Buffer<f32>, y: &mut Buffer<f32>| {
        y.copy_from(0, x, ..)?;
        sort(gpu, y)
    };
    Workload::mapping(&rig.gpu, &x, copy_and_sort, widened(&sorted), is_near)
}

fn softmax_workload(rig: &Rig) -> Result<Workload> {
    let (x, side) = square(rig);
    let expected = x.chunks(side).flat_map(|row| {
        let total: f64 = widened(row).map(f64::exp).sum();
        widened(row).map(move |x| x.exp() / total)
    });
    Workload::mapping(&rig.gpu, &x, move |gpu, x, y| softmax(gpu, x, side, y), expected, is_near)
}

fn layer_norm_workload(rig: &Rig) -> Result<Workload> {
    const EPSILON: f32 = 1e-5;
    // It keeps the results away from zero, where a relative error would say nothing.
    const BIAS: f32 = 4.0;

    let (x, side) = square(rig);
    let weight = rig.gpu.upload(&vec![1.0; side])?;
    let bias = rig.gpu.upload(&vec![BIAS; side])?;
    let expected = x.chunks(side).flat_map(|row| {
        let mean = widened(row).sum::<f64>() / side as f64;
        let variance = widened(row).map(|x| (x - mean).powi(2)).sum::<f64>() / side as f64;
        widened(row).map(move |x| (x - mean) / (variance + f64::from(EPSILON)).sqrt() + f64::from(BIAS))
    });
    Workload::mapping(&rig.gpu, &x, move |gpu, x, y| layer_norm(gpu, x, &weight, &bias, EPSILON, y), expected, is_near)
}

fn transpose_workload(rig: &Rig) -> Result<Workload> {
    let (x, side) = square(rig);
    let expected = (0..x.len()).map(|index| x[index % side * side + index / side].into());
    Workload::mapping(&rig.gpu, &x, move |gpu, x, y| transpose(gpu, x, [side; 2], y), expected, is_near)
}

fn matmul_workload(rig: &Rig) -> Result<Workload> {
    let side = rig.elements.isqrt().div_ceil(2);
    let x = &rig.floats(1)[..side * side];
    let expected = (0..x.len().min(CHECKED)).map(|index| {
        let row = index / side;
        let column = index % side;
        (0..side).map(|term| f64::from(x[row * side + term]) * f64::from(x[term * side + column])).sum()
    });
    let workload = Workload::mapping(&rig.gpu, x, move |gpu, x, y| matmul(gpu, x, x, [side; 3], y), expected, is_near)?;
    Ok(Workload { amount: Amount::Operations(2 * (side as u64).pow(3)), ..workload })
}

fn random_workload(rig: &Rig) -> Result<Workload> {
    let expected = (0..rig.elements.min(CHECKED) as u64).map(|index| random::uniform::<f32>(7, index).into());
    Workload::mapping(
        &rig.gpu,
        &rig.floats(1),
        |gpu, _, y| gpu.launch(y.len(), random::fill_uniform(7, y)),
        expected,
        is_near,
    )
}

fn histogram_workload(rig: &Rig) -> Result<Workload> {
    const BINS: usize = 256;

    let x = rig.floats(1);
    let mut expected = [0; BINS];
    for x in &x {
        let bin = (x * BINS as f32) as usize;
        expected[bin.min(BINS - 1)] += 1;
    }

    let edges = Vec::from_iter((0..=BINS).map(|edge| edge as f32 / BINS as f32));
    Workload::on_device(
        &rig.gpu,
        Amount::Elements(x.len() as u64),
        (rig.gpu.upload(&x)?, rig.gpu.zeros(BINS)?),
        move |gpu, (x, counts)| histogram(gpu, x, &edges, counts),
        |(_, counts)| check(&counts.to_vec()?, expected, is_equal),
    )
}
