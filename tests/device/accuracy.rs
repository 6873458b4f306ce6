//! The inexact functions against MPFR. With `--nocapture` it prints the errors that the manual lists.

use std::ops::Range;

use rug::Float as Big;
use rug::ops::Pow;
use vulp::{Device, Float, Operation};
use vulp_compiler::ir::OpKind;

use crate::common::{apply, assert_same, gpu, interpreter};
use crate::samples;

type Reference = fn(Big, &Big) -> Big;

/// Each function's limit in ulp, which is OpenCL's where that has one, and its value.
const FUNCTIONS: [(&str, f64, Reference); 28] = [
    ("sin", 4.0, |x, _| x.sin()),
    ("cos", 4.0, |x, _| x.cos()),
    ("tan", 5.0, |x, _| x.tan()),
    ("asin", 4.0, |x, _| x.asin()),
    ("acos", 4.0, |x, _| x.acos()),
    ("atan", 5.0, |x, _| x.atan()),
    ("atan2", 6.0, |y, x| y.atan2(x)),
    ("sinh", 4.0, |x, _| x.sinh()),
    ("cosh", 4.0, |x, _| x.cosh()),
    ("tanh", 5.0, |x, _| x.tanh()),
    ("asinh", 4.0, |x, _| x.asinh()),
    ("acosh", 4.0, |x, _| x.acosh()),
    ("atanh", 5.0, |x, _| x.atanh()),
    ("exp", 3.0, |x, _| x.exp()),
    ("exp2", 3.0, |x, _| x.exp2()),
    ("expm1", 3.0, |x, _| x.exp_m1()),
    ("log", 3.0, |x, _| x.ln()),
    ("log2", 3.0, |x, _| x.log2()),
    ("log10", 3.0, |x, _| x.log10()),
    ("log1p", 2.0, |x, _| x.ln_1p()),
    ("pow", 16.0, |x, y| x.pow(y)),
    ("hypot", 4.0, |x, y| x.hypot(y)),
    ("cbrt", 2.0, |x, _| x.cbrt()),
    // MPFR's own gives +∞ for −0, where IEEE 754 has −∞.
    ("rsqrt", 2.0, |x, _| x.sqrt().recip()),
    ("erf", 16.0, |x, _| x.erf()),
    ("erfc", 16.0, |x, _| x.erfc()),
    ("lgamma", 16.0, |x, _| x.ln_abs_gamma().0),
    ("tgamma", 7.0, |x, _| x.gamma()),
];

/// `lgamma` crosses zero here, so its error is measured in ulp of 1 at the least.
const LGAMMA_CROSSINGS: Range<f64> = -11.0..-2.0;

/// The error of `got` in ulp. It is infinite for a wrong special value.
fn error<T: Float>(name: &str, arguments: &[T], got: T, right: &Big) -> f64 {
    let (rounded, got_wide) = (T::from_f64(right.to_f64()), got.to_f64());
    let judge = |holds: bool| if holds { 0.0 } else { f64::INFINITY };
    if right.is_nan() || got.is_nan() {
        return judge(right.is_nan() && got.is_nan());
    }
    let same_sign = got.is_sign_negative() == right.is_sign_negative();
    if rounded.is_infinite() || right.is_zero() {
        return judge(got == rounded && same_sign);
    }
    if !rounded.is_normal() {
        // A driver may flush it.
        return judge(got.abs() <= T::MIN_POSITIVE && same_sign);
    }
    let crossing = name == "lgamma" && LGAMMA_CROSSINGS.contains(&arguments[0].to_f64());
    let exponent = right.get_exp().unwrap().max(if crossing { 1 } else { i32::MIN });
    (Big::with_val(right.prec(), right - got_wide).abs() << (samples::precision::<T>() as i32 - exponent)).to_f64()
}

/// The largest error, and a description of where it is.
pub(crate) fn worst_error<T: Float>(device: &Device, name: &str, rows: &[Vec<T>]) -> (f64, String) {
    let reference = FUNCTIONS.iter().find(|function| function.0 == name).unwrap().2;
    let results: Vec<T> = apply(device, name, &samples::columns(rows));
    let measure = |(row, got): (&Vec<T>, T)| {
        let big = |x: T| Big::with_val(samples::precision::<T>() + 32, x.to_f64());
        let right = reference(big(row[0]), &big(row[row.len() - 1]));
        (error(name, row, got, &right), row.clone(), got, right)
    };
    let (error, row, got, right) = rows.iter().zip(results).map(measure).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    (error, format!("{name}{row:?} gave {got:?} for {:?}", T::from_f64(right.to_f64())))
}

fn rows_for<T: Float>(name: &str) -> Vec<Vec<T>> {
    samples::rows(name, name.parse::<Operation>().unwrap().arity())
}

pub(crate) fn check_limits<T: Float>(device: &Device) {
    let mut failures = Vec::new();
    for (name, limit, _) in FUNCTIONS {
        let (error, place) = worst_error::<T>(device, name, &rows_for(name));
        println!("{} {name} {error:.2} ulp: {place}", std::any::type_name::<T>());
        failures.extend((error > limit).then(|| format!("{place}: {error:.2} ulp, over the limit of {limit}")));
    }
    assert!(failures.is_empty(), "on {}:\n{}", device.info().driver, failures.join("\n"));
}

#[test]
fn f32_functions_are_within_their_limits() {
    check_limits::<f32>(gpu());
}

#[test]
fn f64_functions_are_within_their_limits() {
    check_limits::<f64>(gpu());
}

#[test]
fn every_inexact_op_has_a_limit() {
    let inexact: Vec<_> = OpKind::ALL.iter().filter(|op| op.is_inexact()).map(|op| op.c_name().unwrap()).collect();
    assert_eq!(inexact, FUNCTIONS.map(|function| function.0));
}
