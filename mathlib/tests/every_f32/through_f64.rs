//! The functions of one argument that round an f64 result.

use vulp_mathlib::native::*;

use crate::sweep::check_every;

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
    rsqrt_f32 rsqrtf, erf_f32 erff, erfc_f32 erfcf, lgamma_f32 lgammaf, tgamma_f32 tgammaf
}
