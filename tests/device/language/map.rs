//! `map!`, against the same function on the host.

use vulp::prelude::*;
use vulp::{ErrorKind, map};

use crate::common::{both, interpreter};

#[device]
fn affine<T: Float>(x: T, (scale, shift): (T, T), y: T) -> T {
    x * scale + shift - y
}

#[device]
fn is_above(x: f32, limit: u8) -> bool {
    x > f32::from(limit)
}

#[test]
fn a_function_is_applied_to_each_element() {
    let x = [1.0_f32, -2.5, 8.0];
    let y = [0.5, 0.25, 4.0];
    let each = |function: &dyn Fn(f32, f32) -> f32| [0, 1, 2].map(|k| function(x[k], y[k]));
    for device in both() {
        let xs = &device.upload(&x).unwrap();
        let mut ys = device.upload(&y).unwrap();
        for scale in [2.0, 3.0] {
            let new = map!(affine(xs, (scale, 0.5), &ys)).unwrap();
            assert_eq!(new.to_vec().unwrap(), each(&|x, y| affine(x, (scale, 0.5), y)));
        }
        map!(affine::<f32>(_, (2.0, 0.0), &xs) => &mut ys).unwrap();
        let mut right = each(&|x, y| affine(y, (2.0, 0.0), x));
        assert_eq!(ys.to_vec().unwrap(), right);

        map!(f32::max(&xs.slice(..2), 0.0) => &mut ys.slice_mut(1..)).unwrap();
        right[1..].copy_from_slice(&[1.0, 0.0]);
        assert_eq!(ys.to_vec().unwrap(), right);
        assert_eq!(map!(is_above(xs, 1)).unwrap().to_vec().unwrap(), [false, false, true]);
        assert!(map!(is_above(&xs.slice(..0), 1)).unwrap().is_empty());
    }
}

#[test]
fn the_buffers_must_agree() {
    let device = interpreter();
    let three = device.zeros::<f32>(3).unwrap();
    let mut two = device.zeros::<f32>(2).unwrap();
    let errors = [
        (
            map!(affine(&three, (1.0, 0.0), &two)).unwrap_err(),
            "`affine` is mapped over buffers of unequal lengths: [3, 2]",
        ),
        (map!(affine(&three, (1.0, 0.0), 0.0) => &mut two).unwrap_err(), "unequal lengths: [3, 2]"),
        (map!(is_above(1.0, 2)).unwrap_err(), "`is_above` is mapped over no buffer"),
        (map!(is_above(&three.slice(2..5), 2)).unwrap_err(), "the range 2..5 is not inside"),
        (map!(affine(&two, (1.0, 0.0), &interpreter().zeros(2).unwrap())).unwrap_err(), "did not make it"),
    ];
    for (error, cause) in errors {
        assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(cause), "{error}");
    }
}
