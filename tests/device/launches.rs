use std::time::Duration;

use vulp::prelude::*;
use vulp_kernels::saxpy;

use crate::common::{both, gpu};

#[kernel]
fn count_up(counts: &mut [u32]) {
    counts[global_id()] += 1;
}

#[test]
fn a_launch_runs_exactly_its_invocations() {
    for device in both() {
        let mut counts = device.zeros(3000).unwrap();
        let lengths = [0, 1, 63, 255, 256, 257, 1021, 3000];
        lengths.into_iter().for_each(|length| device.launch(length, count_up(&mut counts)).unwrap());
        let right: Vec<u32> = (0..3000).map(|k| lengths.iter().filter(|&&length| k < length).count() as u32).collect();
        assert_eq!(counts.to_vec().unwrap(), right);
    }
}

#[test]
fn a_launch_may_need_more_groups_than_one_dispatch_has() {
    let length = 65_536 * 256 + 77;
    let mut counts = gpu().zeros(length + 1).unwrap();
    gpu().launch(length, count_up(&mut counts)).unwrap();
    let counts = counts.to_vec().unwrap();
    assert!(counts[..length].iter().all(|&count| count == 1) && counts[length] == 0);
}

#[test]
fn queued_launches_see_each_others_results() {
    let mut x = gpu().upload(&[1.0; 300]).unwrap();
    let mut y = gpu().zeros(300).unwrap();
    let mut right_x = 1.0_f64;
    let mut right_y = 0.0;
    for _ in 0..600 {
        gpu().launch(300, saxpy(0.01, &x, &mut y)).and_then(|()| gpu().launch(300, saxpy(-0.01, &y, &mut x))).unwrap();
        right_y += 0.01 * right_x;
        right_x += -0.01 * right_y;
    }
    assert_eq!((x.to_vec().unwrap(), y.to_vec().unwrap()), (vec![right_x; 300], vec![right_y; 300]));
}

#[test]
fn threads_share_a_device() {
    let work = |rounds: u32| {
        let device = gpu().clone();
        std::thread::spawn(move || {
            let mut counts = device.zeros(100).unwrap();
            (0..rounds).for_each(|_| device.launch(100, count_up(&mut counts)).unwrap());
            assert_eq!(counts.to_vec().unwrap(), [rounds; 100]);
        })
    };
    [20, 50, 90].map(work).into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn timing_waits_for_the_work() {
    for device in both() {
        let mut counts = device.zeros(10_000).unwrap();
        assert!(device.time(|| device.launch(10_000, count_up(&mut counts))).unwrap() > Duration::ZERO);
        assert_eq!(counts.to_vec().unwrap(), [1; 10_000]);
    }
}

/// With 64-bit integers emulated too, this takes over a minute.
mod needs_f64 {
    use super::*;

    #[test]
    fn ids_count_on_past_32_bits() {
        #[kernel]
        fn last_ids(first: usize, ids: &mut [usize]) {
            let id = global_id();
            if id >= first {
                ids[id - first] = id;
            }
        }

        let first = (1 << 32) - 2;
        let mut ids = gpu().zeros(5).unwrap();
        gpu().launch(first + 4, last_ids(first, &mut ids)).unwrap();
        assert_eq!(ids.to_vec().unwrap(), [first, first + 1, first + 2, first + 3, 0]);
    }
}
