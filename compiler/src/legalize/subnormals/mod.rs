//! Subnormal numbers, on a device that flushes them to zero.
//!
//! A kernel's own code keeps them, unless an op has the flag `afn`, as under fast-math. That is seen to before the math
//! library is linked, since its code is written not to need it. [`strict`] covers the library too.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`magnitudes`] | Finds the values that cannot be subnormal |
//! | [`stretches`] | Gathers sums, products and FMAs |
//! | [`watch`], [`keys`] | Choose and build a stretch's test |
//! | [`tape`] | Does a stretch again exactly |
//! | [`order`], and this one | Guard the other ops, one by one |
//! | [`rewrite`] | Puts it all together |

mod keys;
mod magnitudes;
mod order;
mod rewrite;
mod stretches;
mod strict;
mod tape;
mod watch;

use std::borrow::Cow;

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, F64};
use vulp_ir::{Attr, Builder, Flags, Function, MAX_DEPTH, Op, Result, Rounding, Type, Value, Values};

pub(super) use self::keys::is_tiny_term;
use self::magnitudes::Magnitudes;
pub(crate) use self::strict::keep_subnormals;
use super::floats::change_sign;
use super::{derived, needs_correction};
use crate::fast_math::needs_no_repair;
use crate::link::{call_routine, computed_in, multiply_and_add};
use crate::regions::{depth, expand_chosen};
use crate::{Context, Routine, Target};

/// No rare path nests deeper than this.
const RARE_PATH_DEPTH: usize = 8;

/// Guards the ops that a flushed subnormal could make wrong.
pub(crate) fn guard_subnormals(kernel: &Function, context: Context<'_>) -> Result<Option<Function>> {
    let target = context.target;
    if target.options.strict || !(target.flushes(F32) || target.flushes(F64)) {
        return Ok(None);
    }
    let is_unsettled = |op: &Op| op.kind == MulAdd && !op.notes.flags.has(Flags::AFN);
    let settled =
        expand_chosen(kernel, is_unsettled, |b, op, operands, _| Ok(multiply_and_add(b, op, operands, target)))?;
    let mut kernel = settled.map_or(Cow::Borrowed(kernel), Cow::Owned);
    // A rare path must not count against the depth that a kernel is allowed.
    if depth(&kernel, &kernel.body) + RARE_PATH_DEPTH > MAX_DEPTH {
        kernel.to_mut().is_lowered = true;
    }
    rewrite::with_guards(&kernel, context).map(Some)
}

/// Whether `kernel` has sums or products that cost more on `target` than on a device that keeps subnormals.
pub fn watches_subnormals(kernel: &Function, target: &Target) -> bool {
    let is_watched = |op: &Op| {
        let kind = if let Attr::Combine(Some(combiner)) = op.attr { combiner } else { op.kind };
        let is_exact = matches!(kind, AddF | SubF | MulF | Fma | MulAdd) && !op.notes.flags.has(Flags::AFN);
        is_exact && is_flushed(target, kernel.ty(op.results[0]))
    };
    !target.options.strict && kernel.all_ops().any(is_watched)
}

/// Guards the quotients, roots and conversions that get subnormals wrong where flushing does not explain it. The math
/// library does not expect that, so this comes after it is linked. `None` if there are none.
pub(crate) fn link_subnormal(kernel: &Function, context: Context<'_>) -> Result<Option<Function>> {
    let is_chosen = |op: &Op| {
        let (Some(&first), &[result]) = (op.operands.first(), &op.results[..]) else { return false };
        let to = kernel.ty(result);
        let is_exact = !op.notes.flags.has(Flags::AFN) && !needs_no_repair(op, to);
        is_exact && loses_subnormals(context.target, op.kind, kernel.ty(first), to)
    };
    expand_chosen(kernel, is_chosen, |b, op, operands, _| {
        let ty = b.ty(operands[0]);
        call_routine(b, Routine::Subnormal(op.kind), operands, ty, context)
    })
}

/// Whether [`link_subnormal`] must guard an op from a `from` to a `to`.
fn loses_subnormals(target: &Target, kind: OpKind, from: Type, to: Type) -> bool {
    let (Some(quirks), Some(_)) = (target.operand_quirks(from), target.operand_quirks(to)) else { return false };
    match kind {
        DivF | Sqrt if needs_correction(target, kind, from) || (from == F32 && target.options.device_math) => false,
        DivF => quirks.subnormal_quotients,
        Sqrt => quirks.subnormal_roots,
        // Where f32 is flushed, each conversion that needs a guard has one already.
        ExtF | TruncF => target.quirks.subnormal_conversions && !target.flushes(F32),
        _ => false,
    }
}

/// Whether the device would flush the smallest values of `ty`, in the type that they are computed in.
pub(super) fn is_flushed(target: &Target, ty: Type) -> bool {
    ty.is_float() && ty.smallest_normal() <= F32.smallest_normal() && target.flushes(computed_in(ty))
}

/// What replaces `op`, which is in no stretch. `None` if it needs no guard.
fn guarded(
    b: &mut Builder,
    kernel: &Function,
    op: &Op,
    operands: &[Value],
    magnitudes: &Magnitudes<'_>,
    context: Context<'_>,
) -> Result<Option<Value>> {
    if !needs_guard(kernel, op, magnitudes, context.target) {
        return Ok(None);
    }
    // A short float is computed in f32 anyway.
    let operands: Values = operands.iter().map(|&x| b.convert(ExtF, x, computed_in(b.ty(x)))).collect();
    let result = guard(b, op, &operands, context)?;
    Ok(Some(b.convert(TruncF, result, kernel.ty(op.results[0]))))
}

/// Whether flushing could change the result of `op`.
fn needs_guard(kernel: &Function, op: &Op, magnitudes: &Magnitudes<'_>, target: &Target) -> bool {
    if op.operands.is_empty() || op.results.len() != 1 || op.notes.flags.has(Flags::AFN) {
        return false;
    }
    let first = op.operands[0];
    let from = kernel.ty(first);
    let to = kernel.ty(op.results[0]);
    let takes_subnormal = op.operands.iter().any(|&x| magnitudes.may_be_subnormal(x));
    let gives_subnormal = magnitudes.may_be_subnormal(op.results[0]);

    match op.kind {
        // Emulated f64, short floats and explicit roundings are converted on the bits.
        ExtF => to == F64 && target.features.float64 && is_flushed(target, from) && takes_subnormal,
        TruncF if to != F32 || op.attr != Attr::None => false,
        TruncF => target.features.float64 && target.flushes(F32) && gives_subnormal,
        _ if !is_flushed(target, from) => false,
        // The repair for an inexact root or quotient takes subnormals too.
        DivF | Sqrt if needs_correction(target, op.kind, computed_in(from)) => false,
        DivF | Sqrt if loses_subnormals(target, op.kind, computed_in(from), computed_in(to)) => false,
        // `device` math asks for the driver's own.
        DivF | Sqrt if computed_in(from) == F32 && target.options.device_math => false,
        DivF => takes_subnormal || gives_subnormal,
        Sqrt | Floor | Ceil | ClampF | AbsF | NegF => takes_subnormal,
        // These are here only in a short type.
        AddF | SubF | MulF => true,
        CmpF | MinNumF | MaxNumF | MinimumF | MaximumF => magnitudes.may_tie_when_flushed(first, op.operands[1]),
        // `%` and the tests work on the bits, and the other roundings and integers take a subnormal to zero.
        _ => false,
    }
}

/// Computes `op` in a way that is right for subnormals.
fn guard(b: &mut Builder, op: &Op, operands: &[Value], context: Context<'_>) -> Result<Value> {
    Ok(match (op.kind, operands, &op.attr) {
        (CmpF, &[x, y], &Attr::Float(predicate)) => order::compare(b, predicate, x, y),
        (MinNumF | MaxNumF, &[x, y], _) => order::extremum(b, op.kind, x, y),
        (MinimumF | MaximumF | ClampF, ..) => derived::propagating_nan(b, op.kind, operands, order::extremum),
        (kind, ..) => compute_exactly(b, kind, operands, context)?,
    })
}

/// The same for an op that has no attribute, from the library or on the bits.
fn compute_exactly(b: &mut Builder, kind: OpKind, operands: &[Value], context: Context<'_>) -> Result<Value> {
    let ty = b.ty(operands[0]);
    match (kind, operands) {
        (AbsF | NegF, &[x]) => Ok(change_sign(b, kind, x)),
        (SubF, &[x, y]) => {
            let negated = change_sign(b, NegF, y);
            call_routine(b, Routine::Subnormal(AddF), &[x, negated], ty, context)
        }
        (Fma, &[x, y, z]) => {
            let rounding = b.constant(Type::I32, Rounding::NearestEven as u64);
            call_routine(b, Routine::RoundedFma, &[x, y, z, rounding], ty, context)
        }
        _ => call_routine(b, Routine::Subnormal(kind), operands, ty, context),
    }
}
