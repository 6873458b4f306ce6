//! The `native` library: every inexact function, with the same bits on every device and on the host.
//!
//! No result depends on the last bits of a device's division or roots, on whether it has an FMA, or on whether it flushes
//! subnormals. Special values follow C's Annex F; a NaN's sign and payload are unspecified.
//!
//! Each f64 function states a limit that the tests hold it to. Those come from sampling, and are not proofs. An f32
//! function rounds the f64 result. For a shorter float it is rounded to odd, so that the compiler's own rounding from
//! f32 gives what a single one would. Where f64 is slow, [`pairs`] of f32 settle nearly every argument first.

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
mod exact;
mod exp;
mod exp10;
mod exp2;
mod expm1;
pub mod hard_cases;
mod hypot;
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
mod rsqrt;
mod sin;
mod single;
mod sinh;
mod sinpi;
mod tan;
mod tanh;
mod tgamma;
mod two_ways;
mod words;

use vulp::__private::{Val, parameter, trace_function};
use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type};

pub use self::atan2::atan2_f32;
pub(crate) use self::atan2::atan2_f64;
pub(crate) use self::exact::{exponent, fraction, ldexp, remainder};
pub use self::hypot::hypot_f32;
pub(crate) use self::hypot::hypot_f64;
pub(crate) use self::nextafter::{nextafter_f32, nextafter_f64};
pub use self::pow::pow_f32;
pub(crate) use self::pow::pow_f64;
pub(crate) use self::single::{narrow, widen};
use self::single::{narrow_correctly, narrow_to_odd};
pub use self::two_ways::has_pairs;
use self::two_ways::in_pairs_first;
use crate::{generic_routine, routine, unfuse};

/// The body of `op`, if it is an inexact function. For a float shorter than f32, it takes and gives f32s.
pub fn function(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    let is_f64_slow = target.tuning.slow_float64 || !target.features.float64;
    let tries_pairs = ty != Type::F64 && is_f64_slow && !target.soft_f32();
    let in_pairs = if tries_pairs { in_pairs_first(op, ty) } else { None };
    let body = in_pairs.or_else(|| through_f64(op, ty)).or_else(|| written_for_each_type(op, ty))?;
    Some(body.and_then(|body| unfuse(body, target)))
}

/// Defines the f32 function of each row from its f64 one, and `through_f64`.
///
/// A row names its [`hard_cases`], among which it looks up `abs` of the argument if the function is odd or even.
macro_rules! through_f64 {
    ($($op:ident: $module:ident::$double:ident, $single:ident, $hard:ident $(by $key:ident)?;)+) => {
        $(
            pub use self::$module::$double;

            #[doc = concat!("What [`", stringify!($double), "()`] computes, correctly rounded to f32.")]
            #[device]
            pub fn $single(x: f32) -> f32 {
                narrow_correctly($double(widen(x)), x$(.$key())?, hard_cases::$hard)
            }
        )+

        /// The body of a function of one argument that is written in f64 alone.
        fn through_f64(op: OpKind, ty: Type) -> Option<Result<Function>> {
            Some(match (op, ty) {
                $(
                    (OpKind::$op, Type::F64) => routine!($double(_)),
                    (OpKind::$op, Type::F32) => routine!($single(_)),
                    (OpKind::$op, _) => rounded_to_odd(stringify!($double), $double::trace),
                )+
                _ => return None,
            })
        }
    };
}

through_f64! {
    Sin: sin::sin_f64, sin_f32, SIN by abs;
    Cos: cos::cos_f64, cos_f32, COS by abs;
    Tan: tan::tan_f64, tan_f32, TAN by abs;
    Asin: asin::asin_f64, asin_f32, ASIN by abs;
    Acos: acos::acos_f64, acos_f32, ACOS;
    Atan: atan::atan_f64, atan_f32, ATAN by abs;
    Sinh: sinh::sinh_f64, sinh_f32, SINH by abs;
    Cosh: cosh::cosh_f64, cosh_f32, COSH by abs;
    Tanh: tanh::tanh_f64, tanh_f32, TANH by abs;
    Asinh: asinh::asinh_f64, asinh_f32, ASINH by abs;
    Acosh: acosh::acosh_f64, acosh_f32, ACOSH;
    Atanh: atanh::atanh_f64, atanh_f32, ATANH by abs;
    Exp: exp::exp_f64, exp_f32, EXP;
    Exp2: exp2::exp2_f64, exp2_f32, EXP2;
    ExpM1: expm1::expm1_f64, expm1_f32, EXPM1;
    Log: log::log_f64, log_f32, LOG;
    Log2: log2::log2_f64, log2_f32, LOG2;
    Log10: log10::log10_f64, log10_f32, LOG10;
    Log1p: log1p::log1p_f64, log1p_f32, LOG1P;
    Cbrt: cbrt::cbrt_f64, cbrt_f32, CBRT by abs;
    Rsqrt: rsqrt::rsqrt_f64, rsqrt_f32, RSQRT;
    Erf: erf::erf_f64, erf_f32, ERF by abs;
    Erfc: erfc::erfc_f64, erfc_f32, ERFC;
    Lgamma: lgamma::lgamma_f64, lgamma_f32, LGAMMA;
    Tgamma: tgamma::tgamma_f64, tgamma_f32, TGAMMA;
    Exp10: exp10::exp10_f64, exp10_f32, EXP10;
    SinPi: sinpi::sinpi_f64, sinpi_f32, SINPI by abs;
    CosPi: cospi::cospi_f64, cospi_f32, COSPI by abs;
    ErfInv: erfinv::erfinv_f64, erfinv_f32, ERFINV by abs;
    ErfcInv: erfcinv::erfcinv_f64, erfcinv_f32, ERFCINV;
    NormCdf: normcdf::normcdf_f64, normcdf_f32, NORMCDF;
    NormCdfInv: normcdfinv::normcdfinv_f64, normcdfinv_f32, NORMCDFINV;
}

/// Traces an f64 function as one for a float shorter than f32. The host never calls those, so they are no device
/// functions, which would take time to compile.
fn rounded_to_odd(name: &str, double: fn(Val<f64>) -> Val<f64>) -> Result<Function> {
    trace_function(name, || {
        let x = widen::trace(parameter());
        narrow_to_odd::trace(double(x))
    })
}

/// The body of a function that has two arguments, or is exact.
fn written_for_each_type(op: OpKind, ty: Type) -> Option<Result<Function>> {
    use OpKind::*;
    use Type::{BF16, F16, F32, F64};
    Some(match (op, ty) {
        (Atan2, F64) => routine!(atan2_f64(_, _)),
        (Atan2, F32) => routine!(atan2_f32(_, _)),
        (Atan2, _) => routine!(atan2::atan2_short(_, _)),
        (Pow, F64) => routine!(pow_f64(_, _)),
        (Pow, F32) => routine!(pow_f32(_, _)),
        (Pow, _) => routine!(pow::pow_short(_, _)),
        (Hypot, F64) => routine!(hypot_f64(_, _)),
        (Hypot, F32) => routine!(hypot_f32(_, _)),
        (Hypot, _) => routine!(hypot::hypot_short(_, _)),
        (Fraction, _) => generic_routine!(ty, fraction(_)),
        (Exponent, _) => generic_routine!(ty, exponent(_)),
        (Ldexp, _) => generic_routine!(ty, ldexp(_, _)),
        (Remainder, _) => generic_routine!(ty, remainder(_, _)),
        (NextAfter, F64) => routine!(nextafter_f64(_, _)),
        (NextAfter, F32) => routine!(nextafter_f32(_, _)),
        (NextAfter, F16) => routine!(nextafter::nextafter_f16(_, _)),
        (NextAfter, BF16) => routine!(nextafter::nextafter_bf16(_, _)),
        _ => return None,
    })
}
