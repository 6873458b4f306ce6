//! Loads and stores of whole vectors, and invocations that take on several elements. Neither may change a result.

use vulp::prelude::*;
use vulp::{ErrorKind, global_id_2d, group};

use crate::common::{both, gpu};

/// Long enough to be coarsened, with some left over.
const LONG: usize = (1 << 16) + 7;

#[kernel]
fn blend(codes: &[u8], by: f64, x: &mut [f64], odd: &mut [bool]) {
    const WEIGHTS: [f64; 4] = [0.5, -2.0, 3.0, 7.0];
    let i = global_id();
    let (column, row) = global_id_2d();
    x[i] = x[i] * by + WEIGHTS[codes[i] as usize % 4];
    odd[i] = (column + 3 * row) % 2 == 1;
}

#[test]
fn a_long_elementwise_launch_reaches_each_element_once_and_no_others() {
    let device = gpu();
    let codes = Vec::from_iter((0..LONG + 20).map(|k| (k * k / 3) as u8));
    let on_device = device.upload(&codes).unwrap();
    for (grid, start) in [([LONG, 1], 0), ([LONG - 7, 1], 0), ([257, 255], 0), ([3, 21_847], 0), ([LONG, 1], 3)] {
        let mut x = device.upload(&Vec::from_iter((0..codes.len()).map(|k| k as f64))).unwrap();
        let mut odd = device.zeros(codes.len()).unwrap();
        let mut part = x.slice_mut(start..);
        let recording =
            device.record(|recorder| recorder.launch_grid(grid, blend(&on_device, 2.0, &mut part, &mut odd)));
        recording.unwrap().replay().unwrap();
        device.launch_grid(grid, blend(&on_device, 2.0, &mut part, &mut odd)).unwrap();

        let x = x.read(start..).unwrap();
        let odd = odd.to_vec().unwrap();
        for (i, (x, odd)) in x.into_iter().zip(odd).enumerate() {
            let own = (start + i) as f64;
            let weight = [0.5, -2.0, 3.0, 7.0][codes[i] as usize % 4];
            let is_odd = (i % grid[0] + 3 * (i / grid[0])) % 2 == 1;
            let right = if i < grid[0] * grid[1] { (4.0 * own + 3.0 * weight, is_odd) } else { (own, false) };
            assert_eq!((x, odd), right, "element {i} of {grid:?}");
        }
    }
}

#[test]
fn an_id_inside_a_branch_and_a_print_that_never_happens_change_nothing() {
    const TABLE: [u32; 4] = [7, 1, 9, 3];
    #[kernel]
    fn look_up(is_on: bool, y: &mut [u32]) {
        let value = if is_on { TABLE[global_id() % 4] } else { 0 };
        y[global_id()] = value;
    }
    #[kernel]
    fn increase(y: &mut [u32]) {
        let i = global_id();
        if i >= y.len() {
            println!("past the end");
        } else {
            y[i] += 1;
        }
    }
    let mut y = gpu().zeros(LONG).unwrap();
    gpu().launch(LONG, look_up(true, &mut y)).and_then(|()| gpu().launch(LONG, increase(&mut y))).unwrap();
    assert!(y.to_vec().unwrap().into_iter().eq((0..LONG).map(|i| TABLE[i % 4] + 1)));
}

#[test]
fn a_long_launch_still_names_the_invocation_that_fails() {
    #[kernel]
    fn invert(x: &mut [u32]) {
        x[global_id()] = 1000 / x[global_id()];
    }
    let mut x = gpu().upload(&Vec::from_iter((0..LONG).map(|k| u32::from(k != 40_001)))).unwrap();
    gpu().launch(LONG, invert(&mut x)).unwrap();
    assert!(x.to_vec().unwrap_err().to_string().contains("invocation 40001"));
}

/// Has runs that a load or a store breaks, a lane that is stored twice, and vectors beside single elements.
#[device]
fn shuffle<T: vulp::Number>(x: &mut [[T; 8]], i: usize, other: usize) {
    let first = x[i][0];
    x[i][1] = first + first;
    let whole = x[i];
    x[i] = [whole[3], whole[2], whole[1], whole[0], whole[7], whole[6], whole[5], whole[4]];
    let own = &mut x[i];
    own[4] = own[0];
    own[5] = own[4] + own[6];
    own[6] = own[1];
    own[other] = own[2];
    own[7] = own[5] + own[6];
    own[4] = own[7] - own[4];
    own[4] += own[3];
}

#[test]
fn vectors_and_single_elements_of_one_buffer_keep_their_order() {
    #[kernel]
    fn shuffle_all<T: vulp::Number>(x: &mut [[T; 8]]) {
        shuffle(x, global_id(), global_id() % 8);
    }
    fn check<T: vulp::Number>(number: fn(usize) -> T) {
        for device in both() {
            let mut on_host = Vec::from_iter((0..8 * 19 + 5).map(number));
            let mut x = device.upload(&on_host).unwrap();
            device.launch(19, shuffle_all(&mut x.as_chunks_mut())).unwrap();
            (0..19).for_each(|i| shuffle(on_host.as_chunks_mut().0, i, i % 8));
            assert_eq!(x.to_vec().unwrap(), on_host, "{device:?}");
        }
    }
    check(|k| (k * k) as f32);
    check(|k| (k * k) as f64);
    check(|k| (k as i64) << 33 | k as i64);
    check(|k| k as i16);
    let spirv = gpu().inspect(shuffle_all(&mut gpu().zeros::<[f32; 8]>(1).unwrap())).unwrap().spirv;
    assert!(spirv.contains("ArrayStride 16") && spirv.contains("Aliased"), "{spirv}");
}

#[test]
fn a_chunk_past_the_end_fails_and_is_not_stored() {
    #[kernel]
    fn reverse(from: &[[u32; 4]], to: &mut [[u32; 4]]) {
        let [a, b, c, d] = from[global_id()];
        to[global_id()] = [d, c, b, a];
    }
    for device in both() {
        let from = device.upload(&[1, 2, 3]).unwrap();
        let mut to = device.upload(&[9; 4]).unwrap();
        device.launch(1, reverse(&from.as_chunks(), &mut to.as_chunks_mut())).unwrap();
        assert!(device.sync().unwrap_err().to_string().contains("index 0, length 0"));
        assert_eq!(to.to_vec().unwrap(), [9; 4]);
        let outside = from.slice(2..7);
        let refusal = device.launch(1, reverse(&outside.as_chunks(), &mut to.as_chunks_mut())).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn workgroups_count_on_across_dispatches() {
    #[kernel(group_size = 3)]
    fn number_groups(ids: &mut [u32]) {
        ids[global_id()] = group::id() as u32;
    }
    // More than the 65,535 that one dispatch is sure to have.
    let mut ids = gpu().zeros(3 * 70_000).unwrap();
    gpu().launch(ids.len(), number_groups(&mut ids)).unwrap();
    assert!(ids.to_vec().unwrap().into_iter().eq((0..3 * 70_000).map(|id| id / 3)));
}
