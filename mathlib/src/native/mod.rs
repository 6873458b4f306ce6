//! The `native` library: every inexact function, within an ulp and with the same bits on every device and on the host.
//!
//! Floats are only added and multiplied, never fused, divided or handed to a built-in root, and no result depends on
//! whether the device flushes subnormals. Special values follow C's Annex F; a NaN's sign and payload are unspecified.
//! Each f64 function states a limit that the tests hold it to. Those come from sampling, and are not proofs.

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
mod erf;
mod erfc;
mod exp;
mod exp2;
mod expm1;
mod hypot;
mod lgamma;
mod log;
mod log10;
mod log1p;
mod log2;
mod pow;
mod quadrant;
mod rsqrt;
mod sin;
mod single;
mod sinh;
mod tan;
mod tanh;
mod tgamma;

use vulp::prelude::*;
use vulp_compiler::Result;
use vulp_compiler::ir::{Function, OpKind, Type};

use self::single::{narrow, widen};
use crate::routine;

macro_rules! functions {
    ($($op:ident: $module:ident::$double:ident, $single:ident($($parameter:ident),+);)+) => {
        $(
            pub use self::$module::$double;

            #[doc = concat!("[`", stringify!($double), "()`] rounded to f32, and so within ½ + 2^−29 ulp.")]
            #[device]
            pub fn $single($($parameter: f32),+) -> f32 {
                narrow($double($(widen($parameter)),+))
            }
        )+

        /// The body of `op` on f32 or f64, if it is an inexact function. It needs f64 and 64-bit integers.
        pub fn function(op: OpKind, ty: Type) -> Option<Result<Function>> {
            Some(match (op, ty) {
                $(
                    (OpKind::$op, Type::F64) => routine!($double($($parameter),+)),
                    (OpKind::$op, Type::F32) => routine!($single($($parameter),+)),
                )+
                _ => return None,
            })
        }
    };
}

functions! {
    Sin: sin::sin_f64, sin_f32(x);
    Cos: cos::cos_f64, cos_f32(x);
    Tan: tan::tan_f64, tan_f32(x);
    Asin: asin::asin_f64, asin_f32(x);
    Acos: acos::acos_f64, acos_f32(x);
    Atan: atan::atan_f64, atan_f32(x);
    Atan2: atan2::atan2_f64, atan2_f32(y, x);
    Sinh: sinh::sinh_f64, sinh_f32(x);
    Cosh: cosh::cosh_f64, cosh_f32(x);
    Tanh: tanh::tanh_f64, tanh_f32(x);
    Asinh: asinh::asinh_f64, asinh_f32(x);
    Acosh: acosh::acosh_f64, acosh_f32(x);
    Atanh: atanh::atanh_f64, atanh_f32(x);
    Exp: exp::exp_f64, exp_f32(x);
    Exp2: exp2::exp2_f64, exp2_f32(x);
    ExpM1: expm1::expm1_f64, expm1_f32(x);
    Log: log::log_f64, log_f32(x);
    Log2: log2::log2_f64, log2_f32(x);
    Log10: log10::log10_f64, log10_f32(x);
    Log1p: log1p::log1p_f64, log1p_f32(x);
    Pow: pow::pow_f64, pow_f32(x, y);
    Hypot: hypot::hypot_f64, hypot_f32(x, y);
    Cbrt: cbrt::cbrt_f64, cbrt_f32(x);
    Rsqrt: rsqrt::rsqrt_f64, rsqrt_f32(x);
    Erf: erf::erf_f64, erf_f32(x);
    Erfc: erfc::erfc_f64, erfc_f32(x);
    Lgamma: lgamma::lgamma_f64, lgamma_f32(x);
    Tgamma: tgamma::tgamma_f64, tgamma_f32(x);
}
