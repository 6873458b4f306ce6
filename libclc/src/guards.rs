//! Repairs the results that libclc gets wrong. Inside a guard, the function that it guards is libclc's own.

use vulp::prelude::*;
use vulp_compiler::Target;
use vulp_ir::{Attr, Function, OpKind, Result, Type, expand};
use vulp_mathlib::pair::{scale_f32, scale_f64};
use vulp_mathlib::{routine, unfuse};

use crate::subnormals;

/// 2^64. Any larger exponent is an even integer too, and takes every base but ±1 out of range.
const SATURATING_EXPONENT: f64 = 18_446_744_073_709_551_616.0;

/// libclc gives ∞ for 0 when the exponent is huge.
#[device]
fn pow_f64(x: f64, y: f64) -> f64 {
    x.powf(if y.abs() > SATURATING_EXPONENT { SATURATING_EXPONENT.copysign(y) } else { y })
}

/// Below this, no float is near enough to a pole for `lgamma` to be small.
const LAST_SMALL_LGAMMA: f32 = -24.0;

macro_rules! lgamma_guard {
    ($guard:ident, $float:ty, $scale:ident) => {
        /// For negative x, libclc subtracts two large logarithms. They cancel where |Γ| is near 1, and in f32 the first
        /// overflows for tiny x.
        ///
        /// This climbs to near 1 instead, by Γ(x + n + 1) = x·(x + 1)⋯(x + n)·Γ(x), with the product in two parts.
        #[device]
        fn $guard(x: $float) -> $float {
            let climbs = x < 0.0 && x > LAST_SMALL_LGAMMA as $float && x != x.floor();
            let steps = if climbs { (0.5 - x) as i32 } else { 0 };
            let result = lgamma(if climbs { x + (steps + 1) as $float } else { x });
            if !climbs {
                // libclc's f32 gives −∞ for −∞.
                return if x.is_infinite() { <$float>::INFINITY } else { result };
            }
            let mut product = (x, 0.0);
            for step in 1..steps + 1 {
                product = $scale(product, x + step as $float);
            }
            (result - product.1 / product.0) - product.0.abs().ln()
        }
    };
}

lgamma_guard!(lgamma_f32, f32, scale_f32);
lgamma_guard!(lgamma_f64, f64, scale_f64);

fn guard(op: OpKind, ty: Type) -> Option<Result<Function>> {
    Some(match (op, ty) {
        (OpKind::Pow, Type::F64) => routine!(pow_f64(_, _)),
        (OpKind::Lgamma, Type::F64) => routine!(lgamma_f64(_)),
        (OpKind::Lgamma, Type::F32) => routine!(lgamma_f32(_)),
        _ => return None,
    })
}

/// `libclc`, which computes `op`, inside the guards that it needs on `target`.
pub(crate) fn repair(libclc: Function, op: OpKind, ty: Type, target: &Target) -> Result<Function> {
    let mut guards = guard(op, ty).into_iter().chain(subnormals::guard(op, ty, target));
    guards.try_fold(libclc, |guarded, guard| {
        expand(&unfuse(guard?, target)?, |b, inner, operands, _| {
            (inner.kind == op && inner.attr != Attr::Native).then(|| Ok(b.inline(&guarded, operands)?[0])).transpose()
        })
    })
}
