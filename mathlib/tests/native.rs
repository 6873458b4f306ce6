//! What the `native` library's bodies may use, and the parts of it that the accuracy sweep seldom reaches.

use vulp_compiler::Target;
use vulp_compiler::ir::{OpKind, Type};
use vulp_mathlib::native::pairs::*;
use vulp_mathlib::native::*;

#[test]
fn bodies_use_nothing_that_vulkan_leaves_loose() {
    use OpKind::*;
    let unfused = Target { soft_fma_f32: true, soft_fma_f64: true, slow_float64: true, ..Target::FAULTLESS };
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

/// `VULP_TEST_STRIDE=1` tries every f32, which takes minutes in a release build.
#[test]
fn a_sure_result_from_pairs_is_correctly_rounded() {
    type InPairs = fn(f32) -> (f32, bool);
    let functions: [(&str, InPairs, Single); 6] = [
        ("sin", sin_in_pairs, core_math::sinf),
        ("cos", cos_in_pairs, core_math::cosf),
        ("exp", exp_in_pairs, core_math::expf),
        ("log", log_in_pairs, core_math::logf),
        ("tanh", tanh_in_pairs, core_math::tanhf),
        ("erf", erf_in_pairs, core_math::erff),
    ];
    let stride = std::env::var("VULP_TEST_STRIDE").map_or(2003, |stride| stride.parse().unwrap());
    for (name, ours, right) in functions {
        let (mut usual, mut unsure) = (0_u64, 0_u64);
        for x in (0..=u32::MAX).step_by(stride).map(f32::from_bits) {
            let (got, is_sure) = ours(x);
            let is_right = || got.to_bits() == right(x).to_bits() || (got.is_nan() && right(x).is_nan());
            assert!(!is_sure || is_right(), "{name}({x:e}) gave {got:e}, not {:e}", right(x));
            if (0.01..80.0).contains(&x) {
                (usual, unsure) = (usual + 1, unsure + u64::from(!is_sure));
            }
        }
        println!("{name}: {unsure} of the {usual} arguments from 0.01 to 80 are left to f64");
        assert!(unsure * 2000 < usual, "{name} is unsure of {unsure} in {usual}");
    }
}
