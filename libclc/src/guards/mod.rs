//! Completes a function with its rare arguments: those outside its [domain](crate::domains).
//!
//! A *guard* is a device function that takes the arguments, and whether they are ordinary. Where it calls the function
//! that it guards, [`complete`] puts libclc's body, which must get only ordinary arguments. No guard has two copies of
//! that body, since some drivers run both arms of every branch.

mod edges;
mod gamma;
mod power;
mod scaling;

use vulp_compiler::Target;
use vulp_ir::{Builder, Copier, Function, Keep, OpKind, Result, Type, Value, expand};
use vulp_mathlib::{generic_routine, routine, unfuse};

use crate::domains::{Domain, flushes};

/// `op` for every argument, from a `body` that computes it in its `domains`.
pub(crate) fn complete(body: &Function, op: OpKind, ty: Type, domains: &[Domain], target: &Target) -> Result<Function> {
    let guard = with_body(&unfuse(guard(op, ty)?, target)?, op, body)?;

    let mut b = Builder::new(&body.name, false);
    let mut arguments = Vec::from_iter(domains.iter().map(|_| b.parameter(ty)));
    let mut is_ordinary = b.constant(Type::I1, 1);
    for (domain, &argument) in domains.iter().zip(&arguments) {
        let is_inside = domain.test(&mut b, argument);
        is_ordinary = b.apply(OpKind::AndI, &[is_ordinary, is_inside]);
    }
    // Only some guards have a parameter for `flushes`.
    arguments.extend([is_ordinary, b.constant(Type::I1, flushes(op, ty, target).into())]);

    let result = inline_keeping_branches(&mut b, &guard, &arguments)?;
    Ok(b.finish(&[result]))
}

/// `caller`, with `body` in the place of each `op`.
pub(crate) fn with_body(caller: &Function, op: OpKind, body: &Function) -> Result<Function> {
    expand(caller, |b, inner, operands, _| Ok(if inner.kind == op { Some(b.inline(body, operands)?[0]) } else { None }))
}

/// Inlines a guard so that rare work stays off the common path, however short it is.
fn inline_keeping_branches(b: &mut Builder, guard: &Function, arguments: &[Value]) -> Result<Value> {
    let mut copier = Copier::new(guard);
    copier.bind(&guard.body.arguments, arguments);
    for op in guard.ops_in(&guard.body) {
        copier.visit(&mut Keep, b, op)?;
        // The common path of a guard's own branch computes nothing.
        if op.kind == OpKind::If && op.regions[0].ops.is_empty() {
            b.keep_branch();
        }
    }
    Ok(copier.get(guard.body.yields[0]))
}

fn guard(op: OpKind, ty: Type) -> Result<Function> {
    use OpKind::*;
    match op {
        Sin => generic_routine!(ty, edges::sin(_, _)),
        Cos => generic_routine!(ty, edges::cos(_, _)),
        Asin => generic_routine!(ty, edges::asin(_, _)),
        Acos => generic_routine!(ty, edges::acos(_, _)),
        Atan => generic_routine!(ty, edges::atan(_, _)),
        Sinh => generic_routine!(ty, edges::sinh(_, _)),
        Cosh => generic_routine!(ty, edges::cosh(_, _)),
        Tanh => generic_routine!(ty, edges::tanh(_, _)),
        Acosh => generic_routine!(ty, edges::acosh(_, _)),
        Atanh => generic_routine!(ty, edges::atanh(_, _)),
        ExpM1 => generic_routine!(ty, edges::exp_m1(_, _)),
        Log1p => generic_routine!(ty, edges::ln_1p(_, _)),
        Cbrt => generic_routine!(ty, edges::cbrt(_, _)),
        Exp => generic_routine!(ty, scaling::exp(_, _)),
        Exp2 => generic_routine!(ty, scaling::exp2(_, _)),
        Log => generic_routine!(ty, scaling::ln(_, _)),
        Log2 => generic_routine!(ty, scaling::log2(_, _)),
        Log10 => generic_routine!(ty, scaling::log10(_, _)),
        Rsqrt => generic_routine!(ty, scaling::rsqrt(_, _)),
        Erfc => generic_routine!(ty, scaling::erfc(_, _, _)),
        Hypot => generic_routine!(ty, scaling::hypot(_, _, _)),
        Pow => generic_routine!(ty, power::pow(_, _, _, _)),
        Lgamma => generic_routine!(ty, gamma::lgamma(_, _)),
        // In f64, these have stand-ins that need no guard.
        Tan => routine!(edges::tan<f32>(_, _)),
        Asinh => routine!(edges::asinh<f32>(_, _)),
        Erf => routine!(scaling::erf<f32>(_, _)),
        Atan2 => routine!(scaling::atan2<f32>(_, _, _)),
        _ => unreachable!("libclc is not asked for `{}`", op.name()),
    }
}
