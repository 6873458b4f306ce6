//! vulp's own math functions and software arithmetic, written in the kernel language.
//!
//! The compiler asks for a [`Routine`] where a device has no instruction that is good enough, and [`routine()`] traces
//! a device function for it. Each of those runs on the host too, which is how the tests check them.
//!
//! | Modules | Have |
//! | --- | --- |
//! | [`native`], [`math`] | The `native` library of inexact functions, and its names for users |
//! | [`mod@tgamma`], [`approximations`], [`activations`] | Inexact functions for libclc, an MLIR pass and `pointwise` |
//! | [`fmod`], [`powi`], `ipow`, [`rounded_fma`], `narrow` | Ops that have no instruction |
//! | [`fma`], [`division`], `subnormal` | Ops that a device may get wrong |
//! | [`soft`], `double_float`, `short_float` | Types that a device may lack |
//! | [`mod@format`], [`pair`], [`hardware`] | What all those are built from |
//!
//! This crate is a part of `vulp` and has no stable interface of its own.

extern crate vulp_lang as vulp;

pub mod activations;
pub mod approximations;
pub mod division;
mod double_float;
pub mod fma;
pub mod fmod;
pub mod format;
pub mod hardware;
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

use vulp_compiler::{Routine, Target};
use vulp_ir::{Function, OpKind, Result, Type};

pub use crate::unfuse::unfuse;

/// Traces a device function of scalars, with a `_` for each parameter: `routine!(powi_f64(_, _))`.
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

/// [`routine!`] for a generic function: on f64 if the [`Type`] is that, and otherwise on f32.
#[macro_export]
macro_rules! generic_routine {
    ($ty:expr, $($path:ident)::+ ($($hole:tt),*)) => {
        match $ty {
            ::vulp_ir::Type::F64 => $crate::routine!($($path)::+<f64>($($hole),*)),
            _ => $crate::routine!($($path)::+<f32>($($hole),*)),
        }
    };
}

/// The body that this library has for `routine` on `ty`, if any.
pub fn routine(routine: Routine, ty: Type, target: &Target) -> Option<Result<Function>> {
    let body = match (routine, ty) {
        (Routine::Native(op), _) => return native::function(op, ty, target),
        (Routine::Soft(op), _) => return soft::function(op, ty),
        (Routine::Subnormal(op), _) => return subnormal::function(op, ty, target),
        (Routine::Approximation(op), _) => return approximations::approximation(op),
        (Routine::Op(op), _) => for_op(op, ty, target)?,
        (Routine::DoubleFloat(op), _) => double_float::function(op)?,
        (Routine::RoundedFma, Type::F64) => routine!(rounded_fma::rounded_fma_f64(_, _, _, _)),
        (Routine::RoundedFma, _) => routine!(rounded_fma::rounded_fma_f32(_, _, _, _)),
        (Routine::Narrow, Type::F64) => routine!(narrow::narrow_f64(_, _, _, _, _)),
        (Routine::Narrow, _) => routine!(narrow::narrow_f32(_, _, _, _, _)),
    };
    Some(body.and_then(|body| unfuse(body, target)))
}

/// The body for a [`Routine::Op`], unless it is one that the crate `vulp-libclc` has.
fn for_op(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    let has_64_bits = target.features.float64 && target.features.int64;
    Some(match (op, ty) {
        (OpKind::ExtF, Type::F16) => routine!(short_float::f16_to_f32(_)),
        (OpKind::ExtF, Type::BF16) => routine!(short_float::bf16_to_f32(_)),
        (OpKind::TruncF, Type::F16) => routine!(short_float::f32_to_f16(_)),
        (OpKind::TruncF, Type::BF16) => routine!(short_float::f32_to_bf16(_)),
        (OpKind::IPowI, Type::I64) => routine!(ipow::ipow_i64(_, _)),
        (OpKind::IPowI, Type::I32) => routine!(ipow::ipow_i32(_, _)),
        (OpKind::FPowI, Type::F64) => routine!(powi::powi_f64(_, _)),
        (OpKind::FPowI, _) => routine!(powi::powi_f32(_, _)),
        (OpKind::Fma, Type::F16 | Type::BF16) => routine!(short_float::fma_to_odd(_, _, _)),
        (OpKind::Fma, _) => fma::function(ty, target),
        (OpKind::DivF | OpKind::Sqrt, _) => division::function(op, ty, target),
        (OpKind::ProductError, Type::F64) => routine!(soft::product_error(_, _, _)),
        (OpKind::ProductError, _) => routine!(unfuse::product_error<f32>(_, _, _)),
        (OpKind::RemF, _) => generic_routine!(ty, fmod::fmod(_, _)),
        (OpKind::Tgamma, Type::F64) => routine!(tgamma::tgamma_f64(_)),
        // `native`'s needs its f64 code only for rare arguments, once it is told that that is slow.
        (OpKind::Tgamma, _) if has_64_bits && !target.tuning.is_cpu => {
            native::function(op, ty, &target.with(|own| own.tuning.slow_float64 = true))?
        }
        (OpKind::Tgamma, _) if has_64_bits => routine!(tgamma::tgamma_f32(_)),
        (OpKind::Tgamma, _) => routine!(tgamma::tgamma_f32_narrow(_)),
        _ => return None,
    })
}
