//! Sums, products and FMAs in Rust kernels, atomics and subgroups.

use vulp::prelude::*;
use vulp::{atomic, subgroup};

use super::{edges, pairs};
use crate::common::{agrees_with_host, assert_same, both, gpu};

/// A number that sinks into the subnormals, and comes back.
#[device]
fn decay(x: f32, rate: f32) -> [f32; 2] {
    let mut by_constant = x;
    let mut by_rate = x;
    for _ in 0..13 {
        by_constant *= 0.001;
        by_rate *= rate;
    }
    [by_constant * 1e30, by_rate * 1e30]
}

#[test]
fn a_product_comes_back_from_them() {
    assert_eq!(decay(1.0, 0.001).map(|result| (result * 1e9).round()), [1.0; 2]);
    agrees_with_host!(edges::<f32>(), vec![0.001_f32, 0.0, -0.9], |x: f32, rate: f32| -> [f32; 2] { decay(x, rate) });
}

/// A block of a product of matrices, whose sums a loop carries.
#[device]
fn block<T: Float>(columns: &[[T; 2]], first: usize, depth: usize) -> [T; 4] {
    let mut sums = [T::ZERO; 4];
    for k in first..first + depth {
        for index in 0..4 {
            sums[index] += columns[k][index / 2] * columns[k + 1][index % 2];
        }
    }
    sums
}

fn check_blocks<T: Float>() {
    #[kernel]
    fn blocks<T: Float>(columns: &[[T; 2]], depth: u32, results: &mut [[T; 4]]) {
        results[global_id()] = block(columns, global_id(), depth as usize);
    }
    // Zeros follow tiny products, so that a subnormal sum must outlast trips that look harmless.
    let columns =
        Vec::from_iter(pairs::<T>(300).into_iter().flat_map(|pair| [pair, [T::ONE; 2], [T::ZERO; 2], [T::ZERO; 2]]));
    let right = Vec::from_iter((0..columns.len() - 3).map(|first| block(&columns, first, 3)));
    let mut results = gpu().zeros(right.len()).unwrap();
    gpu().launch(right.len(), blocks(&gpu().upload(&columns).unwrap(), 3, &mut results)).unwrap();
    assert_same(&results.to_vec().unwrap(), &right, |k| format!("{:?}", &columns[k..k + 4]));
}

#[test]
fn a_loop_carries_them() {
    check_blocks::<f32>();
    check_blocks::<f64>();
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    y[global_id()] += a * x[global_id()];
}

/// Long enough to be coarsened.
#[test]
fn neighbours_that_share_a_test_keep_them() {
    let pairs = Vec::from_iter(pairs::<f32>(2000).into_iter().cycle().take(1 << 18));
    let [x, mut y] = [0, 1].map(|side| gpu().upload(&Vec::from_iter(pairs.iter().map(|pair| pair[side]))).unwrap());
    gpu().launch(pairs.len(), saxpy(0.3, &x, &mut y)).unwrap();
    let right = Vec::from_iter(pairs.iter().map(|[x, y]| y + 0.3 * x));
    assert_same(&y.to_vec().unwrap(), &right, |k| format!("{:?}", pairs[k]));
}

#[test]
fn atomic_sums_keep_them_beside_zeros_and_large_terms() {
    #[kernel]
    fn totals(terms: &[[f32; 4]], sums: &mut [f32]) {
        for k in 0..4 {
            atomic::add(sums, k, terms[global_id()][k]);
        }
    }
    let least = f32::from_bits(1);
    // Each column's sum is the same in any order.
    let terms = Vec::from_iter((0..500).map(|k| [(k % 3) as f32 * least, 0.0, [1.0, least][k % 2], -0.0]));
    for device in both() {
        let mut sums = device.upload(&[least, 7.0 * least, 0.0, -0.0]).unwrap();
        device.launch(terms.len(), totals(&device.upload(&terms).unwrap(), &mut sums)).unwrap();
        assert_same(&sums.to_vec().unwrap(), &[500.0 * least, 7.0 * least, 250.0, -0.0], |k| format!("sum {k}"));
    }
}

#[test]
fn a_subgroups_sum_and_product_keep_them() {
    #[kernel(group_size = 64)]
    fn combine(unit: f32, results: &mut [(u32, f32, f32)]) {
        let factor = if subgroup::lane() == 0 { unit } else { 1.0 };
        results[global_id()] = (subgroup::sum(1_u32), subgroup::sum(unit), subgroup::product(factor));
    }
    for unit in [f32::from_bits(3), 0.0, 2.0] {
        let mut results = gpu().zeros(64).unwrap();
        gpu().launch(64, combine(unit, &mut results)).unwrap();
        for (lanes, sum, product) in results.to_vec().unwrap() {
            assert_eq!((sum, product), (lanes as f32 * unit, unit));
        }
    }
}
