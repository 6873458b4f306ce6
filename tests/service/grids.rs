//! Launches of any shape and size.

use vulp::prelude::*;
use vulp::{ErrorKind, global_id_2d, global_id_3d, grid_size};

use crate::{alone, both, details, gpu};

#[device]
fn place_code() -> u32 {
    let (x, y, z) = global_id_3d();
    x as u32 + 1000 * y as u32 + 1_000_000 * z as u32
}

#[kernel]
fn places(bias: u32, codes: &mut [u32], rows: &mut [u32], sides: &mut [u32]) {
    codes[global_id()] = place_code() + bias;
    rows[global_id()] = global_id_2d().1 as u32;
    if global_id() == 0 {
        let (width, height, depth) = grid_size();
        (sides[0], sides[1], sides[2]) = (width as u32, height as u32, depth as u32);
    }
}

#[test]
fn each_point_of_a_grid_runs_once_with_its_coordinates() {
    let _alone = alone();
    for device in both() {
        for [width, height, depth] in [[7, 5, 3], [300, 3, 1], [1, 1, 9], [259, 1, 1]] {
            let count = width * height * depth;
            let [mut codes, mut rows, mut sides] = [count + 1, count, 3].map(|len| device.zeros(len).unwrap());
            let call = places(1, &mut codes, &mut rows, &mut sides);
            match (height, depth) {
                (1, 1) => device.launch(width, call),
                (_, 1) => device.launch_grid([width, height], call),
                _ => device.launch_grid([width, height, depth], call),
            }
            .unwrap();
            let mut right_codes = Vec::new();
            let mut right_rows = Vec::new();
            for (row, (z, y)) in (0..).zip((0..depth).flat_map(|z| (0..height).map(move |y| (z, y)))) {
                right_codes.extend((0..width).map(|x| (x + 1000 * y + 1_000_000 * z + 1) as u32));
                right_rows.extend(vec![row; width]);
            }
            right_codes.push(0);
            assert_eq!((codes.to_vec().unwrap(), rows.to_vec().unwrap()), (right_codes, right_rows));
            assert_eq!(sides.to_vec().unwrap(), [width, height, depth].map(|side| side as u32));
        }
    }
}

#[test]
fn a_failure_in_a_grid_names_its_point() {
    let _alone = alone();
    for device in both() {
        let [mut codes, mut rows, mut sides] = [23, 24, 3].map(|len| device.zeros(len).unwrap());
        device.launch_grid([4, 3, 2], places(0, &mut codes, &mut rows, &mut sides)).unwrap();
        assert_eq!(details(device.sync()), "invocation (3, 2, 1), index 23, length 23: index out of bounds");
        device.launch_grid([6, 4], places(0, &mut codes, &mut rows, &mut sides)).unwrap();
        assert_eq!(details(device.sync()), "invocation (5, 3), index 23, length 23: index out of bounds");
    }
}

#[test]
fn an_empty_grid_does_nothing_and_an_impossible_one_is_refused() {
    let _alone = alone();
    for device in both() {
        let [mut a, mut b, mut c] = [(); 3].map(|()| device.zeros(0).unwrap());
        device.launch_grid([usize::MAX, usize::MAX, 0], places(0, &mut a, &mut b, &mut c)).and(device.sync()).unwrap();
        for (sides, reason) in [([1 << 31; 3], "under 2^64"), ([1 << 32, 1, 1], "each side must be under 2^32")] {
            let error = device.launch_grid(sides, places(0, &mut a, &mut b, &mut c)).unwrap_err();
            assert!(error.kind() == ErrorKind::Unsupported && error.to_string().ends_with(reason), "{error}");
        }
    }
}

#[test]
fn a_huge_launch_is_split_across_submissions() {
    #[kernel]
    fn mark(rounds: u32, marks: &mut [u32]) {
        let id = global_id() as u32;
        for _ in 0..rounds {
            if id % 1_000_000 == 999_999 {
                marks[(id / 1_000_000) as usize] += 1;
            }
        }
    }

    let _alone = alone();
    let device = gpu();
    let context = device.__context().unwrap();
    let mut marks = device.zeros(41).unwrap();
    device.launch(1, mark(1, &mut marks)).and(device.sync()).unwrap();
    let before = context.submissions();
    device.launch(40_000_000, mark(1, &mut marks)).unwrap();
    assert_eq!(marks.to_vec().unwrap(), [&[1; 40][..], &[0]].concat());
    // That is more than may be in flight, so batches were not left to fill while the device was busy.
    assert!(context.submissions() - before > 16, "{}", context.submissions() - before);
}

/// With `VULP_TEST_SAMPLES=65537`, it has more than 2^32 invocations.
#[test]
fn a_large_grid_reaches_its_corners() {
    #[kernel]
    fn corners(ids: &mut [usize]) {
        let (x, y) = global_id_2d();
        let (width, height, _) = grid_size();
        if (x == 0 || x == width - 1) && (y == 0 || y == height - 1) {
            ids[(x != 0) as usize + 2 * (y != 0) as usize] = global_id() + 1;
        }
    }

    let side = std::env::var("VULP_TEST_SAMPLES").map_or(4500, |side| side.parse::<usize>().unwrap().min(70_000));
    let _alone = alone();
    let device = gpu();
    let mut ids = device.zeros(4).unwrap();
    device.launch_grid([side, side], corners(&mut ids)).unwrap();
    assert_eq!(ids.to_vec().unwrap(), [1, side, side * (side - 1) + 1, side * side]);
}
