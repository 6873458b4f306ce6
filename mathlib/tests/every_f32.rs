//! The f32 functions of one argument against CORE-MATH, bit for bit.
//!
//! It takes one f32 in 2,003, or all 2^32 with `VULP_TEST_STRIDE=1`. `scripts/every-f32.sh` does that in a build that
//! vectorises our side.

use vulp_mathlib::native::pairs::*;
use vulp_mathlib::native::*;

const BLOCK: usize = 1024;

/// Checks each result that `ours` is sure of, and returns the share of usual arguments for which it is not.
fn check(name: &str, ours: impl Fn(f32) -> (f32, bool), right: fn(f32) -> f32) -> f64 {
    let stride: u32 = std::env::var("VULP_TEST_STRIDE").map_or(2003, |stride| stride.parse().unwrap());
    let mut tried = 0_u64;
    let mut usual = 0_u64;
    let mut unsure = 0_u64;
    let mut results = [0.0; BLOCK];
    let mut are_sure = [false; BLOCK];
    for first in (0..=u32::MAX).step_by(BLOCK * stride as usize) {
        let argument = |k: usize| f32::from_bits(first.wrapping_add(k as u32 * stride));
        for k in 0..BLOCK {
            (results[k], are_sure[k]) = ours(argument(k));
        }
        for (k, got) in results.into_iter().enumerate().filter(|&(k, _)| are_sure[k]) {
            let x = argument(k);
            let right = right(argument(k));
            assert!(
                got.to_bits() == right.to_bits() || (got.is_nan() && right.is_nan()),
                "{name}({x:e}) gave {got:e}, not {right:e}"
            );
        }
        tried += BLOCK as u64;
        if (0.01..80.0).contains(&argument(0)) {
            usual += BLOCK as u64;
            unsure += are_sure.iter().filter(|&&is_sure| !is_sure).count() as u64;
        }
    }
    println!("{name}: {tried} arguments; unsure of {unsure} in the {usual} from 0.01 to 80");
    unsure as f64 / usual as f64
}

macro_rules! correctly_rounded {
    ($($ours:ident $right:ident),*) => {$(
        #[test]
        fn $right() {
            check(stringify!($ours), |x| ($ours(x), true), core_math::$right);
        }
    )*};
}

correctly_rounded! {
    sin_f32 sinf, cos_f32 cosf, tan_f32 tanf, asin_f32 asinf, acos_f32 acosf, atan_f32 atanf, sinh_f32 sinhf,
    cosh_f32 coshf, tanh_f32 tanhf, asinh_f32 asinhf, acosh_f32 acoshf, atanh_f32 atanhf, exp_f32 expf, exp2_f32 exp2f,
    expm1_f32 expm1f, log_f32 logf, log2_f32 log2f, log10_f32 log10f, log1p_f32 log1pf, cbrt_f32 cbrtf,
    rsqrt_f32 rsqrtf, erf_f32 erff, erfc_f32 erfcf, lgamma_f32 lgammaf, tgamma_f32 tgammaf
}

macro_rules! in_pairs {
    ($($test:ident $ours:ident $right:ident),*) => {$(
        #[test]
        fn $test() {
            assert!(check(stringify!($ours), $ours, core_math::$right) < 1.0 / 2000.0);
        }
    )*};
}

in_pairs! {
    pairs_sin sin_in_pairs sinf, pairs_cos cos_in_pairs cosf, pairs_exp exp_in_pairs expf,
    pairs_log log_in_pairs logf, pairs_tanh tanh_in_pairs tanhf, pairs_erf erf_in_pairs erff
}
