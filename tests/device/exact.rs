//! The float operations that have one right answer, against the standard library.

use std::fmt::Debug;

use vulp::{Device, Element, Float};

use crate::common::{apply, assert_same, gpu, interpreter, options};
use crate::{samples, subnormals};

/// Cases for which `right` has no result are left out.
fn check<T: Float, R: Element + Debug>(device: &Device, name: &str, arity: usize, right: fn(&[T]) -> Option<R>) {
    let tiny = subnormals::pairs::<T>(samples::count() / 2).into_iter().map(|[a, b]| [a, b, b.abs()][..arity].to_vec());
    let rows = samples::rows::<T>(arity).into_iter().chain(tiny);
    let (rows, right): (Vec<_>, Vec<_>) = rows.filter_map(|row| right(&row).map(|right| (row, right))).unzip();
    let got = apply::<T, R>(device, name, &samples::columns(&rows));
    assert_same(&got, &right, |k| format!("{name}{:?} on {device:?}", rows[k]));
}

/// The standard library leaves the order of −0 and +0 open. Here −0 is the smaller.
fn ordered<T: Float>(a: T, b: T) -> Option<[T; 2]> {
    Some(if a == b && b.is_sign_negative() {
        [b, a]
    } else if a == b {
        [a, b]
    } else {
        [a.min(b), a.max(b)]
    })
}

fn propagating<T: Float>(a: T, b: T) -> Option<[T; 2]> {
    if a.is_nan() || b.is_nan() { Some([T::NAN; 2]) } else { ordered(a, b) }
}

fn check_all<T: Float>(device: &Device) {
    check::<T, T>(device, "sqrt", 1, |x| Some(x[0].sqrt()));
    check::<T, T>(device, "floor", 1, |x| Some(x[0].floor()));
    check::<T, T>(device, "ceil", 1, |x| Some(x[0].ceil()));
    check::<T, T>(device, "trunc", 1, |x| Some(x[0].trunc()));
    check::<T, T>(device, "round", 1, |x| Some(x[0].round()));
    check::<T, T>(device, "roundeven", 1, |x| Some(x[0].round_ties_even()));
    check::<T, T>(device, "fabs", 1, |x| Some(x[0].abs()));
    check::<T, T>(device, "arith.negf", 1, |x| Some(-x[0]));
    check::<T, T>(device, "copysign", 2, |x| Some(x[0].copysign(x[1])));
    check::<T, T>(device, "fmin", 2, |x| Some(ordered(x[0], x[1])?[0]));
    check::<T, T>(device, "fmax", 2, |x| Some(ordered(x[0], x[1])?[1]));
    check::<T, T>(device, "fminimum", 2, |x| Some(propagating(x[0], x[1])?[0]));
    check::<T, T>(device, "fmaximum", 2, |x| Some(propagating(x[0], x[1])?[1]));
    check::<T, T>(device, "math.clampf", 3, |x| Some(propagating(propagating(x[0], x[2])?[0], x[1])?[1]));
    check::<T, bool>(device, "isnormal", 1, |x| Some(x[0].is_normal()));
    check::<T, T>(device, "fmod", 2, |x| Some(x[0] % x[1]));
    check::<T, T>(device, "arith.addf", 2, |x| Some(x[0] + x[1]));
    check::<T, T>(device, "arith.subf", 2, |x| Some(x[0] - x[1]));
    check::<T, T>(device, "arith.mulf", 2, |x| Some(x[0] * x[1]));
    check::<T, T>(device, "arith.divf", 2, |x| Some(x[0] / x[1]));
    check::<T, T>(device, "fma", 3, |x| Some(x[0].mul_add(x[1], x[2])));
    check::<T, bool>(device, "isnan", 1, |x| Some(x[0].is_nan()));
    check::<T, bool>(device, "isinf", 1, |x| Some(x[0].is_infinite()));
    check::<T, bool>(device, "isfinite", 1, |x| Some(x[0].is_finite()));
}

#[test]
fn on_the_driver() {
    check_all::<f32>(gpu());
    check_all::<f64>(gpu());
}

#[test]
fn with_every_workaround_forced_on() {
    let device = options().soft_fma(true).soft_rounding(true).open().unwrap();
    assert_eq!(device.workarounds().unwrap()[..2], ["soft-fma", "soft-rounding"]);
    check_all::<f32>(&device);
    check_all::<f64>(&device);
}

#[test]
fn every_nan_payload_is_a_nan() {
    let nans: Vec<f32> =
        (0..23).flat_map(|bit| [0x7f80_0000, 0xff80_0000].map(|top| f32::from_bits(top | 1 << bit))).collect();
    assert_eq!(apply::<f32, bool>(gpu(), "isnan", std::slice::from_ref(&nans)), vec![true; nans.len()]);
}

#[test]
fn software_fma_and_remainder_are_exact_on_subnormals_too() {
    let device = options().soft_fma(true).open().unwrap();
    let values = [5e-324, -1.5e-310, 3e-308, 1e-160, -3e-155, 0.75, 3.0, 1e300, 0.0];
    let triples = values.into_iter().flat_map(|a| values.into_iter().flat_map(move |b| values.map(|c| vec![a, b, c])));
    let rows: Vec<Vec<f64>> = triples.collect();
    let columns = samples::columns(&rows);
    let (fused, remainders): (Vec<_>, Vec<_>) = rows.iter().map(|x| (x[0].mul_add(x[1], x[2]), x[0] % x[1])).unzip();
    assert_same(&apply(&device, "fma", &columns), &fused, |k| format!("fma{:?}", rows[k]));
    assert_same(&apply(&device, "fmod", &columns[..2]), &remainders, |k| format!("fmod{:?}", rows[k]));
}

mod no_driver {
    use super::*;

    #[test]
    fn in_the_interpreter() {
        check_all::<f32>(&interpreter());
        check_all::<f64>(&interpreter());
    }
}
