//! Softmax and layer norm, against the same formulas in f64.

use vulp::{Device, Float};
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
        let x = seeded(rows * columns, |rng| 1000.0 + 20.0 * rng.f32());
        let mut y = gpu.zeros(rows * columns).unwrap();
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
    let total = x.iter().map(|x| x.exp()).sum::<f64>();
    let mut y = GPU.zeros(100).unwrap();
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
        let weight = seeded(columns, |rng| rng.f32() + 0.5);
        let bias = seeded(columns, |rng| rng.f32() - 0.5);
        let [on_device, w, b] = [&x, &weight, &bias].map(|v| gpu.upload(v).unwrap());
        let mut y = gpu.zeros(x.len()).unwrap();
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

/// Checks one row for each of `rows`, whose elements are `unit` times these integers. So the reference is exact up to
/// its last root and quotient.
fn check_layer_norm<T: Float>(gpu: &Device, rows: &[Vec<i64>], unit: f64, epsilon: f64) {
    let columns = rows[0].len();
    let x = Vec::from_iter(rows.concat().into_iter().map(|whole| T::from_f64(whole as f64 * unit)));
    let [weight, bias] = [T::ONE, T::ZERO].map(|value| gpu.upload(&vec![value; columns]).unwrap());
    let mut y = gpu.zeros(x.len()).unwrap();
    layer_norm(gpu, &gpu.upload(&x).unwrap(), &weight, &bias, T::from_f64(epsilon), &mut y).unwrap();
    for (place, (row, y)) in rows.iter().zip(y.to_vec().unwrap().chunks(columns)).enumerate() {
        let count = columns as i128;
        // Both are `count` times too large, and so are integers.
        let total: i128 = row.iter().map(|&whole| i128::from(whole)).sum();
        let deviations = Vec::from_iter(row.iter().map(|&whole| i128::from(whole) * count - total));
        let variance = deviations.iter().map(|deviation| deviation * deviation).sum::<i128>() as f64 / count as f64;
        let spread = (variance + epsilon / unit / unit * (count * count) as f64).sqrt();
        for (&deviation, &y) in deviations.iter().zip(y) {
            let right = if variance == 0.0 { 0.0 } else { deviation as f64 / spread };
            let size = if variance == 0.0 { 0.0 } else { right.abs().max(variance.sqrt() / spread) };
            let is_close = (y.to_f64() - right).abs() <= 4.0 * T::EPSILON.to_f64() * size;
            assert!(is_close, "{y} is not {right}, in row {place} of {columns} in units of {unit:e}, on {gpu:?}");
        }
    }
}

fn check_hard_rows<T: Float>(gpu: &Device, columns: usize) {
    // The last of the integers that are all floats.
    let top = (2.0 / T::EPSILON.to_f64()) as i64 - 1;
    let with_first = |first: i64, rest: Vec<i64>| [&[first], &rest[1..]].concat();
    let rows = [
        seeded(columns, |rng| top - rng.i64(0..8)),
        with_first(top, vec![top - 1; columns]),
        with_first(top, seeded(columns, |rng| rng.i64(-9..9))),
        seeded(columns, |rng| rng.i64(-1000..1000) * (top / 1000 / 64)),
        with_first(-top, vec![top; columns]),
    ];
    let constant = [vec![top / 3; columns], vec![-top; columns], vec![0; columns]];
    let huge = T::MAX.to_f64() / top as f64;
    for unit in [1.0 / 1024.0, huge] {
        check_layer_norm::<T>(gpu, &rows, unit, 1.0 / 65_536.0);
        check_layer_norm::<T>(gpu, &constant, unit, 1.0 / 65_536.0);
    }
    // Here the squares underflow.
    check_layer_norm::<T>(gpu, &rows, T::MIN_POSITIVE.to_f64(), 0.0);
}

#[test]
fn layer_norm_is_right_for_a_large_mean_a_constant_row_and_squares_out_of_range() {
    for (gpu, columns) in [(&*GPU, 768), (&*GPU, 37), (&*INTERPRETER, 12)] {
        check_hard_rows::<f32>(gpu, columns);
    }
    check_hard_rows::<f64>(&GPU, 37);
    check_hard_rows::<f64>(&INTERPRETER, 12);
}

#[test]
fn layer_norm_spreads_a_nan_or_an_infinity_over_its_row() {
    let x = GPU.upload(&[1.0, f32::NAN, 2.0, 1.0, 2.0, f32::INFINITY, 7.0, 7.0, 7.0]).unwrap();
    let weight = GPU.upload(&[2.0, 3.0, 4.0]).unwrap();
    let mut y = GPU.zeros(9).unwrap();
    layer_norm(&GPU, &x, &weight, &weight, 1e-5, &mut y).unwrap();
    assert_eq!(format!("{:?}", y.to_vec().unwrap()), "[NaN, NaN, NaN, NaN, NaN, NaN, 2.0, 3.0, 4.0]");
}
