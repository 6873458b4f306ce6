//! `Kernel::call` on buffers, and what it refuses.

use half::f16;
use vulp::mlir::{Argument, Kernel};
use vulp::{Error, ErrorKind};

use super::parse;
use crate::common::{both, gpu};

const TEXT: &str = "
    func.func @scale(%x: f32, %n: i16) -> (f32, i16) {
      %by = arith.sitofp %n : i16 to f32
      %y = arith.mulf %x, %by : f32
      %square = arith.muli %n, %n : i16
      return %y, %square : f32, i16
    }
    func.func @widen(%x: f8E4M3FN, %v: vector<2xf16>) -> vector<2xf16> {
      %wide = arith.extf %x : f8E4M3FN to f16
      %both = vector.broadcast %wide : f16 to vector<2xf16>
      %sum = arith.addf %both, %v : vector<2xf16>
      return %sum : vector<2xf16>
    }
    func.func @tensors(%x: tensor<?x?xi32>, %y: tensor<?x?xi32>, %z: tensor<3xi64>)
        -> (tensor<?x?xi32>, tensor<3xi64>) {
      %difference = arith.subi %x, %y : tensor<?x?xi32>
      %table = arith.constant dense<[10, 20, 30]> : tensor<3xi64>
      %sum = arith.addi %z, %table : tensor<3xi64>
      return %difference, %sum : tensor<?x?xi32>, tensor<3xi64>
    }
    func.func @column(%from: memref<?x3xindex>, %j: index, %to: memref<?xindex>) {
      %i = gpu.global_id x
      %x = memref.load %from[%i, %j] : memref<?x3xindex>
      memref.store %x, %to[%i] : memref<?xindex>
      return
    }";

fn kernel(name: &str) -> Kernel {
    parse(TEXT).kernel(name).unwrap()
}

#[test]
fn buffers_stand_for_scalars_vectors_tensors_and_memrefs() -> Result<(), Error> {
    for device in both() {
        let x = device.upload(&[1.5_f32, -2.0])?;
        let mut y = device.zeros::<f32>(2)?;
        let mut squares = device.zeros::<u16>(2)?;
        device.launch(
            2,
            kernel("scale").call([(&x).into(), (-300_i16).into(), (&mut y).into(), (&mut squares).into()])?,
        )?;
        assert_eq!((y.to_vec()?, squares.to_vec()?), (vec![-450.0, 600.0], vec![300_u16.wrapping_mul(300); 2]));

        // 1 and −3.
        let bytes = device.upload(&[0x38_u8, 0xc4])?;
        let pair = device.upload(&[0.5, 8.0].map(f16::from_f32))?;
        let mut sums = device.zeros::<f16>(4)?;
        device.launch(2, kernel("widen").call([(&bytes).into(), (&pair).into(), (&mut sums).into()])?)?;
        assert_eq!(sums.to_vec()?, [1.5, 9.0, -2.5, 5.0].map(f16::from_f32));

        for rows in [0, 1, 50] {
            let counted: Vec<i32> = (0..2 * rows as i32).collect();
            let x = device.upload(&counted)?;
            let y = device.upload(&vec![7; 2 * rows])?;
            let z = device.upload(&[1_i64, 2, 3])?;
            let mut differences = device.zeros::<i32>(2 * rows)?;
            let mut sums = device.zeros::<i64>(3)?;
            let [x, y] = [&x, &y].map(|buffer| Argument::from(buffer).with_shape(&[rows, 2]));
            let call = kernel("tensors").call([x, y, (&z).into(), (&mut differences).into(), (&mut sums).into()])?;
            device.launch((2 * rows).max(3), call)?;
            assert_eq!(differences.to_vec()?, counted.iter().map(|x| x - 7).collect::<Vec<_>>());
            assert_eq!(sums.to_vec()?, [11, 22, 33]);
        }

        let from = device.upload(&[1_u32, 2, 3, 4, 5, 6])?;
        let mut to = device.zeros::<i32>(2)?;
        device.launch(2, kernel("column").call([(&from).into(), 1_u8.into(), (&mut to).into()])?)?;
        assert_eq!(to.to_vec()?, [2, 5]);
        let from = device.upload(&[0, 0, 1_u64 << 40])?;
        let mut to = device.zeros::<u64>(1)?;
        device.launch(1, kernel("column").use_64bit_index(true).call([(&from).into(), 2.into(), (&mut to).into()])?)?;
        assert_eq!(to.to_vec()?, [1 << 40]);
    }
    Ok(())
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, Error>, reason: &str) {
    let Err(error) = outcome else { panic!("it was not refused with: {reason}") };
    assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(reason), "{error}");
}

#[test]
fn wrong_types_and_shapes_are_refused() -> Result<(), Error> {
    let device = gpu();
    let [scale, tensors, column] = ["scale", "tensors", "column"].map(kernel);
    let floats = &device.zeros::<f32>(2)?;
    let six = &device.zeros::<i32>(6)?;
    let seven = &device.zeros::<i32>(7)?;
    let longs = &device.zeros::<i64>(3)?;
    let mut y = device.zeros::<f32>(2)?;
    let mut shorts = device.zeros::<i16>(2)?;
    let mut to = device.zeros::<i32>(6)?;
    let n = || Argument::from(1_i16);
    let mut sums = device.zeros::<i64>(3)?;

    assert_refused(scale.call([floats.into(), n()]), "takes 2 arguments and 2 buffers for its results, not 2");
    let mut scaled =
        |x: Argument<'_>, threads| device.launch(threads, scale.call([x, n(), (&mut y).into(), (&mut shorts).into()])?);
    assert_refused(scaled(1.0_f64.into(), 1), "argument 0 (`f32`) of `@scale` is `f64`, but must be `f32`");
    assert_refused(scaled(six.into(), 6), "is `&[i32]` of 6 elements, but must be `&[f32]`");
    assert_refused(scaled(1.0_f32.into(), 1), "is `&mut [f32]` of 2 elements, but must have the shape []");
    assert_refused(scaled(floats.into(), 3), "must be launched with 2 invocations");
    assert_refused(scale.call([floats.into(), n(), floats.into(), (&mut shorts).into()]), "but must be `&mut [f32]`");
    assert_refused(
        scale.call([floats.into(), n(), 1.0_f32.into(), (&mut shorts).into()]),
        "is `f32`, but must be `&mut [f32]`",
    );

    let shaped = |shape: &[usize]| Argument::from(six).with_shape(shape);
    let mut subtract = |x, z| tensors.call([x, shaped(&[2, 3]), z, (&mut to).into(), (&mut sums).into()]).map(drop);
    assert_eq!(subtract(shaped(&[2, 3]), longs.into()), Ok(()));
    assert_refused(subtract(six.into(), longs.into()), "Give that with `with_shape`");
    assert_refused(subtract(shaped(&[2, 2]), longs.into()), "of 6 elements, but is said to have the shape [2, 2]");
    assert_refused(subtract(shaped(&[6]), longs.into()), "must have the shape [?, ?], not [6]");
    assert_refused(subtract(shaped(&[3, 2]), longs.into()), "must have the shape [3, 2], not [2, 3]");
    assert_refused(subtract(shaped(&[2, 3]), 1_i64.into()), "is `i64`, but must be `&[int64; 3]`");

    let mut pick = |from: Argument<'_>, j: Argument<'_>| column.call([from, j, (&mut to).into()]).map(drop);
    assert_refused(pick(seven.into(), 0.into()), "of 7 elements, but must have the shape [?, 3]");
    assert_refused(pick(shaped(&[3, 2]), 0.into()), "must have the shape [?, 3], not [3, 2]");
    assert_refused(pick(longs.into(), 0.into()), "must be `&[int32; ?x3]`");
    assert_refused(pick(six.into(), (1_u64 << 32).into()), "does not fit `index32`");
    assert_refused(pick(six.into(), 0.0_f32.into()), "must be `index32`");
    assert_refused(column.call([six.into(), 0.into(), seven.into()]), "must be `&mut [int32]`");

    assert_refused(scale.with_group_size([8, 1, 1]), "does not run over a grid");
    assert_refused(column.clone().with_group_size([8, 0, 1]), "cannot have workgroups");
    let call = column.with_group_size([2, 2, 1])?.call([six.into(), 0.into(), (&mut to).into()])?;
    assert_refused(device.launch(2, call), "needs a number of groups");
    Ok(())
}

#[test]
fn arrays_must_not_cut_across_rows() {
    let text = "func.func @first(%x: vector<4xf32>) -> f32 {
      %first = vector.extract %x[0] : f32 from vector<4xf32>
      return %first : f32
    }";
    let first = parse(text).main_kernel().unwrap();
    let mut firsts = gpu().zeros::<f32>(3).unwrap();
    let triples = gpu().zeros::<[f32; 3]>(4).unwrap();
    let error = first.call([(&triples).into(), (&mut firsts).into()]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");

    let fours = gpu().upload(&[1.0_f32, 2.0, 3.0].map(|x| [x, 0.0, 0.0, 0.0])).unwrap();
    gpu().launch(3, first.call([(&fours).into(), (&mut firsts).into()]).unwrap()).unwrap();
    assert_eq!(firsts.to_vec().unwrap(), [1.0, 2.0, 3.0]);
}
