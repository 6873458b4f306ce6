//! The inexact functions against MPFR. With `--nocapture` it prints the errors that the manual lists.

use std::ops::Range;

use rug::Float as Big;
use rug::ops::Pow;
use vulp::{Device, Float, Math, Operation, ProbeStatus};
use vulp_compiler::ir::OpKind;

use crate::common::{apply, assert_same, gpu, interpreter, options};
use crate::samples;

pub(crate) type Reference = fn(Big, &Big) -> Big;

/// Each function's limit in ulp, which is OpenCL's where that has one, and its value.
pub(crate) const FUNCTIONS: [(&str, f64, Reference); 28] = [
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
pub(crate) const LGAMMA_CROSSINGS: Range<f64> = -11.0..-2.0;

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
fn worst_error<T: Float>(device: &Device, name: &str, rows: &[Vec<T>]) -> (f64, String) {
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
    let mut rows = samples::rows(name, name.parse::<Operation>().unwrap().arity());
    let hard: Vec<T> = match name {
        // The f64 that is nearest to a multiple of π/2.
        "sin" | "cos" | "tan" => vec![T::from_f64(6_381_956_970_095_103.0 * 2f64.powi(797))],
        "lgamma" => (3..=26).flat_map(near_lgamma_crossings).collect(),
        _ => Vec::new(),
    };
    rows.extend(hard.into_iter().map(|x| vec![x]));
    rows
}

/// The floats around the two points near −n at which |Γ| is 1.
fn near_lgamma_crossings<T: Float>(n: u32) -> impl Iterator<Item = T> {
    let distance = (1..=n).map(f64::from).product::<f64>().recip();
    let spacing = T::EPSILON.to_f64() * 2f64.powi(n.ilog2() as i32);
    let around = move |point: f64| (-20..=20).map(move |step| T::from_f64(point + f64::from(step) * spacing));
    [distance, -distance].into_iter().flat_map(move |offset| around(offset - f64::from(n)))
}

fn check_limits<T: Float>(device: &Device) {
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

#[test]
fn libclc_is_within_its_limits_without_a_fused_multiply_add() {
    check_limits::<f64>(&options().soft_fma(true).soft_rounding(true).open().unwrap());
}

#[test]
fn the_driver_gives_the_interpreters_bits() {
    let device = options().soft_fma(true).open().unwrap();
    let interpreter = options().device("interp").soft_fma(true).open().unwrap();
    let mut rng = fastrand::Rng::with_seed(7);
    let columns = [(); 2].map(|()| (0..500).map(|_| (rng.f64() - 0.3) * 3.0).collect::<Vec<f64>>());
    for (name, ..) in FUNCTIONS {
        let columns = &columns[..name.parse::<Operation>().unwrap().arity()];
        let [got, right] = [&device, &interpreter].map(|device| apply::<f64, f64>(device, name, columns));
        assert_same(&got, &right, |k| format!("{name} of {}", columns[0][k]));
    }
}

#[test]
fn a_folded_function_equals_a_computed_one() {
    #[vulp::kernel]
    fn both_ways(x: f64, out: &mut [f64]) {
        (out[0], out[1]) = (1e22_f64.sin() + 0.3_f64.powf(7.7), x.sin() + (x * 3e-23).powf(7.7));
    }

    assert_eq!(1e22 * 3e-23, 0.3);
    for device in [gpu(), &interpreter()] {
        let mut out = device.zeros(2).unwrap();
        device.launch(1, both_ways(1e22, &mut out)).unwrap();
        let out = out.to_vec().unwrap();
        assert_eq!(out[0].to_bits(), out[1].to_bits());
    }
}

/// On a driver that fuses, this shows instead that nothing is wrong to begin with.
#[test]
fn without_the_fma_workaround_a_faulty_driver_gives_wrong_results() {
    let (repaired, bare) = (gpu(), options().soft_fma(false).open().unwrap());
    let verdict = repaired.probes().unwrap().probes.iter().find(|verdict| verdict.name == "fma.f64").unwrap();
    let faulty = verdict.status == ProbeStatus::Wrong;

    let operands = [vec![1.0 + f64::EPSILON; 64], vec![1.0 - f64::EPSILON; 64], vec![-1.0; 64]];
    let right = -f64::EPSILON * f64::EPSILON;
    assert_eq!(apply::<f64, f64>(repaired, "fma", &operands)[0], right);
    assert_eq!(apply::<f64, f64>(&bare, "fma", &operands)[0], if faulty { 0.0 } else { right });

    let rows = vec![vec![1e22]; 64];
    assert!(worst_error(repaired, "sin", &rows).0 <= 4.0);
    let (error, place) = worst_error(&bare, "sin", &rows);
    assert_eq!(error > 1e6, faulty, "{place}");
}

#[test]
fn device_math_uses_built_ins_for_f32_only() {
    let device = options().math(Math::Device).open().unwrap();
    let arguments: Vec<f32> = (0..1000).map(|k| k as f32 / 100.0 - 5.0).collect();
    let [built_in, libclc] =
        [&device, gpu()].map(|device| apply::<f32, f32>(device, "exp", std::slice::from_ref(&arguments)));
    assert_ne!(built_in, libclc);
    for (x, got) in arguments.into_iter().zip(built_in) {
        // Vulkan's limit, as a relative error.
        let (right, limit) = (f64::from(x).exp(), f64::from((3.0 + 2.0 * x.abs()) * f32::EPSILON));
        assert!((f64::from(got) - right).abs() <= limit * right, "exp({x}) gave {got}");
    }
    assert!(worst_error::<f64>(&device, "exp", &rows_for("exp")).0 <= 3.0);
    assert!(worst_error::<f32>(&device, "erf", &rows_for("erf")).0 <= 16.0);
}

#[test]
#[ignore = "needs VULP_TEST_CLSPV, the path of libclc's `clspv--.bc`"]
fn libclcs_build_for_vulkan_serves_as_well() {
    let device = options().libclc(std::env::var_os("VULP_TEST_CLSPV").unwrap()).open().unwrap();
    check_limits::<f32>(&device);
    check_limits::<f64>(&device);
}
