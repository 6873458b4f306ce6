//! Gives f32 code the device's own quotients and roots, in place of correctly rounded ones.
//!
//! OpenCL allows a quotient 2.5 ulp, as Vulkan does, and libclc is written for that. Vulkan's bound does not cover a
//! divisor that is subnormal or past 2^126, so this is only for code that keeps to its [domain](crate::domains).

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Function, OpKind, Result, Type, expand};
use vulp_mathlib::hardware::{estimate_quotient, estimate_reciprocal_root, multiply_add};
use vulp_mathlib::routine;

/// `function`, which computes `op`, with estimates.
pub(crate) fn use_estimates(function: &Function, op: OpKind, target: &Target) -> Result<Function> {
    // A quotient's error would come out doubled from these two, which leaves them no margin.
    let needs_close_quotients = matches!(op, OpKind::Tan | OpKind::Atan2);
    expand(function, |b, inner, operands, ty| {
        let refined = match (inner.kind, ty) {
            (OpKind::DivF, Type::F32) if !needs_close_quotients => {
                return Ok(Some(b.apply(OpKind::DivEstimate, operands)));
            }
            (OpKind::DivF, Type::F32) if target.quirks.wide_division_f32 => routine!(quotient(_, _))?,
            (OpKind::Sqrt, Type::F32) if target.quirks.wide_sqrt_f32 => routine!(root(_))?,
            _ => return Ok(None),
        };
        Ok(Some(b.inline(&refined, operands)?[0]))
    })
}

/// a/b within about an ulp, by a step of Newton's method.
#[device]
fn quotient(a: f32, b: f32) -> f32 {
    let reciprocal = estimate_quotient(1.0, b);
    let rough = a * reciprocal;
    multiply_add(multiply_add(-rough, b, a), reciprocal, rough)
}

/// √x within about an ulp, for an x that is zero or normal.
///
/// Vulkan lets the device's own be twice as far off as OpenCL does, so this takes a step of Newton's method.
#[device]
fn root(x: f32) -> f32 {
    let nonzero = f32::from_bits(x.to_bits().max(const { f32::MIN_POSITIVE.to_bits() }));
    let reciprocal = estimate_reciprocal_root(nonzero);
    let rough = x * reciprocal;
    multiply_add(multiply_add(-rough, rough, x), 0.5 * reciprocal, rough)
}
