//! The software FMAs against the standard library's, bit for bit.

mod common;

use common::{Float, fma_cases};
use vulp_mathlib::fma::{fma, fma_f32_in_f64};

const SAMPLES: usize = 400_000;

fn check<F: Float>(fma: fn(F, F, F) -> F) {
    fma_cases::for_each(SAMPLES, |a: F, b: F, c: F| {
        let got = fma(a, b, c);
        let expected = a.fused(b, c);
        assert!(got.same(expected), "fma({a:e}, {b:e}, {c:e}) gave {got:e}, not {expected:e}");
    });
}

#[test]
fn f64_is_correctly_rounded() {
    check(fma::<f64>);
}

#[test]
fn f32_is_correctly_rounded() {
    check(fma::<f32>);
}

#[test]
fn f32_in_f64_is_correctly_rounded() {
    check(fma_f32_in_f64);
}
