//! Rewrites ops into forms that the target computes correctly.
//!
//! Afterwards an op meets only operands for which its SPIR-V instruction is defined and, on this target, right.

mod atomics;
mod builtins;
mod conversions;
mod derived;
mod estimates;
mod floats;
mod integers;
mod opaque;
mod products;
mod roots;
mod rounding;
mod short_memory;
mod short_types;
mod single_lanes;
mod specials;
mod subgroups;
mod subnormals;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Function, Op, Result, Type, expand};

pub(crate) use self::atomics::swap_floats;
pub(crate) use self::derived::expand_derived;
pub(crate) use self::estimates::settle_estimates;
pub(crate) use self::floats::floats_to_bits;
pub(crate) use self::opaque::{hide, keep_intermediates};
pub(crate) use self::products::sign_products;
pub(crate) use self::short_memory::{short_accesses, short_atomics};
pub(crate) use self::short_types::widen_short_types;
pub(crate) use self::single_lanes::use_single_lanes;
pub(crate) use self::specials::guard_specials;
pub(crate) use self::subgroups::narrow_subgroup_ops;
pub use self::subnormals::watches_subnormals;
pub(crate) use self::subnormals::{guard_subnormals, keep_subnormals, link_subnormal};
use crate::fast_math::{is_fast, needs_no_repair};
use crate::link::call_routine;
use crate::regions::expand_chosen;
use crate::{Context, Routine, Target};

/// Keeps from each instruction the operands for which it is undefined or wrong.
pub(crate) fn guard_operands(kernel: &Function, target: &Target) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| {
        Ok(match op.kind {
            Sqrt if !is_fast(op) && roots::needs_guard(kernel, op, target) => Some(roots::guard(b, op, operands[0])),
            _ if needs_no_repair(op, ty) => None,
            // The probes ran these with `NoContraction`. Without it a driver may settle for the precision of an f32.
            DivF | Sqrt | Fma if ty == Type::F64 && is_fast(op) => {
                Some(b.single(op.kind, operands, op.attr.clone(), ty))
            }
            Floor | Ceil | Trunc | Round | RoundEven => Some(rounding::repair(b, op.kind, operands[0], target)),
            kind if kind.is_inexact() && !is_fast(op) => builtins::guard(b, kind, operands),
            FPToSI if op.is_in_range() => None,
            FPToSI | FPToUI | UIToFP => conversions::guard(b, op.kind, operands, ty, &target.quirks),
            _ => integers::guard(b, op.kind, operands, ty, &target.quirks),
        })
    })
}

/// The same for integer arithmetic alone, which is all that emulation adds to a legal kernel.
pub(crate) fn guard_integers(kernel: &Function, target: &Target) -> Result<Function> {
    expand(kernel, |b, op, operands, ty| Ok(integers::guard(b, op.kind, operands, ty, &target.quirks)))
}

/// Takes from the library the exact ops that the device has no right instruction for.
pub(crate) fn link_missing(kernel: &Function, context: Context<'_>) -> Result<Option<Function>> {
    link_chosen(kernel, context, |target, kind, ty| match kind {
        // `OpFRem` may be computed as `x - y * trunc(x / y)`.
        RemF | IPowI | ProductError => true,
        Fma => target.soft_fma(ty) || (ty == Type::F32 && target.soft_f32()),
        _ => false,
    })
}

/// Takes from the library the roots and quotients that the device rounds wrongly.
pub(crate) fn link_corrected(kernel: &Function, context: Context<'_>) -> Result<Option<Function>> {
    link_chosen(kernel, context, needs_correction)
}

/// Whether the driver's `kind` is a few ulp off, and that is to be repaired.
fn needs_correction(target: &Target, kind: OpKind, ty: Type) -> bool {
    match (kind, ty) {
        (Sqrt, Type::F32) => target.quirks.wide_sqrt_f32 && !target.options.device_math,
        (DivF, Type::F32) => target.quirks.wide_division_f32 && !target.options.device_math,
        (Sqrt, _) => (target.quirks.wide_sqrt_f64 || target.quirks.rough_sqrt_f64) && target.features.float64,
        (DivF, _) => (target.quirks.wide_division_f64 || target.quirks.rough_division_f64) && target.features.float64,
        _ => false,
    }
}

/// Replaces the ops that `picks` chooses, by their kind and type, with the library's routines, unless their flags
/// say that the device's will do. `None` if there are none.
fn link_chosen(
    kernel: &Function,
    context: Context<'_>,
    picks: impl Fn(&Target, OpKind, Type) -> bool,
) -> Result<Option<Function>> {
    let is_chosen = |op: &Op| {
        let Some(&result) = op.results.first() else { return false };
        let ty = kernel.ty(result);
        picks(context.target, op.kind, ty) && !needs_no_repair(op, ty)
    };
    expand_chosen(kernel, is_chosen, |b, op, operands, ty| call_routine(b, Routine::Op(op.kind), operands, ty, context))
}
