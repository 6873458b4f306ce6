//! The `native` library is within its limits on the driver, where it gives the bits of the host and the interpreter.

use std::sync::LazyLock;

use vulp::prelude::*;
use vulp::{Float64, Math, math};
use vulp_accuracy::{FloatType, Function, Inputs, Subject};
use xxhash_rust::xxh3::xxh3_64;

use crate::accuracy::check_limits;
use crate::common::{assert_same, both, options};
use crate::samples;

/// The interpreter is slow, so the hash covers about this many of a function's cases.
const HASHED: usize = 1500;

/// Shared, so that each function is compiled once. It goes through f64, so that no clock decides what is tested.
static DRIVER: LazyLock<Device> = LazyLock::new(|| options().math(Math::Native).__slow_float64(false).open().unwrap());

fn results(subject: Subject<'_>, function: Function, ty: FloatType, cases: &[[f64; 2]]) -> Vec<u64> {
    let results = subject.apply(function, ty, cases).unwrap();
    results.into_iter().map(|x| if x.is_nan() { f64::NAN } else { x }.to_bits()).collect()
}

pub(crate) fn cases(function: Function, ty: FloatType) -> Vec<[f64; 2]> {
    Inputs::Samples(samples::count()).blocks(function, ty).unwrap().flatten().collect()
}

pub(crate) fn check_against_host(device: &Device, function: Function, ty: FloatType, cases: &[[f64; 2]]) {
    let [got, right] = [Subject::Device(device), Subject::Host].map(|subject| results(subject, function, ty, cases));
    let wrong = (0..cases.len()).find(|&k| got[k] != right[k]);
    let describe = |k: usize| (cases[k], f64::from_bits(got[k]), f64::from_bits(right[k]));
    assert_eq!(wrong.map(describe), None, "{function:?} in {ty}, on {device:?} and on the host");
}

/// Every driver's run compares its hash with the host's, so all of them have the one hash.
fn check(ty: FloatType) {
    let interpreter = options().device("interp").math(Math::Native).open().unwrap();
    for function in Function::all() {
        let cases = cases(function, ty);
        check_against_host(&DRIVER, function, ty, &cases);

        let fixed: Vec<_> = cases.iter().copied().step_by(cases.len().div_ceil(HASHED)).collect();
        let hash = |subject| xxh3_64(bytemuck::cast_slice(&results(subject, function, ty, &fixed)));
        let [driver, interpreted, host] =
            [Subject::Device(&DRIVER), Subject::Device(&interpreter), Subject::Host].map(hash);
        println!("{} {ty} {host:016x}", function.name());
        assert_eq!([driver, interpreted], [host; 2], "{function:?} in {ty}");
    }
    check_limits(&DRIVER, Function::all(), ty, Inputs::Samples(samples::count() / 20));
}

#[test]
fn f64_functions_have_one_hash_everywhere() {
    check(FloatType::F64);
}

#[test]
fn f32_functions_have_one_hash_everywhere() {
    check(FloatType::F32);
}

/// A driver with an FMA takes the paths in pairs, as a GPU does, and one without goes through f64.
///
/// Where f64 is emulated each function takes seconds to compile, so a few stand for the rest unless a sweep is asked for.
#[test]
fn short_floats_are_correctly_rounded() {
    let tries_all = DRIVER.info().float64 || std::env::var_os("VULP_TEST_SAMPLES").is_some();
    let chosen = || Function::all().filter(|function| tries_all || ["exp", "nextafter"].contains(&function.name()));
    let has_fma = !DRIVER.workarounds().unwrap().contains(&"soft-fma");
    let device = options().math(Math::Native).__slow_float64(has_fma).open().unwrap();
    for ty in [FloatType::F16, FloatType::Bf16] {
        check_limits(&device, chosen().filter(|function| function.arity() == 1), ty, Inputs::Exhaustive);
        check_limits(&device, chosen().filter(|function| function.arity() == 2), ty, Inputs::Samples(2000));
    }
}

/// Emulating f64 selects the path in pairs, which `DRIVER` does not take otherwise.
#[test]
fn the_path_in_pairs_gives_the_same_bits() {
    let emulating = options().math(Math::Native).float64(Float64::Emulated).open().unwrap();
    let device = if DRIVER.float64() == Float64::Emulated { &DRIVER } else { &emulating };
    for function in ["sin", "cos", "exp", "log", "tanh", "erf"].into_iter().flat_map(Function::named) {
        check_against_host(device, function, FloatType::F32, &cases(function, FloatType::F32));
    }
    let interpreter = options().device("interp").math(Math::Native).float64(Float64::Emulated).open().unwrap();
    check_limits(&interpreter, Function::named("tanh"), FloatType::Bf16, Inputs::Exhaustive);
    check_limits(&interpreter, Function::named("log"), FloatType::F16, Inputs::Exhaustive);
}

#[test]
fn a_hard_case_is_rounded_as_mpfr_rounds_it() {
    for bits in vulp_mathlib::native::hard_cases::LOG {
        let x = f64::from(f32::from_bits(bits));
        let got = Subject::Device(&DRIVER).apply(Function::named("log")[0], FloatType::F32, &[[x; 2]]).unwrap();
        assert_eq!(got, [f64::from(rug::Float::with_val(100, x).ln().to_f32())]);
    }
}

#[test]
fn constants_fold_to_the_same_bits() {
    #[kernel]
    fn folded(out: &mut [f64]) {
        (out[0], out[1], out[2]) = (1e22_f64.sin(), 0.3_f64.powf(7.7), (-740.0_f64).exp());
    }

    let mut out = DRIVER.zeros(3).unwrap();
    DRIVER.launch(1, folded(&mut out)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [math::sin(1e22), math::pow(0.3, 7.7), math::exp(-740.0)]);
}

#[test]
fn functions_called_by_name_are_native_whichever_library_is_chosen() {
    #[device]
    fn mixture<T: Float>(x: T) -> T {
        let (sin, cos) = math::sincos(x);
        let (fraction, exponent) = math::frexp(x);
        math::ldexp(sin * cos + fraction, exponent % 5)
    }

    #[kernel]
    fn map<T: Float>(x: &mut [T]) {
        x[global_id()] = mixture(x[global_id()]);
    }

    fn check<T: Float>(device: &Device) {
        let arguments: Vec<T> = (1..300).map(|k| T::from_f64(f64::from(k).powi(5) / 1000.0)).collect();
        let mut buffer = device.upload(&arguments).unwrap();
        device.launch(arguments.len(), map(&mut buffer)).unwrap();
        let right: Vec<T> = arguments.iter().map(|&x| mixture(x)).collect();
        assert_same(&buffer.to_vec().unwrap(), &right, |k| format!("{} on {device:?}", arguments[k]));
    }

    both().iter().for_each(check::<f64>);
    // Rules take a kernel through MLIR's generic form, where the choice must survive.
    let rules = vulp::pdl::Rules::open("mlir/rules/uplift-to-fma.mlir").unwrap();
    check::<f32>(&options().math(Math::Device).rules(rules).open().unwrap());
}
