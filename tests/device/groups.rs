//! Workgroups, their memory, atomics and fast-math.

use vulp::atomic::{self, Atomic};
use vulp::prelude::*;
use vulp::{ErrorKind, group};

use crate::common::{both, gpu, interpreter, options};

#[device]
fn mirrored(tile: &mut [f64], value: f64) -> f64 {
    tile[group::local_id()] += value;
    group::barrier();
    tile[group::size() - 1 - group::local_id()] + tile[tile.len() - 1]
}

#[kernel(group_size = SIZE)]
fn mirror<const SIZE: usize>(x: &mut [f64], places: &mut [usize]) {
    let i = global_id();
    let tile = group::shared(2 * group::size() + 1);
    x[i] = mirrored(tile, x[i]);
    places[i] = group::count() * 1000 + group::id();
}

#[test]
fn a_workgroup_shares_an_array_that_starts_as_zeros() {
    let x: Vec<f64> = (0..72).map(f64::from).collect();
    for device in both() {
        let mut values = device.upload(&x).unwrap();
        let mut places = device.zeros(72).unwrap();
        device.launch(72, mirror::<24>(&mut values, &mut places)).unwrap();
        assert_eq!(
            values.to_vec().unwrap(),
            Vec::from_iter(x.chunks(24).flat_map(|group| group.iter().rev().copied()))
        );
        assert_eq!(places.to_vec().unwrap(), Vec::from_iter((0..72).map(|i| 3000 + i / 24)));
    }
}

#[test]
fn what_a_workgroup_cannot_have_is_refused() {
    #[kernel]
    fn sized_at_launch(len: usize) {
        group::shared::<f32>(len)[0] = 1.0;
    }
    #[kernel]
    fn greedy() {
        group::shared::<f32>(1 << 20)[group::local_id()] = 1.0;
    }
    let device = gpu();
    let mut x = device.zeros(30).unwrap();
    let mut places = device.zeros(30).unwrap();
    for (outcome, cause) in [
        (device.launch(30, mirror::<24>(&mut x, &mut places)), "whole workgroups of 24, and 30 invocations"),
        (device.launch(30, mirror::<0>(&mut x, &mut places)), "a workgroup cannot have 0 invocations"),
        (device.launch(128, sized_at_launch(4)), "the length of a shared array must be a constant"),
        (device.launch(128, greedy()), "a workgroup's memory takes 4194304 bytes"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// The sum goes through shared memory, and the rest straight to the buffer.
#[kernel(group_size = 64)]
fn statistics<T: Atomic>(x: &[T], out: &mut [T], swapped: &mut [T]) {
    let value = x[global_id()];
    let partial = group::shared::<T>(1);
    atomic::add(partial, 0, value);
    group::barrier();
    if group::local_id() == 0 {
        atomic::add(out, 0, partial[0]);
    }
    atomic::min(out, 1, value);
    atomic::max(out, 2, value);
    swapped[global_id()] = atomic::swap(out, 3, value);
}

fn check_statistics<T: Atomic + From<i16>>(device: &Device) {
    let whole: Vec<i16> = (0..320).map(|i| i * 97 % 211 - 100).collect();
    let x = device.upload(&Vec::from_iter(whole.iter().map(|&n| T::from(n)))).unwrap();
    let mut out = device.zeros::<T>(4).unwrap();
    let mut swapped = device.zeros::<T>(320).unwrap();
    device.launch(320, statistics(&x, &mut out, &mut swapped)).unwrap();
    let out = out.to_vec().unwrap();
    assert_eq!(out[..3], [whole.iter().sum(), -100, 110].map(T::from));
    // Whatever was swapped in came out again, or is still there.
    let sorted = |mut values: Vec<T>| {
        values.sort_by(|a, b| a.partial_cmp(b).unwrap());
        values
    };
    let taken = [swapped.to_vec().unwrap(), vec![out[3]]].concat();
    assert_eq!(sorted(taken), sorted([x.to_vec().unwrap(), vec![T::default()]].concat()));
}

#[test]
fn atomics_lose_no_update() {
    for device in both() {
        check_statistics::<i32>(&device);
        check_statistics::<f32>(&device);
        if device.__context().is_none_or(|context| context.info().shared_atomics.int64) {
            check_statistics::<i64>(&device);
            check_statistics::<f64>(&device);
        } else {
            let (x, mut out, mut swapped) = [(); 3].map(|()| device.zeros::<f64>(64).unwrap()).into();
            let error = device.launch(64, statistics(&x, &mut out, &mut swapped)).unwrap_err();
            assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("64-bit atomics"), "{error}");
        }
    }
}

#[device]
fn mark(id: u32, bits: &mut [u32]) -> bool {
    let mut own = [5_u32];
    atomic::compare_exchange(&mut own, 0, 5, id % 29);
    atomic::add(&mut own, 0, u32::MAX);
    let bit = 1 << (own[0].wrapping_add(1));
    atomic::or(bits, 0, bit);
    atomic::and(bits, 1, !bit);
    atomic::xor(bits, 2, bit);
    atomic::compare_exchange(bits, 3, 7, 8) == 7
}

#[test]
fn atomics_on_bits_agree_with_plain_updates() {
    #[kernel]
    fn marks(bits: &mut [u32], won: &mut [bool]) {
        won[global_id()] = mark(global_id() as u32, bits);
    }
    // Of the first 100 numbers, the remainders below 13 come four times and the others three.
    let start = [0, u32::MAX, 0, 7];
    let right = [(1 << 29) - 1, 7 << 29, (1 << 29) - (1 << 13), 8];
    let mut on_host = start;
    assert_eq!(((0..100).filter(|&id| mark(id, &mut on_host)).count(), on_host), (1, right));
    for device in both() {
        let mut bits = device.upload(&start).unwrap();
        let mut won = device.zeros(100).unwrap();
        device.launch(100, marks(&mut bits, &mut won)).unwrap();
        assert_eq!(bits.to_vec().unwrap(), right);
        assert_eq!(won.to_vec().unwrap().iter().filter(|&&won| won).count(), 1);
    }
}

#[test]
fn a_float_is_added_by_the_device_where_it_can_and_else_by_swapping() {
    #[kernel]
    fn total(x: &[f32], sum: &mut [f32]) {
        atomic::add(sum, 0, x[global_id()]);
    }
    let has_instruction = gpu().__context().unwrap().info().buffer_atomics.add_f32;
    for (device, unit, is_native) in [
        (gpu(), 1.0, has_instruction),
        (gpu(), 1e-45, has_instruction),
        (&options().strict(true).open().unwrap(), 1e-45, false),
    ] {
        let x = device.upload(&[unit; 1000]).unwrap();
        let mut sum = device.zeros(1).unwrap();
        device.launch(1000, total(&x, &mut sum)).unwrap();
        assert_eq!(sum.to_vec().unwrap(), [1000.0 * unit]);
        assert_eq!(device.inspect(total(&x, &mut sum)).unwrap().spirv.contains("OpAtomicFAddEXT"), is_native);
    }
}

#[test]
fn fast_math_takes_the_drivers_functions_in_its_own_kernel_alone() {
    #[device]
    fn wave(x: f32) -> f32 {
        x.sin() * 2.0 + 1.0
    }
    #[kernel(fast_math)]
    fn fast(x: &mut [f32]) {
        x[global_id()] = wave(x[global_id()]);
    }
    #[kernel]
    fn careful(x: &mut [f32]) {
        x[global_id()] = wave(x[global_id()]);
    }
    for device in [gpu().clone(), interpreter()] {
        let mut x = device.upload(&[0.5]).unwrap();
        device.launch(1, fast(&mut x)).unwrap();
        // Vulkan allows its sine an error of 2^-11.
        assert!((x.to_vec().unwrap()[0] - wave(0.5)).abs() < 1e-3);
    }
    let mut x = gpu().zeros(1).unwrap();
    let has_built_in = |call| gpu().inspect(call).unwrap().spirv.contains(" Sin ");
    assert!(has_built_in(fast(&mut x)));
    assert!(!gpu().inspect(careful(&mut x)).unwrap().spirv.contains(" Sin "));
}
