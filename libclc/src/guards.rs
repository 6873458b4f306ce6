//! Repairs the results that libclc gets wrong on every device.
//!
//! A guard is a device function that wraps libclc's function. Where it calls the function that it guards, [`repair`]
//! puts libclc's body.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Attr, Function, OpKind, Result, Type, expand};
use vulp_mathlib::pair::pair;
use vulp_mathlib::{Cast, generic_routine, routine, unfuse};

use crate::subnormals;

/// 2^64. Any larger exponent is an even integer too, and takes every base but ±1 out of range.
const SATURATING_EXPONENT: f64 = 18_446_744_073_709_551_616.0;
/// Below this, no float is near enough to a pole for `lgamma` to be small.
const LAST_SMALL_LGAMMA: f32 = -24.0;

/// `libclc`, which computes `op`, inside the guards that it needs on `target`.
pub(crate) fn repair(libclc: Function, op: OpKind, ty: Type, target: &Target) -> Result<Function> {
    let mut guarded = libclc;
    for guard in [guard(op, ty), subnormals::guard(op, ty, target)].into_iter().flatten() {
        let guard = unfuse(guard?, target)?;
        guarded = expand(&guard, |b, inner, operands, _| {
            let is_guarded_call = inner.kind == op && inner.attr != Attr::Native;
            Ok(if is_guarded_call { Some(b.inline(&guarded, operands)?[0]) } else { None })
        })?;
    }
    Ok(guarded)
}

fn guard(op: OpKind, ty: Type) -> Option<Result<Function>> {
    Some(match (op, ty) {
        (OpKind::Pow, Type::F64) => routine!(pow_guard(_, _)),
        (OpKind::Lgamma, Type::F32 | Type::F64) => generic_routine!(ty, lgamma_guard(_)),
        _ => return None,
    })
}

/// libclc gives ∞ for 0 when the exponent is huge, so this clamps it.
#[device]
fn pow_guard(x: f64, y: f64) -> f64 {
    x.powf(if y.abs() > SATURATING_EXPONENT { SATURATING_EXPONENT.copysign(y) } else { y })
}

/// For negative x, libclc subtracts two large logarithms. They cancel where |Γ| is near 1, and in f32 the first
/// overflows for tiny x.
///
/// This steps up to an argument near 1 instead, by Γ(x + n + 1) = x·(x + 1)⋯(x + n)·Γ(x), with the product in a pair.
#[device]
fn lgamma_guard<T: Float + Cast>(x: T) -> T {
    let steps_up = x < T::ZERO && x > T::from_f32(LAST_SMALL_LGAMMA) && x != x.floor();
    let steps = if steps_up { (T::from_f32(0.5) - x).to_i32() } else { 0 };
    let result = lgamma(if steps_up { x + T::from_i32(steps + 1) } else { x });
    if !steps_up {
        // libclc's f32 gives −∞ for −∞.
        return if x.is_infinite() { T::INFINITY } else { result };
    }

    let mut product = pair(x, T::ZERO);
    for step in 1..steps + 1 {
        product = product * (x + T::from_i32(step));
    }
    (result - product.low / product.high) - product.high.abs().ln()
}
