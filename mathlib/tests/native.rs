//! What the `native` library's bodies may use, and the parts of it that the accuracy sweep seldom reaches.

use vulp_compiler::{Routine, Target};
use vulp_ir::{OpKind, Type};
use vulp_mathlib::native::*;

#[test]
fn bodies_use_nothing_that_vulkan_leaves_loose() {
    use OpKind::*;
    let unfused = Target::FAULTLESS.with(|own| {
        own.quirks.soft_fma_f32 = true;
        own.quirks.soft_fma_f64 = true;
        own.tuning.slow_float64 = true;
    });
    for &op in OpKind::ALL.iter().filter(|op| op.is_inexact()) {
        for body in [Type::F16, Type::F32, Type::F64].map(|ty| function(op, ty, &unfused).unwrap().unwrap()) {
            for inner in body.walk(&body.body) {
                // A remainder only estimates its digits with a division.
                let divides = inner.kind == DivF && op != Remainder;
                let loose = divides || inner.kind.is_inexact() || matches!(inner.kind, Sqrt | Fma);
                assert!(!loose, "`{}` has `{}` at {}", body.name, inner.kind.name(), inner.span);
            }
        }
    }
}

#[test]
fn exact_functions_of_an_f32_have_no_f64() {
    use OpKind::*;
    let native = [Fraction, Exponent, Ldexp, NextAfter, Remainder].map(Routine::Native);
    for routine in native.into_iter().chain([RemF, FPowI].map(Routine::Op)) {
        let body = vulp_mathlib::routine(routine, Type::F32, &Target::FAULTLESS).unwrap().unwrap();
        let has_f64 = body.all_ops().any(|op| op.results.iter().any(|&result| body.ty(result) == Type::F64));
        assert!(!has_f64, "`{}` has an f64", body.name);
    }
}

type Single = fn(f32) -> f32;

#[test]
fn hard_cases_are_correctly_rounded() {
    use core_math as cm;
    use hard_cases::*;
    let functions: [(&[u32], Single, Single); 16] = [
        (&SIN, sin_f32, cm::sinf),
        (&COS, cos_f32, cm::cosf),
        (&ACOS, acos_f32, cm::acosf),
        (&ATAN, atan_f32, cm::atanf),
        (&SINH, sinh_f32, cm::sinhf),
        (&COSH, cosh_f32, cm::coshf),
        (&ASINH, asinh_f32, cm::asinhf),
        (&ACOSH, acosh_f32, cm::acoshf),
        (&EXP2, exp2_f32, cm::exp2f),
        (&EXPM1, expm1_f32, cm::expm1f),
        (&LOG, log_f32, cm::logf),
        (&LOG10, log10_f32, cm::log10f),
        (&LOG1P, log1p_f32, cm::log1pf),
        (&ERFC, erfc_f32, cm::erfcf),
        (&LGAMMA, lgamma_f32, cm::lgammaf),
        (&TGAMMA, tgamma_f32, cm::tgammaf),
    ];
    for (cases, ours, right) in functions {
        for x in cases.iter().flat_map(|&bits| [f32::from_bits(bits), -f32::from_bits(bits)]) {
            assert_eq!(format!("{:?}", ours(x)), format!("{:?}", right(x)), "at {x:e}");
        }
    }
}

type Double = fn(f64) -> f64;

/// An f64 function chooses its method by a high word, so the floats on each side of these must all be served.
#[test]
fn f64_functions_are_within_an_ulp_where_they_change_method() {
    use core_math as cm;
    let eighths = [-1, 1, 3, 5].map(|n| 2f64.powf(f64::from(n) / 8.0));
    let functions: [(Double, Double, &[f64]); 14] = [
        (exp_f64, cm::exp, &[0.0866, 708.0, 708.4, 709.78, 745.13, 1100.0]),
        (exp2_f64, cm::exp2, &[0.125, 708.0, 1022.0, 1024.0, 1075.0, 1100.0]),
        (expm1_f64, cm::expm1, &[2f64.powi(-54), 2f64.powi(-27), 0.0866, 35.26, 40.0, 1100.0]),
        (sinh_f64, cm::sinh, &[2f64.powi(-27), 0.0866, 35.26, 710.47, 1100.0]),
        (tanh_f64, cm::tanh, &[2f64.powi(-27), 0.0433, 17.63, 18.4, 19.06, 20.0]),
        (log_f64, cm::log, &[f64::MIN_POSITIVE, 0.5f64.sqrt(), 1.0, 2f64.sqrt(), f64::MAX]),
        (|x| vulp_mathlib::math::pow(x, 1500.5), |x| cm::pow(x, 1500.5), &eighths),
        (acos_f64, cm::acos, &[0.5, 1.0]),
        (atan_f64, cm::atan, &[0.1375, 0.37, 0.7208, 1.0, 1.0 / 0.7208, 1.0 / 0.37, 1.0 / 0.1375]),
        (|y| vulp_mathlib::math::atan2(y, -3.0), |y| cm::atan2(y, -3.0), &[2f64.powi(-100), 3.0, 2f64.powi(100)]),
        (|x| vulp_mathlib::math::hypot(x, 0.7 * x), |x| cm::hypot(x, 0.7 * x), &[1e-90, 1e90]),
        (rsqrt_f64, cm::rsqrt, &[f64::MIN_POSITIVE, 1e-250, 1.0, 2.0, 4.0, 1e250, f64::MAX]),
        (erf_f64, cm::erf, &[f64::MIN_POSITIVE / 1.128, f64::MIN_POSITIVE, 1e-250, 0.59375, 1.1875, 1.8125, 5.9375]),
        (erfc_f64, cm::erfc, &[1e-17, 0.34375, 1.0, 2.375, 6.0, 26.55, 28.0]),
    ];
    for (row, (ours, right, seams)) in functions.into_iter().enumerate() {
        for seam in seams.iter().flat_map(|&seam| [seam, -seam]) {
            let words = (-2..=2).map(|step| (seam.to_bits() >> 32).wrapping_add_signed(step) << 32);
            for x in words.flat_map(|word| [word - 1, word, word + 0x9e37_79b9]).map(f64::from_bits) {
                let got = ours(x);
                let right = right(x);
                let is_near = got.to_bits().abs_diff(right.to_bits()) <= 1 && !got.is_nan();
                assert!(is_near || (got.is_nan() && right.is_nan()), "row {row} at {x:e}: {got:e}, not {right:e}");
            }
        }
    }
}
