//! Rewrites ops into forms that the target computes correctly.
//!
//! Afterwards an op meets only operands for which its SPIR-V instruction is defined and, on this target, right.

mod atomics;
mod conversions;
mod derived;
mod floats;
mod integers;
mod opaque;
mod rounding;
mod short_types;
mod subgroups;
mod subnormals;

pub(crate) use atomics::swap_floats;
pub(crate) use opaque::{hide, keep_intermediates};
pub(crate) use short_types::widen_short_types;
pub(crate) use subgroups::narrow_subgroup_ops;
pub(crate) use subnormals::{guard_subnormals, keep_subnormals};

use vulp_ir::{Builder, Function, Op, OpKind, Result, Type, Value, expand};

use crate::passes::call_routine;
use crate::{MathLibrary, Routine, Target};

/// An op to legalise, with its new operands and its result's type.
struct Site<'a> {
    op: &'a Op,
    operands: &'a [Value],
    ty: Type,
    target: &'a Target,
}

type Rule = fn(&mut Builder, &Site<'_>) -> Option<Value>;

/// Writes the ops that SPIR-V lacks in terms of others, such as `arith.ceildivsi`.
pub(crate) fn expand_derived(kernel: &Function, target: &Target) -> Result<Function> {
    apply(kernel, &[derived::expand], target)
}

/// Takes from the library the exact ops that the device has no right instruction for.
pub(crate) fn link_missing(kernel: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Option<Function>> {
    // `OpFRem` may be computed as `x - y * trunc(x / y)`.
    let is_missing = |kind, ty| {
        matches!(kind, OpKind::RemF | OpKind::IPowI)
            || (kind == OpKind::Fma && (target.soft_fma(ty) || (ty == Type::F32 && target.soft_f32())))
    };
    with_routines(kernel, is_missing, target, library)
}

/// Takes from the library the roots and quotients that the device rounds wrongly.
pub(crate) fn link_corrected(
    kernel: &Function,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<Option<Function>> {
    with_routines(kernel, |kind, ty| is_inexact_on(target, kind, ty), target, library)
}

/// Keeps from each instruction the operands for which it is undefined or wrong.
pub(crate) fn guard_operands(kernel: &Function, target: &Target) -> Result<Function> {
    apply(kernel, &[rounding::repair, conversions::guard, integers::guard], target)
}

/// Does the ops whose point is a sign or a NaN on the bits. [`guard_operands`] makes some of those.
pub(crate) fn floats_to_bits(kernel: &Function, target: &Target) -> Result<Function> {
    apply(kernel, &[floats::expand_to_bits], target)
}

/// Whether the driver's `kind` is a few ulp off, and that is to be repaired.
fn is_inexact_on(target: &Target, kind: OpKind, ty: Type) -> bool {
    match (kind, ty) {
        (OpKind::Sqrt, Type::F32) => target.quirks.wide_sqrt_f32 && !target.options.device_math,
        (OpKind::DivF, Type::F32) => target.quirks.wide_division_f32 && !target.options.device_math,
        (OpKind::Sqrt, _) => target.quirks.wide_sqrt_f64 && target.features.float64,
        (OpKind::DivF, _) => target.quirks.wide_division_f64 && target.features.float64,
        _ => false,
    }
}

/// Replaces the ops that `is_chosen` picks, by their kind and type, with the library's routines.
fn with_routines(
    function: &Function,
    is_chosen: impl Fn(OpKind, Type) -> bool,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<Option<Function>> {
    if !function
        .walk(&function.body)
        .any(|op| op.results.first().is_some_and(|&result| is_chosen(op.kind, function.ty(result))))
    {
        return Ok(None);
    }
    let linked = expand(function, |b, op, operands, ty| {
        is_chosen(op.kind, ty).then(|| call_routine(b, Routine::Op(op.kind), operands, ty, target, library)).transpose()
    })?;
    Ok(Some(linked))
}

/// Legalises what was added to a kernel that was legal, if that is integer arithmetic.
pub(crate) fn guard_integers(function: &Function, target: &Target) -> Result<Function> {
    apply(function, &[integers::guard], target)
}

fn apply(function: &Function, rules: &[Rule], target: &Target) -> Result<Function> {
    expand(function, |b, op, operands, ty| {
        let site = Site { op, operands, ty, target };
        Ok(rules.iter().find_map(|rule| rule(b, &site)))
    })
}
