//! Arrays that take turns in a workgroup's memory. Each kernel here has more than any of the devices could hold apart.

mod no_driver;

use vulp::prelude::*;
use vulp::{atomic, group};

use crate::common::{both, both_anew};

const SIZE: usize = 96;

/// A sum as users write one. The array is 12 KiB, and no barrier follows its last load.
#[device]
fn total(value: u32) -> u32 {
    let parts = group::shared::<u32>(32 * group::size());
    parts[32 * group::local_id()] += value;
    group::barrier();
    let mut sum = 0;
    for k in 0..group::size() {
        sum += parts[32 * k];
    }
    sum
}

#[test]
fn six_sums_take_the_memory_of_one() {
    #[kernel(group_size = SIZE)]
    fn sums(x: &mut [u32]) {
        let own = x[global_id()];
        x[global_id()] = total(total(total(total(total(total(own) ^ own) ^ own) ^ own) ^ own) ^ own);
    }
    let x = Vec::from_iter((0..2 * SIZE as u32).map(|i| i * i));
    let of_group = |x: &[u32]| (0..6).fold(0, |sum, _| x.iter().fold(0_u32, |next, own| next.wrapping_add(sum ^ own)));
    let right = Vec::from_iter(x.chunks(SIZE).flat_map(|x| [of_group(x); SIZE]));
    for device in both() {
        let mut values = device.upload(&x).unwrap();
        device.launch(x.len(), sums(&mut values)).unwrap();
        assert_eq!(values.to_vec().unwrap(), right, "on {device:?}");
    }
}

/// Each round overwrites the whole of a 12 KiB array, so that is dead between rounds.
#[device]
fn from_next(value: f64) -> f64 {
    let tile = group::shared::<[f64; 16]>(group::size());
    tile[group::local_id()] = [value; 16];
    group::barrier();
    tile[(group::local_id() + 1) % group::size()][15]
}

#[test]
fn an_array_lasts_through_a_loop_unless_each_round_fills_it() {
    #[kernel(group_size = SIZE)]
    fn rounds(count: u32, x: &mut [f64]) {
        let mut value = x[global_id()];
        for _ in 0..count {
            let history = group::shared::<f64>(group::size());
            history[group::local_id()] += value;
            value = from_next(from_next(from_next(history[group::local_id()])));
            value = from_next(from_next(from_next(value)));
        }
        x[global_id()] = value;
    }
    let x = Vec::from_iter((0..SIZE).map(|i| (i * i) as f64));
    let mut right = x.clone();
    let mut history = [0.0; SIZE];
    for _ in 0..3 {
        history.iter_mut().zip(&right).for_each(|(sum, value)| *sum += value);
        right = history.to_vec();
        right.rotate_left(6);
    }
    for device in both() {
        let mut values = device.upload(&x).unwrap();
        device.launch(SIZE, rounds(3, &mut values)).unwrap();
        assert_eq!(values.to_vec().unwrap(), right, "on {device:?}");
    }
}

/// Counts the elements that are not zero at first, fills the array, and returns one that another invocation has stored.
#[device]
fn soil<T: vulp::Data + Copy + Default + PartialEq>(array: &mut [T], value: T, dirty: &mut u32) -> T {
    // Of each three invocations, one has returned.
    let rank = group::local_id() / 3 * 2 + group::local_id() % 3;
    for k in (rank..array.len()).step_by(64) {
        *dirty += u32::from(array[k] != T::default());
        array[k] = value;
    }
    group::barrier();
    array[array.len() - 1 - rank]
}

#[test]
fn arrays_of_any_types_start_as_zeros_though_some_invocations_have_returned() {
    type Mixed = (u8, f32, u64);

    #[kernel(group_size = SIZE)]
    fn phases(out: &mut [(u32, f64, u8, Mixed, f32, i16)]) {
        if group::local_id() % 3 == 2 {
            return;
        }
        let mut dirty = 0;
        let wide = soil(group::shared(3001), -0.1, &mut dirty);
        let byte = soil(group::shared(20_001), 0xa5, &mut dirty);
        let mixed = soil(group::shared(1500), (1, -2.5, u64::MAX), &mut dirty);
        let bins = group::shared::<f32>(6000);
        atomic::add(bins, 5999, 0.5);
        group::barrier();
        let sum = bins[5999] + bins[group::local_id()];
        // Only in the second workgroup, two arrays that are alive together.
        let mut short = 0;
        if group::id() == 1 {
            let (first, second) = (group::shared::<i16>(5001), group::shared::<i16>(5001));
            short = soil(first, -3, &mut dirty) + soil(second, -40, &mut dirty) + first[0];
        }
        out[global_id()] = (dirty, wide, byte, mixed, sum, short);
    }
    let right = Vec::from_iter((0..2 * SIZE).map(|i| match i % 3 {
        2 => Default::default(),
        _ => (0, -0.1, 0xa5, (1, -2.5, u64::MAX), 32.0, if i < SIZE { 0 } else { -46 }),
    }));
    for device in both() {
        let mut out = device.zeros(2 * SIZE).unwrap();
        device.launch(2 * SIZE, phases(&mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), right, "on {device:?}");
    }
}

#[test]
fn an_invocation_that_has_failed_leaves_no_stale_values() {
    /// A long array takes a loop to clear, and a failed invocation leaves most loops.
    const LENGTH: usize = 70 * SIZE;

    #[kernel(group_size = SIZE)]
    fn one_fails(out: &mut [[u32; 3]]) {
        let first = group::shared::<u32>(LENGTH);
        for k in (group::local_id()..LENGTH).step_by(SIZE) {
            first[k] = 1000;
        }
        group::barrier();
        let earlier = first[SIZE - group::local_id()];
        assert!(group::local_id() != 5, "one fails");

        // The workgroup would overwrite all of this one.
        let filled = group::shared::<[u32; 2]>(SIZE);
        filled[group::local_id()] = [1; 2];
        group::barrier();
        let of_filled = filled[4][1] + filled[5][1];
        let of_untouched = group::shared::<u32>(LENGTH).iter().sum();
        out[global_id()] = [earlier, of_filled, of_untouched];
    }
    let [driver, interpreter] = both_anew();
    // The interpreter ends a workgroup at its first failure.
    for (device, of_others) in [(driver, [1000, 1, 0]), (interpreter, [0; 3])] {
        let mut out = device.zeros(SIZE).unwrap();
        device.launch(SIZE, one_fails(&mut out)).unwrap();
        let error = out.to_vec().unwrap_err().to_string();
        assert!(error.contains("invocation 5") && error.ends_with("one fails"), "{error}");
        let right = Vec::from_iter((0..SIZE).map(|i| if i == 5 { [0; 3] } else { of_others }));
        assert_eq!(out.to_vec().unwrap(), right, "on {device:?}");
    }
}

#[test]
fn the_limit_counts_the_arrays_that_are_alive_together() {
    #[kernel]
    fn both_alive(out: &mut [u32]) {
        let (first, second) = (group::shared::<u32>(7000), group::shared::<u32>(7000));
        for round in 0..out.len() {
            first[group::local_id()] += 1;
            group::barrier();
            second[group::local_id()] += 2;
            out[global_id()] = second[round];
        }
    }
    for device in both_anew() {
        let error = device.launch(128, both_alive(&mut device.zeros(128).unwrap())).unwrap_err().to_string();
        assert!(error.contains("a workgroup's memory takes 56000 bytes"), "{error}");
    }
}
