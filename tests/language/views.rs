//! Views with several axes, against the same code on the host and against indices computed by hand.

use rspirv::spirv::Op;
use vulp::bundle::{Bundle, Target};
use vulp::prelude::*;
use vulp::{BufferView, Call, View, ViewMut, global_id_2d, group};

use crate::common::{agrees_with_host, both, both_anew, interpreter, options};

/// Mixes `value` into `digest`, so that the order counts.
#[device]
fn mix(digest: &mut u32, value: u32) {
    *digest = digest.wrapping_mul(31).wrapping_add(value);
}

#[device]
fn digest<const N: usize>(view: View<u32, N>) -> u32 {
    let mut digest = 0;
    for extent in view.shape() {
        mix(&mut digest, extent as u32);
    }
    for element in view.iter() {
        mix(&mut digest, *element);
    }
    digest
}

/// Each element is its own position.
const COUNTING: [u32; 24] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23];

#[test]
fn a_view_on_the_host_names_the_right_elements() {
    let cube = View::new(&COUNTING, [2, 3, 4]);
    let all = |view: View<u32, 2>| (view.shape(), Vec::from_iter(view.iter().copied()));
    assert_eq!((cube[[1, 2, 3]], cube.transpose()[[3, 0, 1]], cube.permute([1, 2, 0])[[2, 1, 0]]), (23, 15, 9));
    assert_eq!(all(cube.index_axis(1, 2).slice(1, 1..4).step_by(1, 2)), ([2, 2], vec![9, 11, 21, 23]));
    assert_eq!(all(cube.index_axis(2, 1).step_by(1, usize::MAX)), ([2, 1], vec![1, 13]));
    assert_eq!(format!("{:?}", cube.lane(1, [1, 99, 2])), "View of shape [3] [14, 18, 22]");
    assert_eq!((cube.get([0, 0, 4]), cube.get([0, 1, 0]), cube.strides()), (None, Some(&4), [12, 4, 1]));

    let panic = std::panic::catch_unwind(|| cube[[0, 3, 0]]).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), "index 3, extent 3, axis 1: index out of bounds");
}

#[test]
fn views_in_a_kernel_agree_with_the_host() {
    agrees_with_host!(0..3_usize, 0..2_usize, |axis: usize, k: usize| -> [u32; 9] {
        let cube = View::new(&COUNTING, [2, 3, 4]);
        let plane = cube.index_axis(axis, k);
        let mut lines = 0;
        for line in plane.rows().chain(plane.columns().rev()) {
            mix(&mut lines, line[k] + line.len() as u32);
        }

        let mut elements = [1; 6];
        let mut matrix = ViewMut::new(&mut elements, [2, 3]);
        matrix.column_mut(axis).fill(7);
        matrix.row_mut(k)[2] += 10;
        matrix.view_mut().transpose().slice(0, 1..3).step_by(0, 2).permute([1, 0])[[k, 0]] *= 3;
        matrix.view_mut().lane(0, [9, 0])[k] += 100;
        if let Some(element) = matrix.get_mut([axis, k]) {
            *element += 1000;
        }
        [
            digest(plane),
            digest(cube.slice(axis, k..2).step_by(2, k + 2).transpose()),
            digest(cube.permute([axis, (axis + 2) % 3, (axis + 1) % 3])),
            digest(cube.lane(axis, [k, 1, 3])),
            digest(matrix.view()),
            lines,
            plane.get([2 * k, 3]).copied().unwrap_or(99),
            plane.rows().map(|row| row.iter().sum::<u32>()).max().unwrap_or(0),
            u32::from(cube.slice(axis, 1..k + 1).is_empty()),
        ]
    });
}

#[device]
struct Operands<'a, T> {
    source: View<'a, T, 2>,
    factor: T,
}

#[kernel]
fn add_scaled<T: Float>(operands: Operands<'_, T>, mut sums: ViewMut<T, 2>) {
    let (x, y) = global_id_2d();
    sums[[y, x]] += operands.source[[y, x]] * operands.factor;
}

#[kernel(group_size = 6)]
fn transpose_in_group(source: View<(u8, f32), 2>, transposed: &mut [(u8, f32)]) {
    let tile = group::shared::<(u8, f32)>(6);
    let mut tile = ViewMut::new(tile, [3, 2]);
    let id = group::local_id();
    tile[[id % 3, id / 3]] = source[[id / 3, id % 3]];
    group::barrier();
    ViewMut::new(transposed, tile.shape())[[id / 2, id % 2]] = tile[[id / 2, id % 2]];
}

/// Where the element `[y, x]` of a view is in its buffer.
type Position = fn(usize, usize) -> usize;

#[test]
fn a_launch_takes_any_part_of_a_buffer() -> Result<(), vulp::Error> {
    for device in both() {
        let cube = device.upload(&COUNTING.map(|position| position as f32))?;
        let cube = cube.view([2, 3, 4])?;
        // Each is 2 × 3. They have an offset of 0 or not, and a last stride of 1 or not.
        let sources: [(_, Position); 4] = [
            (cube.index_axis(0, 0)?.slice(0, ..2)?.slice(1, ..=2)?, |y, x| 4 * y + x),
            (cube.reshape([6, 4])?.step_by(0, 5)?.slice(1, 1..)?, |y, x| 20 * y + x + 1),
            (cube.index_axis(2, 0)?, |y, x| 12 * y + 4 * x),
            (cube.permute([2, 1, 0])?.index_axis(0, 3)?.transpose(), |y, x| 12 * y + 4 * x + 3),
        ];
        for (source, position) in sources {
            let positions = [0, 1, 2, 3, 4, 5].map(|k| position(k / 3, k % 3) as f32);
            assert_eq!(source.to_vec()?, positions);
            let mut sums = device.upload(&[0.5_f32; 8])?;
            let part = sums.view_mut([4, 2])?.slice(0, 1..)?.transpose();
            device.launch_grid([3, 2], add_scaled(OperandsOnDevice { source, factor: 2.0 }, part))?;
            let sum = |k: usize| if k < 2 { 0.5 } else { 0.5 + 2.0 * position(k % 2, k / 2 - 1) as f32 };
            assert_eq!(sums.to_vec()?, Vec::from_iter((0..8).map(sum)));
        }

        // One kernel, for strides that are those of the view before and for others.
        for columns in [4, 3, 4] {
            let source = cube.index_axis(0, 1)?.slice(1, ..3)?;
            let mut sums = device.zeros(3 * columns)?;
            device.launch_grid(
                [3, 3],
                add_scaled(OperandsOnDevice { source, factor: 1.0 }, sums.view_mut([3, columns])?),
            )?;
            let sum = |k: usize| if k % columns < 3 { (12 + k / columns * 4 + k % columns) as f32 } else { 0.0 };
            assert_eq!(sums.to_vec()?, Vec::from_iter((0..3 * columns).map(sum)));
        }

        let pairs = device.upload(&[0, 1, 2, 3, 4, 5, 6].map(|k| (k, f32::from(k))))?;
        let mut transposed = device.zeros(6)?;
        device.launch(6, transpose_in_group(pairs.slice(1..).view([2, 3])?, &mut transposed))?;
        assert_eq!(transposed.to_vec()?, [1, 4, 2, 5, 3, 6].map(|k| (k, f32::from(k))));
    }
    Ok(())
}

#[test]
fn a_wrong_view_of_a_buffer_is_an_error() {
    let buffer = interpreter().zeros::<f32>(6).unwrap();
    let matrix = buffer.view([2, 3]).unwrap();
    let cases = [
        (buffer.view([2, 2]).err(), "the shape [2, 2] has 4 elements, and the buffer has 6"),
        (buffer.view([usize::MAX / 2 + 4, 2]).err(), "is too large for a view"),
        (buffer.slice(..7).view([0]).err(), "the range 0..7 is not inside"),
        (matrix.slice(1, 2..=3).err(), "a view of shape [2, 3] has no range 2..4 along axis 1"),
        (matrix.slice(2, ..).err(), "has no axis 2"),
        (matrix.step_by(0, 0).err(), "cannot step by 0 along axis 0"),
        (matrix.index_axis(0, 2).err(), "has no index 2 along axis 0"),
        (matrix.permute([1, 1]).err(), "cannot take the order [1, 1]"),
        (matrix.reshape([5]).err(), "has 5 elements, and the view has 6"),
        (matrix.transpose().reshape([6]).err(), "strides [1, 3] cannot be reshaped without a copy"),
    ];
    for (error, text) in cases {
        let error = error.expect(text).to_string();
        assert!(error.contains(text), "{error}");
    }
    assert_eq!(matrix.slice(0, 2..).unwrap().slice(1, 3..).unwrap().to_vec().unwrap(), [0.0; 0]);
}

#[kernel]
fn misuse(case: u32, matrix: View<f32, 2>, flat: &[f32], out: &mut [f32]) {
    let three = 3 + global_id();
    out[global_id()] = match case {
        0 => matrix[[0, three]],
        1 => matrix.row(three)[0],
        2 => matrix.slice(1, 1..three + 1)[[0, 0]],
        3 => View::new(flat, [three, 3])[[0, 0]],
        4 => View::new(flat, [(1 << 63) + three, 2])[[0, 0]],
        5 => matrix.permute([0, three - 3])[[0, 0]],
        _ => matrix.step_by(three, 1)[[0, 0]],
    };
}

#[kernel]
fn number(mut out: ViewMut<u32, 1>) {
    out[global_id()] = global_id() as u32;
}

#[test]
fn a_misused_view_fails_the_launch_at_the_users_line() -> Result<(), vulp::Error> {
    let endings = [
        "index 3, extent 3, axis 1: index out of bounds",
        "index 3, extent 2, axis 0: index out of bounds",
        "the range 1..4 is not inside axis 1, of extent 3",
        "a view's shape has 9 elements, and its slice has 6",
        "a view cannot have 2^31 elements",
        "a view's new order has axis 0 twice",
        "the view has no axis 3",
    ];
    for device in both_anew() {
        let (flat, mut out) = (device.zeros(6)?, device.zeros(1)?);
        for (case, ending) in (0..).zip(endings) {
            device.launch(1, misuse(case, flat.view([2, 3])?, &flat, &mut out))?;
            let error = device.sync().unwrap_err().to_string();
            assert!(error.contains(ending) && error.contains("views.rs") && !error.contains("src/view"), "{error}");
        }

        // A failure's mark outlasts a launch that sets only a part of the buffer.
        let mut numbers = device.zeros(4)?;
        device.launch(5, number(numbers.view_mut([4])?))?;
        device.launch(2, number(numbers.view_mut([4])?.step_by(0, 2)?))?;
        device.launch(3, number(numbers.view_mut([4])?.slice(0, 1..)?))?;
        device.launch(3, number(numbers.view_mut([4])?.slice(0, ..3)?))?;
        assert!(numbers.to_vec().unwrap_err().to_string().contains("index 4, extent 4, axis 0"));
    }
    Ok(())
}

#[kernel]
fn stencil(plate: View<f32, 2>, mut next: ViewMut<f32, 2>) {
    let ((x, y), [height, width]) = (global_id_2d(), plate.shape());
    if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
        next[[y, x]] = plate[[y - 1, x]] + plate[[y + 1, x]] + plate[[y, x - 1]] + plate[[y, x + 1]];
    }
}

#[kernel]
fn product(a: View<f32, 2>, b: View<f32, 2>, mut c: ViewMut<f32, 2>) {
    let (x, y) = global_id_2d();
    for k in 0..a.shape()[1] {
        c[[y, x]] += a[[y, k]] * b.column(x)[k];
    }
}

#[kernel]
fn column_sums(a: View<f32, 2>, mut sums: ViewMut<f32, 2>) {
    let (x, y) = global_id_2d();
    sums[[0, x]] += a[[y, x]];
}

#[kernel]
fn stencil_by_hand(plate: &[f32], next: &mut [f32], width: usize, height: usize) {
    let (x, y) = global_id_2d();
    let at = |y: usize, x: usize| plate[y * width + x];
    if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
        next[y * width + x] = at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1);
    }
}

#[kernel]
fn product_by_hand(a: &[f32], b: &[f32], c: &mut [f32], width: usize, depth: usize) {
    let (x, y) = global_id_2d();
    for k in 0..depth {
        c[y * width + x] += a[y * depth + k] * b[k * width + x];
    }
}

/// The ops that a GPU would run for a launch on a grid of 20 × 20.
fn ops(launch: impl for<'a> Fn(&'a Buffer<f32>, &'a mut Buffer<f32>) -> Call<'a>) -> Vec<Op> {
    let folder = tempfile::tempdir().unwrap();
    let device = options().device("interp").save_kernels(folder.path()).open().unwrap();
    let (input, mut output) = (device.zeros(400).unwrap(), device.zeros(400).unwrap());
    device.launch_grid([20, 20], launch(&input, &mut output)).unwrap();

    let saved = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap();
    let module = rspirv::dr::load_bytes(std::fs::read(saved.path()).unwrap()).unwrap();
    let mut ops = Vec::from_iter(module.functions[0].all_inst_iter().map(|instruction| instruction.class.opcode));
    // A view has more arguments to load.
    ops.retain(|op| !matches!(op, Op::AccessChain | Op::Load));
    ops
}

#[test]
fn a_view_costs_what_an_index_by_hand_does() {
    fn square(buffer: &Buffer<f32>) -> BufferView<'_, f32, 2> {
        buffer.view([20, 20]).unwrap()
    }
    let pairs = [
        (ops(|a, b| stencil(square(a), b.view_mut([20, 20]).unwrap())), ops(|a, b| stencil_by_hand(a, b, 20, 20))),
        (
            ops(|a, c| product(square(a), square(a), c.view_mut([20, 20]).unwrap())),
            ops(|a, c| product_by_hand(a, a, c, 20, 20)),
        ),
    ];
    for (with_views, by_hand) in pairs {
        let count = |ops: &[Op], kind| ops.iter().filter(|&op| op == kind).count();
        assert!(with_views.iter().all(|op| count(&with_views, op) <= count(&by_hand, op)), "{with_views:?}");
    }
}

#[test]
fn an_update_of_a_shared_element_is_atomic() -> Result<(), vulp::Error> {
    for device in both() {
        let (ones, mut sums) = (device.upload(&[1.0; 3000])?, device.zeros(3)?);
        device.launch_grid([3, 1000], column_sums(ones.view([1000, 3])?, sums.view_mut([1, 3])?))?;
        assert_eq!(sums.to_vec()?, [1000.0; 3]);
    }
    Ok(())
}

#[test]
fn a_bundle_takes_any_layout_and_stays_inside_the_buffer() -> Result<(), vulp::Error> {
    let kernels = [number(Buffer::placeholder().view_mut([0])?).into()];
    let kernel = Bundle::compile(&options(), &[Target::Minimal], kernels)?.kernel("number")?;
    let device = options().open()?;
    let mut buffer = device.upload(&[9_u32; 4])?;
    // The offset, the extent and the stride.
    device.launch(2, kernel.call([(&mut buffer).into(), 1_u32.into(), 2_u32.into(), 2_u32.into()])?)?;
    assert_eq!(buffer.to_vec()?, [9, 0, 9, 1]);
    device.launch(2, kernel.call([(&mut buffer).into(), 1_u32.into(), 2_u32.into(), 3_u32.into()])?)?;
    assert!(buffer.to_vec().unwrap_err().to_string().contains("index 4, length 4"));
    Ok(())
}
