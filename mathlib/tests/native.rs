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
