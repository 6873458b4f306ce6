//! Bodies for f32 and shorter floats that try [`pairs`] first, and go on to f64 only if that is not sure.

use vulp::__private::{parameter, trace_function};
use vulp::prelude::*;
use vulp_ir::{Function, OpKind, Result, Type};

use super::pairs;
use super::single::{narrow_to_odd, widen};

/// The least normal f16.
const F16_MIN_POSITIVE: f32 = 1.0 / 16_384.0;

/// Whether x may be half way between two bf16s, or else two f16s. Unless it is, a correctly rounded f32 rounds to the
/// shorter float as the true value does.
#[device]
fn is_short_tie<const IS_BF16: bool>(x: f32) -> bool {
    if IS_BF16 {
        x.to_bits() & 0xffff == 0x8000
    } else {
        // Subnormals are as far apart as the floats of the first binade.
        let normal = if x.abs() < F16_MIN_POSITIVE { x.abs() + F16_MIN_POSITIVE } else { x };
        normal.to_bits() & 0x1fff == 0x1000
    }
}

/// Each row is an op and its arguments, its functions in [`pairs`], and then what they fall back on: the f32 function,
/// and the f64 function of one argument or the shorter floats' function of two.
macro_rules! two_ways {
    ($($op:ident $arguments:tt: $in_pairs:ident $(or $at_edges:ident)?, $single:ident, $($rest:ident)::+;)+) => {
        /// Whether the body of `op` for f32 or a shorter float depends on the speed of f64.
        pub fn has_pairs(op: OpKind) -> bool {
            matches!(op, $(OpKind::$op)|+)
        }

        /// The body of `op` for f32 or a shorter float, if it [has pairs](has_pairs).
        pub(super) fn in_pairs_first(op: OpKind, ty: Type) -> Option<Result<Function>> {
            match op {
                $(OpKind::$op => {
                    two_ways!(@to_odd $arguments, $($rest)::+);
                    Some(two_ways!(@body ty, $arguments, $arguments, $in_pairs $($at_edges)?, $single))
                })+
                _ => None,
            }
        }
    };
    (@to_odd ($x:ident), $($double:ident)::+) => {
        #[device]
        fn to_odd($x: f32) -> f32 {
            narrow_to_odd(super::$($double)::+(widen($x)))
        }
    };
    (@to_odd ($x:ident, $y:ident), $($short:ident)::+) => {
        use super::$($short)::+ as to_odd;
    };
    (@body $ty:ident, ($($x:ident),+), $arguments:tt, $in_pairs:ident $($at_edges:ident)?, $single:ident) => {{
        #[device]
        fn single($($x: f32),+) -> f32 {
            let (result, is_sure) = pairs::$in_pairs $arguments;
            if is_sure {
                result
            } else {
                $(
                    let (result, is_sure) = pairs::$at_edges $arguments;
                    if is_sure {
                        return result;
                    }
                )?
                super::$single $arguments
            }
        }

        #[device]
        fn short<const IS_BF16: bool>($($x: f32),+) -> f32 {
            let (result, is_sure) = pairs::$in_pairs $arguments;
            if is_sure & !is_short_tie::<IS_BF16>(result) {
                result
            } else {
                $(
                    let (result, is_sure) = pairs::$at_edges $arguments;
                    if is_sure & !is_short_tie::<IS_BF16>(result) {
                        return result;
                    }
                )?
                to_odd $arguments
            }
        }

        trace_function(stringify!($in_pairs), || {
            $(let $x = parameter();)+
            match $ty {
                Type::F16 => short::trace::<false> $arguments,
                Type::BF16 => short::trace::<true> $arguments,
                _ => single::trace $arguments,
            }
        })
    }};
}

two_ways! {
    // Circular functions, and roots.
    Sin(x): sin_in_pairs or odd_near_zero, sin_f32, sin_f64;
    Cos(x): cos_in_pairs, cos_f32, cos_f64;
    Tan(x): tan_in_pairs or odd_near_zero, tan_f32, tan_f64;
    SinPi(x): sinpi_in_pairs or sinpi_at_edges, sinpi_f32, sinpi_f64;
    CosPi(x): cospi_in_pairs or cospi_at_edges, cospi_f32, cospi_f64;
    Asin(x): asin_in_pairs or odd_near_zero, asin_f32, asin_f64;
    Acos(x): acos_in_pairs, acos_f32, acos_f64;
    Atan(x): atan_in_pairs or atan_at_edges, atan_f32, atan_f64;
    Atan2(y, x): atan2_in_pairs or atan2_at_edges, atan2_f32, atan2::atan2_short;
    Rsqrt(x): rsqrt_in_pairs or rsqrt_at_edges, rsqrt_f32, rsqrt_f64;
    Cbrt(x): cbrt_in_pairs or cbrt_at_edges, cbrt_f32, cbrt_f64;
    Hypot(x, y): hypot_in_pairs or hypot_at_edges, hypot_f32, hypot::hypot_short;

    // Exponentials and logarithms.
    Exp(x): exp_in_pairs or exp_at_edges, exp_f32, exp_f64;
    Exp2(x): exp2_in_pairs or exp2_at_edges, exp2_f32, exp2_f64;
    Exp10(x): exp10_in_pairs or exp10_at_edges, exp10_f32, exp10_f64;
    ExpM1(x): expm1_in_pairs or expm1_at_edges, expm1_f32, expm1_f64;
    Sinh(x): sinh_in_pairs or sinh_at_edges, sinh_f32, sinh_f64;
    Cosh(x): cosh_in_pairs or cosh_at_edges, cosh_f32, cosh_f64;
    Tanh(x): tanh_in_pairs or tanh_at_edges, tanh_f32, tanh_f64;
    Log(x): log_in_pairs or log_at_edges, log_f32, log_f64;
    Log2(x): log2_in_pairs or log_at_edges, log2_f32, log2_f64;
    Log10(x): log10_in_pairs or log_at_edges, log10_f32, log10_f64;
    Log1p(x): log1p_in_pairs or log1p_at_edges, log1p_f32, log1p_f64;
    Asinh(x): asinh_in_pairs or asinh_at_edges, asinh_f32, asinh_f64;
    Acosh(x): acosh_in_pairs or acosh_at_edges, acosh_f32, acosh_f64;
    Atanh(x): atanh_in_pairs or atanh_at_edges, atanh_f32, atanh_f64;
    Pow(x, y): pow_in_pairs or pow_at_edges, pow_f32, pow::pow_short;

    // The error and gamma functions.
    Erf(x): erf_in_pairs or erf_at_edges, erf_f32, erf_f64;
    Erfc(x): erfc_in_pairs or erfc_at_edges, erfc_f32, erfc_f64;
    NormCdf(x): normcdf_in_pairs or normcdf_at_edges, normcdf_f32, normcdf_f64;
    ErfInv(x): erfinv_in_pairs or erfinv_at_edges, erfinv_f32, erfinv_f64;
    ErfcInv(x): erfcinv_in_pairs or erfcinv_at_edges, erfcinv_f32, erfcinv_f64;
    NormCdfInv(x): normcdfinv_in_pairs or normcdfinv_at_edges, normcdfinv_f32, normcdfinv_f64;
    Lgamma(x): lgamma_in_pairs or lgamma_at_edges, lgamma_f32, lgamma_f64;
    Tgamma(x): tgamma_in_pairs or tgamma_at_edges, tgamma_f32, tgamma_f64;
}
