//! Subgroup functions, at whichever size the device has: 4 on SwiftShader, 4 to 16 on lavapipe, 32 in the interpreter.

use std::collections::BTreeMap;

use vulp::prelude::*;
use vulp::{Complex, Number, group, subgroup};

use crate::common::{both, interpreter, options};

/// Not a multiple of any size, so the last subgroup is partly outside the launch.
const COUNT: usize = 203;

#[device]
fn takes_part(i: usize) -> bool {
    i % 5 != 1
}

#[kernel(group_size = 64)]
fn together<T: Number>(x: &[T], places: &mut [usize], out: &mut [T]) {
    let i = global_id();
    let value = x[global_id()];
    places[i] = (group::id() * subgroup::count() + subgroup::id()) * subgroup::size() + subgroup::lane();
    if takes_part(i) {
        out[5 * i] = subgroup::sum(value);
        out[5 * i + 1] = subgroup::exclusive_sum(value);
        out[5 * i + 2] = subgroup::min(value);
        out[5 * i + 3] = subgroup::max(value);
        out[5 * i + 4] = subgroup::shuffle(value, subgroup::max(subgroup::lane() as u32) as usize);
    }
}

/// The invocations of each subgroup that take part, with their lanes, from where each says it is.
fn subgroups(device: &Device, places: &[usize]) -> impl Iterator<Item = BTreeMap<usize, usize>> {
    let size = device.info().subgroup_size;
    let mut found = BTreeMap::<usize, BTreeMap<_, _>>::new();
    for (i, place) in places.iter().enumerate().filter(|&(i, _)| takes_part(i)) {
        assert!(found.entry(place / size).or_default().insert(place % size, i).is_none());
    }
    assert!(found.values().any(|lanes| lanes.len() > 2));
    found.into_values()
}

fn check_together<T: Number + From<i16>>(device: &Device) {
    let x: Vec<i16> = (0..COUNT as i16).map(|i| i * 97 % 211 - 100).collect();
    let values = device.upload(&Vec::from_iter(x.iter().map(|&n| T::from(n)))).unwrap();
    let mut places = device.zeros(COUNT).unwrap();
    let mut out = device.zeros(5 * COUNT).unwrap();
    device.launch(COUNT, together(&values, &mut places, &mut out)).unwrap();
    let out = out.to_vec().unwrap();
    for lanes in subgroups(device, &places.to_vec().unwrap()) {
        let all: Vec<i16> = lanes.values().map(|&i| x[i]).collect();
        let least = *all.iter().min().unwrap();
        let most = *all.iter().max().unwrap();
        for (before, i) in lanes.into_values().enumerate() {
            let right = [all.iter().sum(), all[..before].iter().sum(), least, most, all[all.len() - 1]];
            assert_eq!(out[5 * i..][..5], right.map(T::from), "invocation {i} on {device:?}");
        }
    }
}

#[test]
fn sums_extremes_and_shuffles_take_in_the_active_lanes() {
    for device in both() {
        check_together::<i32>(&device);
        check_together::<f32>(&device);
        check_together::<f64>(&device);
        check_together::<i16>(&device);
    }
}

#[test]
fn votes_count_the_lanes_that_are_still_in_a_loop() {
    #[kernel]
    fn vote(places: &mut [usize], out: &mut [u32]) {
        let i = global_id();
        places[i] = (group::id() * subgroup::count() + subgroup::id()) * subgroup::size() + subgroup::lane();
        if !takes_part(i) {
            return;
        }
        for _ in 0..i % 4 {
            out[3 * i] += subgroup::sum(1);
        }
        out[3 * i + 1] = subgroup::ballot(i % 3 == 1)[subgroup::lane() / 32];
        let votes = u32::from(subgroup::all(i % 7 != 3)) + 2 * u32::from(subgroup::any(i % 16 == 2));
        out[3 * i + 2] = votes + 4 * u32::from(subgroup::elect()) + 8 * subgroup::product(1 + u32::from(i % 4 == 2));
    }
    for device in both() {
        let mut places = device.zeros(COUNT).unwrap();
        let mut out = device.zeros(3 * COUNT).unwrap();
        device.launch(COUNT, vote(&mut places, &mut out)).unwrap();
        let out = out.to_vec().unwrap();
        for lanes in subgroups(&device, &places.to_vec().unwrap()) {
            let count = |holds: &dyn Fn(usize) -> bool| lanes.values().filter(|&&i| holds(i)).count() as u32;
            for (rank, (&lane, &i)) in lanes.iter().enumerate() {
                let rounds = (0..i % 4).map(|round| count(&|other| other % 4 > round)).sum();
                let voters = lanes.iter().filter(|&(other, i)| other / 32 == lane / 32 && i % 3 == 1);
                let votes = u32::from(count(&|i| i % 7 == 3) == 0) + 2 * u32::from(count(&|i| i % 16 == 2) > 0);
                let rest = votes + 4 * u32::from(rank == 0) + (8 << count(&|i| i % 4 == 2));
                assert_eq!(
                    out[3 * i..][..3],
                    [rounds, voters.map(|(lane, _)| 1 << (lane % 32)).sum(), rest],
                    "{i} on {device:?}"
                );
            }
        }
    }
}

#[test]
fn shuffles_move_any_value_up_down_and_across() {
    type Value = (f64, bool, [i8; 17], Complex<f32>);

    #[kernel(group_size = 128)]
    fn moves(x: &[Value], places: &mut [usize], out: &mut [[Value; 4]]) {
        let value = x[global_id()];
        places[global_id()] = subgroup::id() * subgroup::size() + subgroup::lane();
        let up = subgroup::shuffle_up(value, 3);
        let down = subgroup::shuffle_down(value, 2);
        out[global_id()] = [subgroup::shuffle_xor(value, 3), up, down, subgroup::shuffle_down(value, usize::MAX)];
    }
    let value =
        |i: i8| (f64::from(i) / 3.0, i % 3 == 0, std::array::from_fn(|k| k as i8 - i), Complex::new(0.5, i.into()));
    let x = Vec::from_iter((0..=127).map(value));
    for device in both() {
        let mut places = device.zeros(128).unwrap();
        let mut out = device.zeros(128).unwrap();
        device.launch(128, moves(&device.upload(&x).unwrap(), &mut places, &mut out)).unwrap();
        let places = places.to_vec().unwrap();
        let at = |place: usize| x[places.iter().position(|&other| other == place).unwrap()];
        let size = device.info().subgroup_size;
        for (&place, got) in places.iter().zip(out.to_vec().unwrap()) {
            let up = if place % size >= 3 { place - 3 } else { place };
            let down = if place % size + 2 < size { place + 2 } else { place };
            assert_eq!(got, [place ^ 3, up, down, place].map(at), "at {place} on {device:?}");
        }
    }
}

#[test]
fn a_shuffle_from_a_lane_that_is_not_active_fails() {
    #[kernel]
    fn next_lanes(out: &mut [u32]) {
        out[global_id()] = subgroup::shuffle(7, subgroup::lane() + 1);
    }
    for device in [options().open().unwrap(), interpreter()] {
        device.launch(1, next_lanes(&mut device.zeros(1).unwrap())).unwrap();
        let error = device.sync().unwrap_err().to_string();
        assert!(error.ends_with("invocation 0, lane 1: the lane to read from is not active"), "{error}");
    }
}
