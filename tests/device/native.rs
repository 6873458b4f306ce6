//! The `native` library is within its limits on the driver, where it gives the bits of the host and the interpreter.

#[path = "../../mathlib/tests/common/mod.rs"]
mod reference;

use vulp::{Device, Element, Math};

use self::reference::native_cases::{FUNCTIONS, Native, Row};
use crate::common::{apply, options};
use crate::samples;

/// The interpreter is slow, so it takes one case in this many.
const INTERPRETER_STRIDE: usize = 7;
/// MPFR is slow too, and the host's tests put all the cases to it.
const MPFR_CASES: usize = 5_000;

/// The results on `device`, which must be the host's.
fn run<T: Native + Element>(device: &Device, row: &Row, cases: &[[T; 2]]) -> Vec<T> {
    let columns: Vec<Vec<T>> = (0..row.arity).map(|place| cases.iter().map(|case| case[place]).collect()).collect();
    let results: Vec<T> = apply(device, row.name, &columns);
    for (&case, &got) in cases.iter().zip(&results) {
        let on_host = T::on_host(row, case);
        assert!(got.same(on_host), "{} gave {got:e} on {device:?}, and {on_host:e} on the host", row.describe(case));
    }
    results
}

fn check<T: Native + Element>() {
    let [driver, interpreter] =
        [options(), options().device("interp")].map(|options| options.math(Math::Native).open().unwrap());
    for row in FUNCTIONS {
        let cases = row.cases::<T>(samples::count());
        let results = run(&driver, row, &cases);
        let stride = cases.len().div_ceil(MPFR_CASES);
        let (some_cases, some_results): (Vec<_>, Vec<_>) = cases.iter().copied().zip(results).step_by(stride).unzip();
        row.check(&some_cases, &some_results);
        run(&interpreter, row, &some_cases.into_iter().step_by(INTERPRETER_STRIDE).collect::<Vec<_>>());
    }
}

#[test]
fn f64_functions_give_the_same_bits_everywhere() {
    check::<f64>();
}

#[test]
fn f32_functions_give_the_same_bits_everywhere() {
    check::<f32>();
}

#[test]
fn constants_fold_to_the_same_bits() {
    #[vulp::kernel]
    fn folded(out: &mut [f64]) {
        (out[0], out[1], out[2]) = (1e22_f64.sin(), 0.3_f64.powf(7.7), (-740.0_f64).exp());
    }

    use vulp_mathlib::native::{exp_f64, pow_f64, sin_f64};
    let device = options().math(Math::Native).open().unwrap();
    let mut out = device.zeros(3).unwrap();
    device.launch(1, folded(&mut out)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [sin_f64(1e22), pow_f64(0.3, 7.7), exp_f64(-740.0)]);
}
