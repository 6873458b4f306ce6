//! Grids and memory, against plain Rust. The kernels are in `kernels.mlir`.

use vulp::mlir::{Array, Grid, Kernel};
use vulp::{Device, ErrorKind};

use super::numbers::Ty::{Index, Int};
use super::numbers::{F16, F32};
use super::parse;
use crate::common::{both, interpreter, options};

const TEXT: &str = include_str!("kernels.mlir");

fn variants(name: &str, devices: [Device; 2]) -> Vec<(Device, Kernel, bool)> {
    let kernel = parse(TEXT).kernel(name).unwrap_or_else(|error| panic!("{error}"));
    let both_widths =
        |device: Device| [false, true].map(|wide| (device.clone(), kernel.clone().use_64bit_index(wide), wide));
    devices.into_iter().flat_map(both_widths).collect()
}

/// Checks what the kernel leaves in its last memrefs, on both devices and with both widths of `index`.
#[track_caller]
fn check(name: &str, group: Option<[u32; 3]>, grid: Grid, arguments: &[Array], right: &[(usize, &[u64])]) {
    for (device, kernel, wide) in variants(name, both()) {
        let kernel = group.map_or(kernel.clone(), |size| kernel.with_group_size(size).unwrap());
        let mut arguments = arguments.to_vec();
        kernel.run(&device, &mut arguments, Some(grid)).unwrap_or_else(|error| panic!("{error}"));
        for &(place, right) in right {
            assert_eq!(arguments[place].bits(), right, "argument {place}, {grid:?}, {device:?}, 64-bit index: {wide}");
        }
    }
}

fn index(value: i64) -> Array {
    Index(64).array(&[], [value as u64])
}

/// Each place in a box, with x varying fastest.
fn places([nx, ny, nz]: [u64; 3]) -> impl Iterator<Item = [u64; 3]> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])))
}

#[test]
fn a_view_reaches_each_byte_of_a_word() {
    let words = Int(32).array(&[2], [0x0204_06fe, 0x8080_8080]);
    check("halve_bytes", None, Grid::Threads(7), &[words], &[(0, &[0x0102_037f, 0x8040_4040])]);
}

#[test]
fn ids_and_sizes() {
    let cases = [
        ([3, 2, 5], Grid::Groups([2, 3, 4]), [2, 3, 4], [6, 6, 20]),
        ([3, 2, 5], Grid::Groups([7, 1, 1]), [7, 1, 1], [21, 2, 5]),
        ([3, 2, 5], Grid::Groups([2, 0, 4]), [2, 0, 4], [6, 0, 20]),
        ([64, 1, 1], Grid::Groups([1, 1, 3]), [1, 1, 3], [64, 1, 3]),
        ([64, 1, 1], Grid::Threads(130), [3, 1, 1], [130, 1, 1]),
    ];
    for (size, grid, groups, all) in cases {
        let ids = |at: [u64; 3]| {
            let along = |f: fn(u64, u64) -> u64| [0, 1, 2].map(|axis| f(at[axis], size[axis]));
            [along(|at, size| at % size), along(|at, size| at / size), size, groups, at].concat()
        };
        let right: Vec<_> = places(all).flat_map(ids).collect();
        let out = Index(64).array(&[all[2], all[1], all[0], 15], vec![999; right.len()]);
        check("ids", Some(size.map(|size| size as u32)), grid, &[out], &[(0, &right)]);
    }
}

#[test]
fn a_linear_id_counts_through_one_workgroup_after_another() {
    let right = Vec::from_iter(places([6, 6, 1]).map(|[x, y, _]| 6 * (x / 3 + 2 * (y / 2)) + x % 3 + 3 * (y % 2)));
    check("points", None, Grid::Groups([2, 3, 1]), &[Int(64).array(&[36], [99; 36])], &[(0, &right)]);
}

#[test]
fn barriers_in_a_loop() {
    let data: Vec<u64> = (0..480).map(|k| k * k % 1009).collect();
    let right: Vec<u64> = (0..data.len()).map(|k| data[k - k % 48..=k].iter().sum()).collect();
    check("scan", None, Grid::Threads(480), &[Int(32).array(&[480], data)], &[(0, &right)]);
}

#[test]
fn a_tile_in_workgroup_memory() {
    let right: Vec<u64> = places([8, 12, 1]).map(|[x, y, _]| x * 12 + y).collect();
    let arguments = [F16.array(&[8, 12], 0..96), F16.array(&[12, 8], [0; 96])];
    check("transpose", None, Grid::Groups([3, 2, 1]), &arguments, &[(1, &right)]);
}

#[test]
fn arrays_of_an_invocations_own() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut data: Vec<u64> = (0..70 * 21).map(|_| rng.u64(..16)).collect();
    let unsorted = Int(8).array(&[70, 21], data.clone());
    data.chunks_mut(21).for_each(<[u64]>::sort_unstable);
    check("sort_rows", None, Grid::Threads(70), &[unsorted], &[(0, &data)]);
}

#[test]
fn memrefs_of_several_dimensions() {
    let element = |place: u64| place << 40 | place;
    let pair = |[j, i, k]: [u64; 3]| [0, 1].map(|lane| element(((i * 3 + j) * 4 + k) * 2 + lane));
    let right: Vec<u64> = places([3, 5, 4]).flat_map(pair).collect();
    let arguments = [Int(64).array(&[5, 3, 4, 2], (0..120).map(element)), Int(64).array(&[4, 5, 3, 2], [0; 120])];
    check("rotate_axes", None, Grid::Threads(5), &arguments, &[(1, &right)]);
}

#[test]
fn memrefs_chosen_at_run_time() {
    for rounds in [0, 1, 4] {
        let mut data: [Vec<u64>; 2] = [(1000..1010).collect(), (2000..2017).collect()];
        let [first, second] = data.clone().map(|data| Int(32).array(&[data.len() as u64], data));
        for i in 0..10 {
            for from in (i..i + rounds).map(|turn| turn % 2) {
                data[1 - from][i] = data[from][i] + data[from].len() as u64;
            }
            data[1 - (i + rounds) % 2][i] = 0;
        }
        let arguments = [first, second, index(rounds as i64)];
        check("ping_pong", None, Grid::Threads(10), &arguments, &[(0, &data[0]), (1, &data[1])]);
    }
}

#[test]
fn vulps_own_ops() {
    let right: Vec<u64> = (0..99).map(|i| if i % 3 == 1 { 2 * i + 3 } else { i % 3 }).collect();
    check("lowered", None, Grid::Threads(99), &[Int(32).array(&[99], (0..99).map(|i| i % 3))], &[(0, &right)]);
}

#[test]
fn estimates_of_quotients_and_roots() {
    let right = Vec::from_iter((1..=40).map(|n| 3 * n));
    check("estimated", None, Grid::Threads(40), &[Int(32).array(&[40], 1..=40)], &[(0, &right)]);
}

/// Each is a new device, so that no other test meets its failures.
fn own_devices() -> [Device; 2] {
    [options().open().unwrap(), interpreter()]
}

#[test]
fn an_access_out_of_bounds_fails_and_stores_nothing() {
    for (device, kernel, wide) in variants("access", own_devices()) {
        let access = |what: i64, i: i64, j: i64| {
            let mut data = device.upload(&[1, 2, 3, 4, 5, 6]).unwrap();
            let mut out = device.upload(&[-1]).unwrap();
            let call = kernel.call([what.into(), i.into(), j.into(), (&mut data).into(), (&mut out).into()]);
            let outcome = device.launch(1, call.unwrap()).and_then(|()| device.sync());
            (outcome, data.to_vec().unwrap(), out.to_vec().unwrap()[0])
        };
        for (what, (left, read)) in (0..).zip([(6, 6), (100, 100), (106, 6), (600, 6), (6, 100)]) {
            assert_eq!(access(what, 1, 2), (Ok(()), vec![1, 2, 3, 4, 5, left], read), "{what} on {device:?}");
            // The first two are inside the buffer, and the last two would be if cut to 32 bits.
            let outside = [(0, 3), (1, -1), (2, 0), (-1, 0), (1_431_655_766, 0), (1 << 32, 0), (0, 1 << 32)];
            for &(i, j) in &outside[..if wide { 7 } else { 5 }] {
                let (outcome, data, read) = access(what, i, j);
                let error = outcome.expect_err("it is out of bounds");
                let text = error.to_string();
                let line: usize = text.split(':').nth(1).unwrap().parse().unwrap();
                assert!(TEXT.lines().nth(line - 1).unwrap().contains("[%i, %j]"), "{text}");
                assert!(text.ends_with("index out of bounds"), "{text}");
                assert_eq!((error.kind(), data, read), (ErrorKind::KernelFailed, vec![1, 2, 3, 4, 5, 6], -1));
            }
        }
    }
}

#[test]
fn a_constant_table() {
    for (device, kernel, _) in variants("prime", own_devices()) {
        let read = |places: [u64; 3]| kernel.run(&device, &mut [Index(64).array(&[3], places)], None);
        assert_eq!(read([3, 0, 2]).unwrap()[0].bits(), [7, 2, 5]);
        assert_eq!(read([3, 4, 2]).unwrap_err().kind(), ErrorKind::KernelFailed);
    }
}

#[test]
fn other_faults_are_reported() {
    for (device, kernel, _) in variants("checked_size", own_devices()) {
        let run = |rows: u64, axis, step| {
            let mut arguments = [F32.array(&[rows, 5], vec![0; rows as usize * 5]), index(axis), index(step)];
            kernel.run(&device, &mut arguments, None).map(|results| results[0].bits()[0])
        };
        assert_eq!([run(8, 0, 3), run(8, 1, 1)], [Ok(6), Ok(4)]);
        for (outcome, cause) in [
            (run(8, 2, 1), "no such dimension"),
            (run(0, 0, 1), "there are no rows"),
            (run(8, 0, 0), "step of this loop is not positive"),
            (run(8, 0, -1), "step of this loop is not positive"),
        ] {
            let error = outcome.expect_err(cause);
            assert!(error.kind() == ErrorKind::KernelFailed && error.to_string().contains(cause), "{error}");
        }
    }
}

#[test]
fn subgroup_ops() {
    let right = Vec::from_iter(0..128);
    check("lanes", Some([128, 1, 1]), Grid::Threads(128), &[Int(32).array(&[128], [0; 128])], &[(0, &right)]);
}
