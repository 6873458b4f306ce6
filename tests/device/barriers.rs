//! Barriers that not every invocation of a workgroup gets to.

use vulp::prelude::*;
use vulp::{Call, ErrorKind, group};

use crate::common::{both, gpu, interpreter, options};

/// Sums each workgroup's share of `x`, after an early return.
#[device]
fn sum_groups(x: &[f32], sums: &mut [f32]) {
    let partial = group::shared::<f32>(128);
    let own = group::local_id();
    if global_id() >= x.len() {
        return;
    }
    partial[own] = x[global_id()];
    group::barrier();
    let mut half = 64;
    while half > 0 {
        if own < half {
            partial[own] += partial[own + half];
        }
        group::barrier();
        half /= 2;
    }
    if own == 0 {
        sums[group::id()] = partial[0];
    }
}

#[kernel]
fn group_sums(x: &[f32], sums: &mut [f32]) {
    sum_groups(x, sums);
}

#[test]
fn an_invocation_that_has_returned_counts_as_arrived() {
    for device in both() {
        for len in [0, 1, 128, 200, 383] {
            let x = Vec::from_iter((0..len).map(|i| (i % 7) as f32));
            let mut right = Vec::from_iter(x.chunks(128).map(|chunk| chunk.iter().sum::<f32>()));
            right.resize(3, 0.0);
            let mut sums = device.zeros(3).unwrap();
            device.launch(384, group_sums(&device.upload(&x).unwrap(), &mut sums)).unwrap();
            assert_eq!(sums.to_vec().unwrap(), right, "{len} on {device:?}");
        }
    }
}

#[test]
fn so_does_one_that_returns_from_an_arm_with_a_barrier_that_it_skips() {
    #[kernel]
    fn rotate(len: usize, y: &mut [usize]) {
        let ids = group::shared::<usize>(128);
        let own = group::local_id();
        if own < len {
            ids[own] = own;
            group::barrier();
            y[own] = ids[(own + 1) % len];
        } else {
            if len == 0 {
                group::barrier();
            }
            return;
        }
        y[own] *= 2;
    }
    for device in both() {
        let mut y = device.zeros(3).unwrap();
        device.launch(128, rotate(3, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [2, 4, 0]);
    }
}

/// In each round the upper half hands its values down and returns.
#[kernel(group_size = 16)]
fn fold_and_leave(x: &[u32], sums: &mut [u32]) {
    let tile = group::shared::<u32>(16);
    let own = group::local_id();
    let mut total = x[global_id()];
    for level in (0..4).rev() {
        if own < 1 << level {
            group::barrier();
            total += tile[own + (1 << level)];
        } else {
            tile[own] = total;
            return;
        }
    }
    sums[group::id()] = total;
}

#[test]
fn what_was_stored_before_a_return_in_a_loop_is_seen() {
    let x = Vec::from_iter((0..48).map(|i| i * i));
    for device in both() {
        let mut sums = device.zeros(3).unwrap();
        device.launch(48, fold_and_leave(&device.upload(&x).unwrap(), &mut sums)).unwrap();
        assert_eq!(sums.to_vec().unwrap(), Vec::from_iter(x.chunks(16).map(|chunk| chunk.iter().sum::<u32>())));
    }
}

/// Rotates each workgroup's values left by its `turns`, which every invocation loads for itself.
#[kernel(group_size = 8)]
fn rotate<const WORDS: usize>(turns: &[u32], y: &mut [f32]) {
    let tile = group::shared::<f32>(WORDS);
    let own = group::local_id();
    let mut value = y[global_id()];
    let turns = turns[global_id()];
    if turns % 2 == 1 {
        tile[own] = value;
        group::barrier();
        value = tile[(own + 1) % 8];
    } else {
        group::barrier();
    }
    for _ in 0..turns / 2 {
        let mut left = 2;
        while left > 0 {
            group::barrier();
            tile[own] = value;
            group::barrier();
            value = tile[(own + 1) % 8];
            left -= 1;
        }
    }
    y[global_id()] = value;
}

fn check_rotation<const WORDS: usize>(device: &Device) {
    let turns = [0, 1, 2, 5];
    let mut right = Vec::from_iter((0..32).map(|i| i as f32));
    let mut y = device.upload(&right).unwrap();
    right.chunks_mut(8).zip(turns).for_each(|(group, turns)| group.rotate_left(turns as usize));
    let turns = device.upload(&turns.map(|turns| [turns; 8]).concat()).unwrap();
    device.launch(32, rotate::<WORDS>(&turns, &mut y)).unwrap();
    assert_eq!(y.to_vec().unwrap(), right, "{device:?}");
}

#[test]
fn workgroups_that_each_agree_run_though_that_cannot_be_proved() {
    both().iter().for_each(check_rotation::<8>);
}

#[test]
fn they_run_with_no_shared_memory_to_spare() {
    for device in both() {
        match device.info().max_shared_bytes {
            0x4000 => check_rotation::<0x1000>(&device),
            0x8000 => check_rotation::<0x2000>(&device),
            0xc000 => check_rotation::<0x3000>(&device),
            0x10000 => check_rotation::<0x4000>(&device),
            other => panic!("add a case for {other} bytes"),
        }
    }
}

#[kernel(group_size = 8)]
fn in_a_branch(y: &mut [u32]) {
    if group::local_id() < 4 {
        group::barrier(); // in a branch
    }
    y[global_id()] = 1;
}

#[kernel(group_size = 8)]
fn in_both_arms(y: &mut [u32]) {
    if group::local_id() < 4 {
        group::barrier(); // in both arms
        y[global_id()] = 1;
    } else {
        group::barrier();
    }
}

#[kernel(group_size = 8)]
fn in_a_loop(y: &mut [u32]) {
    for _ in 0..group::local_id() {
        group::barrier(); // in a loop
    }
    y[global_id()] = 1;
}

#[device]
fn wait_unless(skips: bool) {
    if skips {
        return;
    }
    group::barrier(); // in a function
}

#[kernel(group_size = 8)]
fn in_a_function(y: &mut [u32]) {
    wait_unless(global_id() == 11);
    y[global_id()] = 1;
}

fn failure(device: &Device, call: Call<'_>) -> String {
    device.launch(16, call).unwrap();
    let error = device.sync().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFailed);
    error.to_string()
}

#[test]
fn any_other_barrier_that_only_some_reach_fails_the_launch() {
    for device in [options().open().unwrap(), interpreter()] {
        let mut y = device.zeros(16).unwrap();
        for (error, marker) in [
            (failure(&device, in_a_branch(&mut y)), "// in a branch"),
            (failure(&device, in_both_arms(&mut y)), "// in both arms"),
            (failure(&device, in_a_loop(&mut y)), "// in a loop"),
            (failure(&device, in_a_function(&mut y)), "// in a function"),
        ] {
            let line = 1 + include_str!("barriers.rs").lines().position(|line| line.ends_with(marker)).unwrap();
            assert!(error.contains(&format!("barriers.rs:{line}:")), "{error}");
            assert!(error.ends_with("only some invocations of a workgroup reach this barrier"), "{error}");
        }
    }
}

#[test]
fn a_loop_that_is_voted_on_ends_when_all_have_failed() {
    #[kernel(group_size = 8)]
    fn runs_off(y: &mut [u32]) {
        let mut at = global_id();
        while y[at] == 0 {
            group::barrier();
            at += 16;
        }
    }
    for device in [options().open().unwrap(), interpreter()] {
        let error = failure(&device, runs_off(&mut device.zeros(48).unwrap()));
        assert!(error.ends_with("index out of bounds"), "{error}");
    }
}

#[test]
fn a_barrier_that_is_provably_uniform_costs_nothing_more() {
    #[kernel(group_size = 64)]
    fn uniform(rounds: &[u32], y: &mut [u32]) {
        if group::id() >= rounds.len() {
            return;
        }
        for round in (0..rounds[group::id()]).step_by(2) {
            if group::local_id() < 3 {
                y[global_id()] = round;
            }
            if round == 77 {
                break;
            }
            group::barrier();
        }
    }
    let spirv = gpu().inspect(uniform(&gpu().zeros(1).unwrap(), &mut gpu().zeros(1).unwrap())).unwrap().spirv;
    assert_eq!(spirv.matches("OpControlBarrier").count(), 1);
    assert!(!spirv.lines().any(|line| line.ends_with(" Workgroup")), "{spirv}");
}
