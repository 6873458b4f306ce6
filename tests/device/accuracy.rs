//! The default math library, which is libclc, against MPFR.

use vulp::{Device, Math, ProbeStatus};
use vulp_accuracy::{FloatType, Function, Inputs, Subject, measure};
use vulp_ir::OpKind;

use crate::common::{apply, assert_same, gpu, interpreter, options};
use crate::samples;

pub(crate) fn limit(function: Function) -> f64 {
    function.limit(Math::Libclc, FloatType::F64).unwrap()
}

/// Those that do not always come from the `native` library.
pub(crate) fn standard() -> impl Iterator<Item = Function> {
    Function::all().filter(|&function| limit(function) > 1.0)
}

pub(crate) fn check_limits(
    device: &Device,
    functions: impl IntoIterator<Item = Function>,
    ty: FloatType,
    inputs: Inputs,
) {
    let measure = |function| measure(Subject::Device(device), function, ty, inputs, |_| ()).unwrap();
    let failures = functions.into_iter().map(measure).filter(|found| found.limit.is_none() || !found.is_within_limit());
    let describe = |found: vulp_accuracy::Measurement| {
        format!("{:?} in {ty}: {} ulp at {:?}; {:?}", found.function, found.largest, found.worst, found.wrong_specials)
    };
    let failures: Vec<_> = failures.map(describe).collect();
    assert!(failures.is_empty(), "on {}:\n{}", device.info().driver, failures.join("\n"));
}

fn sampled() -> Inputs {
    Inputs::Samples(samples::count() / 4)
}

#[test]
fn f32_functions_are_within_their_limits() {
    check_limits(gpu(), standard(), FloatType::F32, sampled());
}

#[test]
fn every_inexact_op_has_a_limit() {
    let inexact = OpKind::ALL.iter().filter(|op| op.is_inexact());
    let names: Vec<_> = inexact.map(|op| op.c_name().unwrap_or(op.name().trim_start_matches("vulp."))).collect();
    assert_eq!(names, Function::all().map(Function::name).collect::<Vec<_>>());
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
    let repaired = gpu();
    let bare = options().soft_fma(false).open().unwrap();
    let verdict = repaired.probes().unwrap().probes.iter().find(|verdict| verdict.name == "fma.f64").unwrap();
    let faulty = verdict.status == ProbeStatus::Wrong;

    let operands = [vec![1.0 + f64::EPSILON; 64], vec![1.0 - f64::EPSILON; 64], vec![-1.0; 64]];
    let right = -f64::EPSILON * f64::EPSILON;
    assert_eq!(apply::<f64, f64>(repaired, "fma", &operands)[0], right);
    assert_eq!(apply::<f64, f64>(&bare, "fma", &operands)[0], if faulty { 0.0 } else { right });

    let right = rug::Float::with_val(100, 1e22).sin().to_f64();
    let [with, without] = [repaired, &bare].map(|device| apply::<f64, f64>(device, "sin", &[vec![1e22; 64]])[0]);
    assert!((with - right).abs() <= 2.0 * f64::EPSILON);
    assert_eq!((without - right).abs() > 1e-10, faulty, "{without}");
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
        let right = f64::from(x).exp();
        let limit = f64::from((3.0 + 2.0 * x.abs()) * f32::EPSILON);
        assert!((f64::from(got) - right).abs() <= limit * right, "exp({x}) gave {got}");
    }
    check_limits(&device, Function::named("exp"), FloatType::F64, sampled());
    let erf = measure(Subject::Device(&device), Function::named("erf")[0], FloatType::F32, sampled(), |_| ()).unwrap();
    assert!(erf.largest <= 16.0 && erf.wrong_special_count == 0, "{erf:?}");
}

/// With f64 emulated, the functions come from `native`, which has tests of its own.
mod needs_f64 {
    use super::*;

    #[test]
    fn f64_functions_are_within_their_limits() {
        check_limits(gpu(), standard(), FloatType::F64, sampled());
    }

    #[test]
    fn libclc_is_within_its_limits_without_a_fused_multiply_add() {
        check_limits(
            &options().soft_fma(true).soft_rounding(true).open().unwrap(),
            standard(),
            FloatType::F64,
            sampled(),
        );
    }

    #[test]
    fn the_driver_gives_the_interpreters_bits_from_libclc() {
        let device = options().soft_fma(true).open().unwrap();
        let interpreter = options().device("interp").soft_fma(true).open().unwrap();
        let mut rng = fastrand::Rng::with_seed(7);
        let columns = [(); 2].map(|()| (0..500).map(|_| (rng.f64() - 0.3) * 3.0).collect::<Vec<f64>>());
        // `rsqrt` starts from the device's own estimate.
        for function in standard().filter(|function| function.name() != "rsqrt") {
            let name = function.name();
            let columns = &columns[..function.arity()];
            let [got, right] = [&device, &interpreter].map(|device| apply::<f64, f64>(device, name, columns));
            assert_same(&got, &right, |k| format!("{name} of {}", columns[0][k]));
        }
    }
}

mod needs_clspv {
    use super::*;

    #[test]
    #[ignore = "needs VULP_TEST_CLSPV, the path of libclc's `clspv--.bc`"]
    fn libclcs_build_for_vulkan_serves_as_well() {
        let device = options().libclc(std::env::var_os("VULP_TEST_CLSPV").unwrap()).open().unwrap();
        check_limits(&device, standard(), FloatType::F32, sampled());
        check_limits(&device, standard(), FloatType::F64, sampled());
    }
}
