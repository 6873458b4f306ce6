//! vulp's own code, where it keeps the same limit as libclc's in a fraction of the instructions.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type};
use vulp_mathlib::approximations::{approximation, cos_f32, sin_f32};
use vulp_mathlib::hardware::estimate_reciprocal_root;
use vulp_mathlib::{native, routine};

use crate::guards::with_body;
use crate::unfused::relax;

/// 2^20. vulp's short sine and cosine are accurate up to here.
const HUGE_ANGLE: f32 = 1_048_576.0;

/// What takes the place of libclc's `op` for every argument, if anything.
pub(crate) fn for_all_arguments(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    match (op, ty) {
        (OpKind::Tan | OpKind::Atan2 | OpKind::Asinh | OpKind::Erf, Type::F64) => native::function(op, ty, target),
        _ => None,
    }
}

/// What takes its place in its [domain](crate::domains), if anything.
pub(crate) fn for_ordinary_arguments(op: OpKind, ty: Type, target: &Target) -> Option<Result<Function>> {
    let body = match (op, ty) {
        (OpKind::Rsqrt, Type::F32) => routine!(rsqrt_f32(_)),
        (OpKind::Rsqrt, _) => routine!(rsqrt_f64(_)),
        (OpKind::Erf, Type::F32) => approximation(op)?,
        (OpKind::Erfc, Type::F32) if has_real_fma(target) => return approximation(op),
        _ => return None,
    };
    // The rest need no FMA to be fused.
    Some(body.and_then(|body| relax(body, target)))
}

/// `libclc`, which computes `op`, with a short path ahead of it if there is one. Those need a real FMA.
pub(crate) fn with_short_path(libclc: Function, op: OpKind, ty: Type, target: &Target) -> Result<Function> {
    match (op, ty) {
        _ if !has_real_fma(target) => Ok(libclc),
        (OpKind::Sin, Type::F32) => with_body(&routine!(sin(_))?, op, &libclc),
        (OpKind::Cos, Type::F32) => with_body(&routine!(cos(_))?, op, &libclc),
        _ => Ok(libclc),
    }
}

/// Whether an f32 FMA is one instruction.
fn has_real_fma(target: &Target) -> bool {
    !target.soft_fma(Type::F32) && !target.soft_f32()
}

#[device]
fn sin(x: f32) -> f32 {
    if x.abs() < HUGE_ANGLE { sin_f32(x) } else { x.sin() }
}

#[device]
fn cos(x: f32) -> f32 {
    if x.abs() < HUGE_ANGLE { cos_f32(x.abs()) } else { x.cos() }
}

/// 1/√x within 1 ulp, or 1.5 with no FMA.
///
/// The device's estimate may be at OpenCL's very limit, so this takes a step of Newton's method.
#[device]
fn rsqrt_f32(x: f32) -> f32 {
    let y = estimate_reciprocal_root(x);
    let e = (x * y).mul_add(-y, 1.0);
    (0.5 * y).mul_add(e, y)
}

/// 1/√x within 0.51 ulp, or 1.01 with no FMA, for a normal x below 2^1000.
///
/// Starts from the device's f32 estimate y, whose square is exact in f64. With e = 1 − x·y², which is below 2^−20, the
/// result is y/√(1 − e), and three terms of that series do. Integers convert between the types, which is faster on a GPU.
#[device]
fn rsqrt_f64(x: f64) -> f64 {
    /// How many more bits of fraction an f64 has.
    const EXTRA_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;

    // x is m·4^(quarters − 512), with m from ½ to 2. The last bit of the exponent is the same in both, and in both types.
    let quarters = (x.to_bits() >> 53) as u32 + 1;
    let m = f32::from_bits((x.to_bits() >> EXTRA_BITS) as u32 & 0x00ff_ffff | 0x3f00_0000);
    let estimate = estimate_reciprocal_root(m);
    let exponent_step = const { (f64::MAX_EXP - f32::MAX_EXP) as u32 + 512 } - quarters;
    let y = f64::from_bits((u64::from(estimate.to_bits()) << EXTRA_BITS) + (u64::from(exponent_step) << 52));

    let e = x.mul_add(-(y * y), 1.0);
    (y * e).mul_add(e.mul_add(0.375, 0.5), y)
}
