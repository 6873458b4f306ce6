//! The software FMAs against the standard library's, bit for bit.

mod common;

use common::{Float, fma_cases};
use vulp_mathlib::fma::{fma, fma_f32_in_f64, fma_f32_in_f64_despite_flushing, fma_f32_seldom_in_f64, fma_rolled};

const SAMPLES: usize = 200_000;

fn check<F: Float>(forms: &[fn(F, F, F) -> F]) {
    fma_cases::for_each(SAMPLES, |a: F, b: F, c: F| {
        let expected = a.fused(b, c);
        for (form, got) in forms.iter().map(|fma| fma(a, b, c)).enumerate() {
            assert!(got.same(expected), "form {form} of fma({a:e}, {b:e}, {c:e}) gave {got:e}, not {expected:e}");
        }
    });
}

#[test]
fn f64_is_correctly_rounded() {
    check::<f64>(&[fma, fma_rolled]);
}

#[test]
fn f32_is_correctly_rounded() {
    check::<f32>(&[fma, fma_rolled]);
}

#[test]
fn f32_in_f64_is_correctly_rounded() {
    check(&[fma_f32_in_f64, fma_f32_in_f64_despite_flushing, fma_f32_seldom_in_f64]);
}
