//! The functions that round an f64 result, and `frexp`.

use vulp_mathlib::math;
use vulp_mathlib::native::*;

use crate::sweep::{check_every, check_every_guess, check_of_two};
use crate::{angles, exponentials, references};

macro_rules! correctly_rounded {
    ($($ours:ident $right:ident),*) => {$(
        #[test]
        fn $right() {
            check_every(stringify!($ours), $ours, core_math::$right);
        }
    )*};
}

correctly_rounded! {
    sin_f32 sinf, cos_f32 cosf, tan_f32 tanf, asin_f32 asinf, acos_f32 acosf, atan_f32 atanf, sinh_f32 sinhf,
    cosh_f32 coshf, tanh_f32 tanhf, asinh_f32 asinhf, acosh_f32 acoshf, atanh_f32 atanhf, exp_f32 expf, exp2_f32 exp2f,
    expm1_f32 expm1f, log_f32 logf, log2_f32 log2f, log10_f32 log10f, log1p_f32 log1pf, cbrt_f32 cbrtf,
    rsqrt_f32 rsqrtf, erf_f32 erff, erfc_f32 erfcf, lgamma_f32 lgammaf, tgamma_f32 tgammaf,
    exp10_f32 exp10f, sinpi_f32 sinpif, cospi_f32 cospif
}

#[test]
fn of_two_arguments() {
    check_of_two("pow_f32", pow_f32, core_math::powf, exponentials::hard_power);
    check_of_two("atan2_f32", atan2_f32, core_math::atan2f, angles::hard_point);
    check_of_two("hypot_f32", hypot_f32, core_math::hypotf, angles::hard_sides);
}

#[test]
fn normcdf() {
    check_every("normcdf_f32", normcdf_f32, references::normcdf);
}

#[test]
fn erfinv() {
    check_every_guess("erfinv_f32", erfinv_f32, references::erfinv());
}

#[test]
fn erfcinv() {
    check_every_guess("erfcinv_f32", erfcinv_f32, references::erfcinv());
}

#[test]
fn normcdfinv() {
    check_every_guess("normcdfinv_f32", normcdfinv_f32, references::normcdfinv());
}

#[test]
fn frexp() {
    check_every("frexp's fraction", |x| math::frexp(x).0, |x| references::frexp(x).0);
    check_every("frexp's exponent", |x| math::frexp(x).1 as f32, |x| references::frexp(x).1 as f32);
}

/// A stride misses these. Those of the functions that CORE-MATH has are in `tests/native.rs`.
#[test]
fn hard_cases_of_distributions() {
    let both_signs = |cases: &[u32]| Vec::from_iter(cases.iter().flat_map(|&bits| [bits, bits | 1 << 31]));
    for x in both_signs(&hard_cases::NORMCDF).into_iter().map(f32::from_bits) {
        assert_eq!(normcdf_f32(x), references::normcdf(x), "at {x:e}");
    }
    for y in both_signs(&hard_cases::ERFINV).into_iter().map(f32::from_bits) {
        assert_eq!(erfinv_f32(y), references::erfinv()(y, erfinv_f32(y)), "at {y:e}");
    }
    for p in hard_cases::ERFCINV.map(f32::from_bits) {
        assert_eq!(erfcinv_f32(p), references::erfcinv()(p, erfcinv_f32(p)), "at {p:e}");
    }
}
