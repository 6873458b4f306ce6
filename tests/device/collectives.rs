//! Sums and scans across a workgroup.

use vulp::prelude::*;
use vulp::{Vector, group};

use crate::common::both;

/// The map `x → factor * x + offset`. Its fields leave padding.
type Affine = (u8, u32);

/// One map and then another, which is associative and does not commute.
#[device]
fn then(first: Affine, second: Affine) -> Affine {
    (first.0.wrapping_mul(second.0), (first.1 * u32::from(second.0) + second.1) % 256)
}

/// In each round, more invocations have returned.
#[device]
fn has_left(i: usize, round: usize) -> bool {
    round > 0 && (i * 7 + 3) % 5 < round
}

#[kernel(group_size = SIZE)]
fn rounds<const SIZE: usize>(x: &[Affine], out: &mut [[[Affine; 3]; 3]]) {
    let i = global_id();
    for round in 0..3 {
        if has_left(i, round) {
            return;
        }
        let value = (x[i].0, x[i].1 + round as u32);
        let all = group::reduce(value, then);
        out[i][round] = [all, group::inclusive_scan(value, then), group::exclusive_scan(value, (1, 0), then)];
    }
}

fn check_rounds<const SIZE: usize>(device: &Device) {
    let mut rng = fastrand::Rng::with_seed(SIZE as u64);
    let x = Vec::from_iter((0..3 * SIZE).map(|_| (rng.u8(..) | 1, rng.u32(..250))));
    let mut right = vec![[[(0, 0); 3]; 3]; x.len()];
    for (start, round) in (0..3).flat_map(|group| (0..3).map(move |round| (group * SIZE, round))) {
        let present = (start..start + SIZE).filter(|&i| !has_left(i, round));
        let mut prefix = (1, 0);
        for i in present.clone() {
            right[i][round][2] = prefix;
            prefix = then(prefix, (x[i].0, x[i].1 + round as u32));
            right[i][round][1] = prefix;
        }
        present.for_each(|i| right[i][round][0] = prefix);
    }
    let mut out = device.zeros(x.len()).unwrap();
    device.launch(x.len(), rounds::<SIZE>(&device.upload(&x).unwrap(), &mut out)).unwrap();
    assert_eq!(out.to_vec().unwrap(), right, "{SIZE} on {device:?}");
}

#[test]
fn scans_keep_the_order_of_the_invocations_that_have_not_returned() {
    for device in both() {
        check_rounds::<1>(&device);
        check_rounds::<77>(&device);
    }
}

/// The sum as a tree whose left halves are powers of two.
fn pairwise(values: &[Vector<f32, 2>]) -> Vector<f32, 2> {
    match values {
        [only] => *only,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            pairwise(left) + pairwise(right)
        }
    }
}

/// Where a workgroup has 32 KiB, the sums fit beside the other array only by taking turns.
#[test]
fn sums_in_a_loop_have_one_order_and_share_their_memory() {
    #[kernel(group_shape = [12, 8])]
    fn sums(count: u32, x: &mut [Vector<f32, 2>]) {
        let large = group::shared::<Vector<f32, 2>>(3800);
        large[group::local_id()] = x[global_id()];
        let mut total = x[global_id()];
        for _ in 0..count {
            let own = large[group::local_id()];
            total = group::sum(group::sum(total) / 96.0 - own) / 96.0 - own;
            total = group::sum(group::sum(total) / 96.0 - own) / 96.0 - own;
        }
        x[global_id()] = total;
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let x = Vec::from_iter((0..96).map(|_| Vector(std::array::from_fn(|_| rng.f32()))));
    let mut right = x.clone();
    for _ in 0..8 {
        let mean = pairwise(&right) / 96.0;
        right = Vec::from_iter(x.iter().map(|&own| mean - own));
    }
    for device in both() {
        let mut values = device.upload(&x).unwrap();
        device.launch_grid([12, 8], sums(2, &mut values)).unwrap();
        assert!(values.to_vec().unwrap() == right, "on {device:?}");
    }
}
