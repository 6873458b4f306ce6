//! vulp's own math functions and software arithmetic, written in the kernel language.
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

extern crate vulp_lang as vulp;

pub mod activations;
pub mod approximations;
pub mod division;
mod double_float;
pub mod fma;
pub mod fmod;
mod ipow;
pub mod math;
mod narrow;
pub mod native;
pub mod pair;
pub mod powi;
pub mod rounded_fma;
mod short_float;
pub mod soft;
mod subnormal;
pub mod tgamma;
mod unfuse;

use vulp::prelude::*;
use vulp_compiler::{Routine, Target};
use vulp_ir::{Function, OpKind, Result, Type};

pub use crate::unfuse::unfuse;

/// Traces a device function of scalars, with a `_` for each parameter: `routine!(fmod_f64(_, _))`.
#[macro_export]
macro_rules! routine {
    ($($path:ident)::+ $(<$ty:ty>)? ($($hole:tt),*)) => {
        ::vulp::__private::trace_function(stringify!($($path)::+), || {
            $($path)::+::trace$(::<$ty>)?($({
                let _ = stringify!($hole);
                ::vulp::__private::parameter()
            }),*)
        })
    };
}

/// Within 1.5 ulp, as it rounds twice.
#[device]
fn reciprocal_root<T: Float>(x: T) -> T {
    T::ONE / x.sqrt()
}

/// The same on a device that takes a subnormal for zero.
#[device]
fn reciprocal_root_of_any<T: Float>(x: T) -> T {
    let is_small = x.abs() < T::MIN_POSITIVE;
    let result = reciprocal_root(if is_small { math::ldexp(x, 64) } else { x });
    if is_small { result * T::from_f64(const { (1u64 << 32) as f64 }) } else { result }
}

/// The body that this library has for `routine` on `ty`, if any.
pub fn routine(routine: Routine, ty: Type, target: &Target) -> Option<Result<Function>> {
    let body = match (routine, ty) {
        (Routine::Op(op), _) => for_op(op, ty, target)?,
        (Routine::Native(op), _) => return native::function(op, ty, target),
        (Routine::Soft(op), _) => return soft::function(op, ty),
        (Routine::Subnormal(op), _) => return subnormal::function(op, ty),
        (Routine::DoubleFloat(op), _) => double_float::function(op)?,
        (Routine::Approximation(op), _) => return approximations::approximation(op),
        (Routine::RoundedFma, Type::F64) => routine!(rounded_fma::rounded_fma_f64(_, _, _, _)),
        (Routine::RoundedFma, _) => routine!(rounded_fma::rounded_fma_f32(_, _, _, _)),
        (Routine::Narrow, Type::F64) => routine!(narrow::narrow_f64(_, _, _, _, _)),
        (Routine::Narrow, _) => routine!(narrow::narrow_f32(_, _, _, _, _)),
    };
    Some(body.and_then(|body| unfuse(body, target)))
}

fn for_op(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    let wide = target.features.float64 && target.features.int64;
    Some(match (op, ty) {
        (OpKind::ExtF, Type::F16) => routine!(short_float::f16_to_f32(_)),
        (OpKind::ExtF, Type::BF16) => routine!(short_float::bf16_to_f32(_)),
        (OpKind::TruncF, Type::F16) => routine!(short_float::f32_to_f16(_)),
        (OpKind::TruncF, Type::BF16) => routine!(short_float::f32_to_bf16(_)),
        (OpKind::IPowI, Type::I64) => routine!(ipow::ipow_i64(_, _)),
        (OpKind::IPowI, Type::I32) => routine!(ipow::ipow_i32(_, _)),
        (OpKind::FPowI, Type::F64) => routine!(powi::powi_f64(_, _)),
        (OpKind::FPowI, _) if wide => routine!(powi::powi_f32(_, _)),
        (OpKind::FPowI, _) => routine!(powi::powi_f32_narrow(_, _)),
        (OpKind::Fma, Type::F16 | Type::BF16) => routine!(short_float::fma_to_odd(_, _, _)),
        (OpKind::Fma, Type::F64) => routine!(fma::fma_f64(_, _, _)),
        (OpKind::Fma, _) if wide => routine!(fma::fma_f32_in_f64(_, _, _)),
        (OpKind::Fma, _) => routine!(fma::fma_f32(_, _, _)),
        (OpKind::DivF, Type::F64) => routine!(division::divide_f64(_, _)),
        (OpKind::DivF, _) => routine!(division::divide_f32(_, _)),
        (OpKind::Sqrt, Type::F64) => routine!(division::sqrt_f64(_)),
        (OpKind::Sqrt, _) => routine!(division::sqrt_f32(_)),
        (OpKind::RemF, Type::F64) => routine!(fmod::fmod_f64(_, _)),
        (OpKind::RemF, _) => routine!(fmod::fmod_f32(_, _)),
        (OpKind::Rsqrt, Type::F64) if target.flushes(ty) => routine!(reciprocal_root_of_any<f64>(_)),
        (OpKind::Rsqrt, _) if target.flushes(ty) => routine!(reciprocal_root_of_any<f32>(_)),
        (OpKind::Rsqrt, Type::F64) => routine!(reciprocal_root<f64>(_)),
        (OpKind::Rsqrt, _) => routine!(reciprocal_root<f32>(_)),
        (OpKind::Tgamma, Type::F64) => routine!(tgamma::tgamma_f64(_)),
        (OpKind::Tgamma, _) if wide => routine!(tgamma::tgamma_f32(_)),
        (OpKind::Tgamma, _) => routine!(tgamma::tgamma_f32_narrow(_)),
        _ => return None,
    })
}
