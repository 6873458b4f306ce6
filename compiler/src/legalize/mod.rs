//! Rewrites ops into forms that the target computes correctly.
//!
//! Afterwards an op meets only operands for which its SPIR-V instruction is defined and, on this target, right.

mod conversions;
mod derived;
mod floats;
mod integers;
mod opaque;
mod rounding;
mod short_types;
mod sqrt;

pub(crate) use opaque::{hide_sources, hide_zeros};

use crate::ir::{Builder, Function, Op, OpKind, Type, Value, expand};
use crate::passes::call_routine;
use crate::{MathLibrary, Result, Routine, Target};

/// An op to legalise, with its new operands and its result's type.
struct Site<'a> {
    op: &'a Op,
    operands: &'a [Value],
    ty: Type,
    target: &'a Target,
}

type Rule = fn(&mut Builder, &Site<'_>) -> Option<Value>;

/// The rules of one stage may emit ops that need a later one.
const STAGES: [&[Rule]; 2] =
    [&[rounding::repair, sqrt::repair, conversions::guard, integers::guard], &[floats::expand_to_bits]];

pub(crate) fn legalize(function: &Function, target: &Target, library: &dyn MathLibrary) -> Result<Function> {
    let function = short_types::widen(&apply(function, &[derived::expand], target)?, target, library)?;
    // `OpFRem` may be computed as `x - y * trunc(x / y)`.
    let in_software = |op: &Op| {
        matches!(op.kind, OpKind::RemF | OpKind::IPowI)
            || (op.kind == OpKind::Fma && target.soft_fma(function.ty(op.results[0])))
    };
    let call = |b: &mut Builder, op: &Op, operands: &[Value], ty| {
        in_software(op).then(|| call_routine(b, Routine::Op(op.kind), operands, ty, target, library)).transpose()
    };
    let with_routines =
        if function.walk(&function.body).any(in_software) { expand(&function, call)? } else { function };
    STAGES.iter().try_fold(with_routines, |function, rules| apply(&function, rules, target))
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
