//! The `native` library: every inexact function, with the same bits on every device and on the host.
//!
//! Floats are only added and multiplied. They are never divided or handed to a built-in root, FMA only finds what a
//! product loses, and no result depends on whether the device flushes subnormals. Special values follow C's Annex F; a
//! NaN's sign and payload are unspecified.
//!
//! Each f64 function states a limit that the tests hold it to. Those come from sampling, and are not proofs. An f32
//! function rounds the f64 result, and a shorter float gets that rounded to odd.

mod acos;
mod acosh;
mod arithmetic;
mod asin;
mod asinh;
mod atan;
mod atan2;
mod atanh;
mod cbrt;
mod coefficients;
mod cos;
mod cosh;
mod cospi;
mod erf;
mod erfc;
mod erfcinv;
mod erfinv;
mod exp;
mod exp10;
mod exp2;
mod expm1;
mod frexp;
pub mod hard_cases;
mod hypot;
mod ldexp;
mod lgamma;
mod log;
mod log10;
mod log1p;
mod log2;
mod nextafter;
mod normcdf;
mod normcdfinv;
pub mod pairs;
mod pow;
mod quadrant;
mod remainder;
mod rsqrt;
mod sin;
mod single;
mod sinh;
mod sinpi;
mod tan;
mod tanh;
mod tgamma;

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type};

pub use self::atan2::{atan2_f32, atan2_f64};
pub use self::frexp::{exponent_f32, exponent_f64, fraction_f32, fraction_f64};
pub use self::hypot::{hypot_f32, hypot_f64};
pub use self::ldexp::{ldexp_f32, ldexp_f64};
pub use self::nextafter::{nextafter_f32, nextafter_f64};
pub use self::pow::{pow_f32, pow_f64};
pub use self::remainder::{remainder_f32, remainder_f64};
pub(crate) use self::single::{narrow, widen};
use self::single::{narrow_minding, narrow_to_odd};
use crate::{routine, unfuse};

/// The body of `op`, if it is an inexact function. For a float shorter than f32, it takes and gives f32s.
pub fn function(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    let is_slow = target.tuning.slow_float64 || !target.features.float64;
    let in_pairs = (is_slow && !target.soft_f32()).then(|| by_pairs(op, ty)).flatten();
    let body = in_pairs.or_else(|| of_one_argument(op, ty)).or_else(|| other(op, ty))?;
    Some(body.and_then(|body| unfuse(body, target)))
}

macro_rules! of_one_argument {
    ($($op:ident: $module:ident::$double:ident, $single:ident, $short:ident $(, |$x:ident| ($key:expr, $hard:expr))?;)+) => {
        $(
            pub use self::$module::$double;

            of_one_argument!(@single $double, $single $(, |$x| ($key, $hard))?);

            #[device]
            fn $short(x: f32) -> f32 {
                narrow_to_odd($double(widen(x)))
            }
        )+

        fn of_one_argument(op: OpKind, ty: Type) -> Option<Result<Function>> {
            Some(match (op, ty) {
                $(
                    (OpKind::$op, Type::F64) => routine!($double(_)),
                    (OpKind::$op, Type::F32) => routine!($single(_)),
                    (OpKind::$op, _) => routine!($short(_)),
                )+
                _ => return None,
            })
        }
    };
    (@single $double:ident, $single:ident) => {
        #[doc = concat!("[`", stringify!($double), "()`] rounded to f32, and so within ½ + 2^−29 ulp.")]
        #[device]
        pub fn $single(x: f32) -> f32 {
            narrow($double(widen(x)))
        }
    };
    (@single $double:ident, $single:ident, |$x:ident| ($key:expr, $hard:expr)) => {
        #[doc = concat!("What [`", stringify!($double), "()`] computes, correctly rounded to f32.")]
        #[device]
        pub fn $single($x: f32) -> f32 {
            narrow_minding($double(widen($x)), $key, $hard)
        }
    };
}

of_one_argument! {
    Sin: sin::sin_f64, sin_f32, sin_short, |x| (x.abs(), hard_cases::SIN);
    Cos: cos::cos_f64, cos_f32, cos_short, |x| (x.abs(), hard_cases::COS);
    Tan: tan::tan_f64, tan_f32, tan_short, |x| (x.abs(), hard_cases::TAN);
    Asin: asin::asin_f64, asin_f32, asin_short, |x| (x.abs(), hard_cases::ASIN);
    Acos: acos::acos_f64, acos_f32, acos_short, |x| (x, hard_cases::ACOS);
    Atan: atan::atan_f64, atan_f32, atan_short, |x| (x.abs(), hard_cases::ATAN);
    Sinh: sinh::sinh_f64, sinh_f32, sinh_short, |x| (x.abs(), hard_cases::SINH);
    Cosh: cosh::cosh_f64, cosh_f32, cosh_short, |x| (x.abs(), hard_cases::COSH);
    Tanh: tanh::tanh_f64, tanh_f32, tanh_short, |x| (x.abs(), hard_cases::TANH);
    Asinh: asinh::asinh_f64, asinh_f32, asinh_short, |x| (x.abs(), hard_cases::ASINH);
    Acosh: acosh::acosh_f64, acosh_f32, acosh_short, |x| (x, hard_cases::ACOSH);
    Atanh: atanh::atanh_f64, atanh_f32, atanh_short, |x| (x.abs(), hard_cases::ATANH);
    Exp: exp::exp_f64, exp_f32, exp_short, |x| (x, hard_cases::EXP);
    Exp2: exp2::exp2_f64, exp2_f32, exp2_short, |x| (x, hard_cases::EXP2);
    ExpM1: expm1::expm1_f64, expm1_f32, expm1_short, |x| (x, hard_cases::EXPM1);
    Log: log::log_f64, log_f32, log_short, |x| (x, hard_cases::LOG);
    Log2: log2::log2_f64, log2_f32, log2_short, |x| (x, hard_cases::LOG2);
    Log10: log10::log10_f64, log10_f32, log10_short, |x| (x, hard_cases::LOG10);
    Log1p: log1p::log1p_f64, log1p_f32, log1p_short, |x| (x, hard_cases::LOG1P);
    Cbrt: cbrt::cbrt_f64, cbrt_f32, cbrt_short, |x| (x.abs(), hard_cases::CBRT);
    Rsqrt: rsqrt::rsqrt_f64, rsqrt_f32, rsqrt_short, |x| (x, hard_cases::RSQRT);
    Erf: erf::erf_f64, erf_f32, erf_short, |x| (x.abs(), hard_cases::ERF);
    Erfc: erfc::erfc_f64, erfc_f32, erfc_short, |x| (x, hard_cases::ERFC);
    Lgamma: lgamma::lgamma_f64, lgamma_f32, lgamma_short, |x| (x, hard_cases::LGAMMA);
    Tgamma: tgamma::tgamma_f64, tgamma_f32, tgamma_short, |x| (x, hard_cases::TGAMMA);
    Exp10: exp10::exp10_f64, exp10_f32, exp10_short;
    SinPi: sinpi::sinpi_f64, sinpi_f32, sinpi_short;
    CosPi: cospi::cospi_f64, cospi_f32, cospi_short;
    ErfInv: erfinv::erfinv_f64, erfinv_f32, erfinv_short;
    ErfcInv: erfcinv::erfcinv_f64, erfcinv_f32, erfcinv_short;
    NormCdf: normcdf::normcdf_f64, normcdf_f32, normcdf_short;
    NormCdfInv: normcdfinv::normcdfinv_f64, normcdfinv_f32, normcdfinv_short;
}

#[device]
fn pow_short(x: f32, y: f32) -> f32 {
    narrow_to_odd(pow_f64(widen(x), widen(y)))
}

#[device]
fn hypot_short(x: f32, y: f32) -> f32 {
    narrow_to_odd(hypot_f64(widen(x), widen(y)))
}

fn other(op: OpKind, ty: Type) -> Option<Result<Function>> {
    use OpKind::*;
    use Type::{BF16, F16, F32, F64};
    Some(match (op, ty) {
        (Atan2, F64) => routine!(atan2_f64(_, _)),
        (Atan2, F32) => routine!(atan2_f32(_, _)),
        (Atan2, _) => routine!(atan2::atan2_short(_, _)),
        (Pow, F64) => routine!(pow_f64(_, _)),
        (Pow, F32) => routine!(pow_f32(_, _)),
        (Pow, _) => routine!(pow_short(_, _)),
        (Hypot, F64) => routine!(hypot_f64(_, _)),
        (Hypot, F32) => routine!(hypot_f32(_, _)),
        (Hypot, _) => routine!(hypot_short(_, _)),
        (Fraction, F64) => routine!(fraction_f64(_)),
        (Fraction, _) => routine!(fraction_f32(_)),
        (Exponent, F64) => routine!(exponent_f64(_)),
        (Exponent, _) => routine!(exponent_f32(_)),
        (Ldexp, F64) => routine!(ldexp_f64(_, _)),
        (Ldexp, _) => routine!(ldexp_f32(_, _)),
        (Remainder, F64) => routine!(remainder_f64(_, _)),
        (Remainder, _) => routine!(remainder_f32(_, _)),
        (NextAfter, F64) => routine!(nextafter_f64(_, _)),
        (NextAfter, F32) => routine!(nextafter_f32(_, _)),
        (NextAfter, F16) => routine!(nextafter::nextafter_f16(_, _)),
        (NextAfter, BF16) => routine!(nextafter::nextafter_bf16(_, _)),
        _ => return None,
    })
}

/// Whether a correctly rounded `result` may be a tie of a shorter float, though the true value is not. The commonest
/// results with so few bits are known to be no tie.
#[device]
fn may_be_tie(result: f32, x: f32) -> bool {
    result.to_bits() & 0xfff == 0 && result != x && result.abs() != 1.0 && result != 0.0 && result.is_finite()
}

macro_rules! by_pairs {
    ($($op:ident: $name:ident, $single:ident, $short:ident;)+) => {
        fn by_pairs(op: OpKind, ty: Type) -> Option<Result<Function>> {
            match op {
                _ if ty == Type::F64 => None,
                $(OpKind::$op => {
                    #[device]
                    fn single(x: f32) -> f32 {
                        let (result, is_sure) = pairs::$name(x);
                        if is_sure { result } else { $single(x) }
                    }

                    #[device]
                    fn short(x: f32) -> f32 {
                        let (result, is_sure) = pairs::$name(x);
                        if is_sure && !may_be_tie(result, x) { result } else { $short(x) }
                    }

                    Some(if ty == Type::F32 { routine!(single(_)) } else { routine!(short(_)) })
                })+
                _ => None,
            }
        }
    };
}

by_pairs! {
    Sin: sin_in_pairs, sin_f32, sin_short;
    Cos: cos_in_pairs, cos_f32, cos_short;
    Exp: exp_in_pairs, exp_f32, exp_short;
    Log: log_in_pairs, log_f32, log_short;
    Tanh: tanh_in_pairs, tanh_f32, tanh_short;
    Erf: erf_in_pairs, erf_f32, erf_short;
}
