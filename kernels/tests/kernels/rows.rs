//! Softmax and layer norm, against the same formulas in f64.

use vulp::Device;
use vulp_kernels::{layer_norm, softmax};

use crate::{GPU, INTERPRETER, LONG, cases, seeded};

/// Each length as a row: three of them, or one if it is long.
fn shapes() -> impl Iterator<Item = (&'static Device, usize, usize)> {
    cases().map(|(gpu, columns)| (gpu, if columns == LONG { 1 } else { 3 }, columns)).chain([
        (&*GPU, 70_001, 3),
        (&*GPU, 5, 1036),
        (&*INTERPRETER, 3, 44),
    ])
}

const EPSILON: f64 = f32::EPSILON as f64;

#[test]
fn softmax_does_not_overflow() {
    for (gpu, rows, columns) in shapes() {
        let (x, mut y) = (seeded(rows * columns, |rng| 1000.0 + 20.0 * rng.f32()), gpu.zeros(rows * columns).unwrap());
        softmax(gpu, &gpu.upload(&x).unwrap(), columns, &mut y).unwrap();
        for (x, y) in x.chunks(columns.max(1)).zip(y.to_vec().unwrap().chunks(columns.max(1))) {
            let exponentials = Vec::from_iter(x.iter().map(|&x| (f64::from(x) - 1000.0).exp()));
            let total: f64 = exponentials.iter().sum();
            let is_close = |(&y, right): (&f32, f64)| (f64::from(y) * total / right - 1.0).abs() < 6.0 * EPSILON;
            assert!(y.iter().zip(exponentials).all(is_close), "{rows} × {columns}");
        }
    }
}

#[test]
fn softmax_in_f64_masks_whole_runs() {
    let x = Vec::from_iter((0..100).map(|k| if k < 70 { f64::NEG_INFINITY } else { f64::from(k) / 7.0 }));
    let (total, mut y) = (x.iter().map(|x| x.exp()).sum::<f64>(), GPU.zeros(100).unwrap());
    softmax(&GPU, &GPU.upload(&x).unwrap(), 100, &mut y).unwrap();
    assert!(x.iter().zip(y.to_vec().unwrap()).all(|(x, y)| (y * total - x.exp()).abs() <= 2e-15 * x.exp()));
}

#[test]
fn softmax_masks_with_minus_infinity_and_spreads_a_nan() {
    let x = GPU.upload(&[f32::NEG_INFINITY, 3.0, 3.0, 1.0, f32::NAN, 2.0]).unwrap();
    let mut y = GPU.zeros(6).unwrap();
    softmax(&GPU, &x, 3, &mut y).unwrap();
    assert_eq!(format!("{:?}", y.to_vec().unwrap()), "[0.0, 0.5, 0.5, NaN, NaN, NaN]");
}

#[test]
fn layer_norm_keeps_a_small_variance_beside_a_large_mean() {
    for (gpu, rows, columns) in shapes() {
        let x = seeded(rows * columns, |rng| 1000.0 + rng.f32());
        let (weight, bias) = (seeded(columns, |rng| rng.f32() + 0.5), seeded(columns, |rng| rng.f32() - 0.5));
        let ([on_device, w, b], mut y) =
            ([&x, &weight, &bias].map(|v| gpu.upload(v).unwrap()), gpu.zeros(x.len()).unwrap());
        layer_norm(gpu, &on_device, &w, &b, 0.01, &mut y).unwrap();
        for (x, y) in x.chunks(columns.max(1)).zip(y.to_vec().unwrap().chunks(columns.max(1))) {
            let mean = x.iter().map(|&x| f64::from(x)).sum::<f64>() / columns as f64;
            let deviation =
                (x.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / columns as f64 + 0.01).sqrt();
            // The mean is an f32, and may be two of its ulps off.
            let limit = 1.5 * 2.0 * 512.0 * EPSILON / deviation;
            let right = |k: usize| (f64::from(x[k]) - mean) / deviation * f64::from(weight[k]) + f64::from(bias[k]);
            assert!((0..columns).all(|k| (f64::from(y[k]) - right(k)).abs() < limit), "{rows} × {columns}");
        }
    }
}
