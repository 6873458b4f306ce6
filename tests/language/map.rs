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

#[device]
struct Line {
    slope: f32,
    through: [f32; 2],
}

/// In generic code, with a reference among the captures.
fn scaled<T: Float, const N: usize>(values: &Buffer<T>, factors: &[T; N]) -> Buffer<T> {
    map!(|value| value * factors[N - 1], values).unwrap()
}

#[test]
fn a_closure_takes_what_it_captures_as_arguments() -> Result<(), vulp::Error> {
    let x = [1.0_f32, -2.5, 8.0];
    let y = [0.5_f32, 0.25, 4.0];
    let each = |function: &dyn Fn(f32, f32) -> f32| [0, 1, 2].map(|k| function(x[k], y[k]));
    for device in both() {
        let (xs, mut ys) = (device.upload(&x)?, device.upload(&y)?);
        for a in [2.0, 3.0] {
            assert_eq!(map!(|x, y| a * x + y, &xs, &ys)?.to_vec()?, each(&|x, y| a * x + y));
        }
        assert_eq!(scaled(&xs, &[0.0, 0.5]).to_vec()?, each(&|x, _| x * 0.5));

        // It is not `Copy`. The inner `x` and `k` hide the outer ones, and `limit` is used only by an inner closure.
        let line = Line { slope: 0.5, through: [1.0, 2.0] };
        let (k, limit) = (100, 3);
        let classes = map!(
            move |x: f32, (scale, shift)| -> u8 {
                let x = affine(x.abs(), (line.slope * scale, shift), line.through[0]);
                let passes = |x| is_above(x, limit);
                for k in 0..3 {
                    if passes(x + f32::from(k)) {
                        return k;
                    }
                }
                k
            },
            &xs,
            (2.0_f32, 0.25_f32),
        )?;
        assert_eq!((classes.to_vec()?, line.slope), (vec![100, 2, 0], 0.5));

        let step = 0.125;
        map!(|mut y, x| { y -= step * x; y }, _, &xs => &mut ys)?;
        assert_eq!(ys.to_vec()?, each(&|x, y| y - step * x));
        map!(|| step => &mut ys)?;
        assert_eq!(ys.to_vec()?, [step; 3]);
    }

    let device = interpreter();
    let (name, xs) = (7, device.upload(&x)?);
    let checked = map!(
        |x| {
            assert!(x > 0.0, "{name} has {x}");
            x
        },
        &xs
    )?;
    let error = checked.to_vec().unwrap_err().to_string();
    assert!(error.contains("invocation 1: 7 has -2.5"), "{error}");
    Ok(())
}
