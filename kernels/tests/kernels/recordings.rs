//! A ready-made kernel that is recorded does in each replay what a call would.

use vulp::prelude::*;
use vulp::{Error, ErrorKind};
use vulp_kernels::{
    copy, exclusive_scan, histogram, inclusive_scan, layer_norm, matmul, softmax, sort, sort_by_key, transpose,
};

use crate::{GPU, INTERPRETER, assert_all, options, seeded};

#[test]
fn a_scan_is_replayed_after_the_launch_before_it() -> Result<(), Error> {
    for gpu in [&*GPU, &*INTERPRETER] {
        let ones = gpu.upload(&[1.0_f32; 3])?;
        let mut x = gpu.zeros(3)?;
        let mut sums = gpu.zeros(3)?;
        let step = gpu.record(|recorder| {
            recorder.launch(3, copy(&ones, &mut x))?;
            inclusive_scan(gpu, &x, &mut sums)
        })?;
        step.replay()?;
        assert_eq!(sums.to_vec()?, [1.0, 2.0, 3.0]);
    }
    Ok(())
}

#[test]
fn scans_sorts_and_histograms_follow_their_inputs() -> Result<(), Error> {
    for (gpu, len) in [(&*GPU, 4099), (&*INTERPRETER, 70)] {
        let mut keys = gpu.zeros::<u8>(len)?;
        let mut values = gpu.zeros::<u32>(len)?;
        let mut sums = gpu.zeros(len)?;
        let mut counts = gpu.upload(&[7, 7])?;
        let step = gpu.record(|_| {
            histogram(gpu, &keys, &[0, 100, 255], &mut counts)?;
            sort_by_key(gpu, &mut keys, &mut values)?;
            exclusive_scan(gpu, &values, &mut sums)
        })?;
        assert_eq!(counts.to_vec()?, [7, 7]);
        for round in 0..2 {
            let mut pairs = seeded(len + round, |rng| (rng.u8(..), rng.u32(..1000))).split_off(round);
            keys.write(0, &Vec::from_iter(pairs.iter().map(|pair| pair.0)))?;
            values.write(0, &Vec::from_iter(pairs.iter().map(|pair| pair.1)))?;
            step.replay()?;
            pairs.sort_by_key(|pair| pair.0);
            let low = pairs.iter().filter(|pair| pair.0 < 100).count();
            assert_eq!(counts.to_vec()?, [low as u32, (len - low) as u32]);
            assert_all(&keys.to_vec()?, pairs.iter().map(|pair| pair.0));
            assert_all(&sums.to_vec()?, (0..len).map(|end| pairs[..end].iter().map(|pair| pair.1).sum()));
        }
    }
    Ok(())
}

type Function = fn(&Device, &Buffer<f32>, &mut Buffer<f32>) -> Result<(), Error>;

const SIDE: usize = 18;

/// Each sets a square matrix from another.
const FUNCTIONS: [Function; 5] = [
    inclusive_scan,
    |gpu, x, y| softmax(gpu, x, SIDE, y),
    |gpu, x, y| layer_norm(gpu, x, &gpu.upload(&[2.0; SIDE])?, &gpu.upload(&[1.0; SIDE])?, 1e-5, y),
    |gpu, x, y| transpose(gpu, x, [SIDE; 2], y),
    |gpu, x, y| matmul(gpu, x, x, [SIDE; 3], y),
];

/// The other tests judge the calls.
#[test]
fn a_replay_has_the_bits_of_a_call_even_after_one_on_a_failed_input() -> Result<(), Error> {
    // A device of its own, so that no other test meets its failures.
    for gpu in &[options().open()?, options().device("interp").open()?] {
        for (number, function) in FUNCTIONS.into_iter().enumerate() {
            let [mut x, mut called, mut replayed, mut result] = [(); 4].map(|()| gpu.zeros(SIDE * SIDE).unwrap());
            let step = gpu.record(|_| {
                function(gpu, &x, &mut replayed)?;
                result.copy_from(0, &replayed, ..)
            })?;
            gpu.launch(2, copy(&gpu.upload(&[9.0])?, &mut x))?;
            step.replay()?;
            assert_eq!(result.to_vec().unwrap_err().kind(), ErrorKind::KernelFailed);

            x.write(0, &seeded(SIDE * SIDE, |rng| rng.f32()))?;
            step.replay()?;
            function(gpu, &x, &mut called)?;
            assert_eq!(result.to_vec(), Ok(called.to_vec()?), "function {number} on {gpu:?}");
        }
    }
    Ok(())
}

#[test]
fn work_on_no_elements_is_recorded() -> Result<(), Error> {
    for gpu in [&*GPU, &*INTERPRETER] {
        let none = gpu.zeros::<f32>(0)?;
        let mut product = gpu.upload(&[5.0; 2])?;
        let step = gpu.record(|_| {
            sort(gpu, &mut gpu.zeros::<u8>(0)?)?;
            softmax(gpu, &none, 4, &mut gpu.zeros(0)?)?;
            matmul(gpu, &none, &none, [2, 0, 1], &mut product)
        })?;
        assert_eq!(product.to_vec()?, [5.0; 2]);
        step.replay()?;
        assert_eq!(product.to_vec()?, [0.0; 2]);
    }
    Ok(())
}

#[test]
fn a_product_is_recorded_with_a_cold_cache() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let gpu = &options().cache_dir(folder.path()).open()?;
    let shape @ [m, k, n] = [128, 3, 128];
    let mut a = gpu.zeros(m * k)?;
    let on_host = seeded(k * n, |rng| rng.i32(-9..9));
    let b = gpu.upload(&on_host)?;
    let mut c = gpu.upload(&vec![7; m * n])?;
    let step = gpu.record(|_| matmul(gpu, &a, &b, shape, &mut c))?;
    assert!(folder.path().join("tunings").is_dir());
    assert_all(&c.to_vec()?, vec![7; m * n]);
    for factor in [2, -3] {
        a.fill(.., factor)?;
        step.replay()?;
        assert_all(&c.to_vec()?, (0..m * n).map(|at| (0..k).map(|term| factor * on_host[term * n + at % n]).sum()));
    }
    Ok(())
}
