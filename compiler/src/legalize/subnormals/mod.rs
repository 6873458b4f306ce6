//! Subnormal numbers, on a device that flushes them to zero.
//!
//! By default, each exact op of a kernel's own code gets a guard, but for sums, products and `fma`. That happens before
//! the math library is linked, since its code is written not to need them. [`strict`] covers all arithmetic instead.

mod dataflow;
mod order;
mod strict;

use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, F64};
use vulp_ir::{Attr, Builder, Flags, Function, Op, Result, Type, Value, Values, expand};

use self::dataflow::{Dataflow, ends_exact_function};
pub(crate) use self::strict::keep_subnormals;
use super::{derived, is_inexact_on};
use crate::passes::call_routine;
use crate::{MathLibrary, Routine, Target};

/// Guards the ops that a flushed subnormal could make wrong. An op with `afn`, as under fast-math, is left as it is.
pub(crate) fn guard_subnormals(
    kernel: &Function,
    target: &Target,
    library: &dyn MathLibrary,
) -> Result<Option<Function>> {
    if target.options.strict || !(target.flushes(F32) || target.flushes(F64)) {
        return Ok(None);
    }
    let guards = Guards { kernel, dataflow: Dataflow::of(kernel), target, library };
    let guarded = expand(kernel, |b, op, operands, to| {
        if !guards.is_needed(op) {
            return Ok(None);
        }
        // A short float is computed in f32 anyway.
        let widen = |&x: &Value| if b.ty(x).is_short() { b.convert(ExtF, x, F32) } else { x };
        let operands: Values = operands.iter().map(widen).collect();
        let result = guards.guarded(b, op, &operands)?;
        Ok(Some(b.convert(TruncF, result, to)))
    })?;
    Ok(Some(guarded))
}

/// Whether the device would flush the smallest values of `ty`, in the type that they are computed in.
pub(super) fn is_flushed(target: &Target, ty: Type) -> bool {
    ty.is_float() && ty.smallest_normal() <= F32.smallest_normal() && target.flushes(computed_in(ty))
}

fn computed_in(ty: Type) -> Type {
    if ty.is_short() { F32 } else { ty }
}

struct Guards<'a> {
    kernel: &'a Function,
    dataflow: Dataflow<'a>,
    target: &'a Target,
    library: &'a dyn MathLibrary,
}

impl Guards<'_> {
    fn is_needed(&self, op: &Op) -> bool {
        let (Some(&first), false) = (op.operands.first(), op.notes.flags.has(Flags::AFN)) else { return false };
        let result = op.results[0];
        let from = self.kernel.ty(first);
        let to = self.kernel.ty(result);
        let takes_subnormal = op.operands.iter().any(|&x| self.dataflow.may_be_subnormal(x));
        let feeds_only_sums = self.dataflow.feeds_only_sums_and_products(result);
        match op.kind {
            // Emulated f64, short floats and explicit roundings are converted on the bits.
            ExtF => to == F64 && self.target.features.float64 && is_flushed(self.target, from) && takes_subnormal,
            TruncF if to != F32 || op.attr != Attr::None => false,
            TruncF => self.target.features.float64 && self.target.flushes(F32) && !feeds_only_sums,
            _ if !is_flushed(self.target, from) => false,
            DivF | Sqrt if self.needs_no_help(op.kind, computed_in(from)) => false,
            DivF => takes_subnormal || !feeds_only_sums,
            Sqrt | Floor | Ceil | ClampF => takes_subnormal,
            AbsF | NegF => takes_subnormal && !feeds_only_sums,
            AddF | SubF => ends_exact_function(self.kernel, op),
            CmpF | MinNumF | MaxNumF | MinimumF | MaximumF => self.dataflow.may_tie_when_flushed(first, op.operands[1]),
            // `%` and the tests work on the bits, and the other roundings and integers take a subnormal to zero.
            _ => false,
        }
    }

    /// The repair for an inexact root or quotient takes subnormals too, and `device` math asks for the driver's own.
    fn needs_no_help(&self, kind: OpKind, ty: Type) -> bool {
        is_inexact_on(self.target, kind, ty) || (ty == F32 && self.target.options.device_math)
    }

    fn guarded(&self, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Value> {
        let ty = b.ty(operands[0]);
        let call = |b: &mut Builder, kind, operands: &[Value]| {
            call_routine(b, Routine::Subnormal(kind), operands, ty, self.target, self.library)
        };
        Ok(match (op.kind, operands, &op.attr) {
            (CmpF, &[x, y], &Attr::Float(predicate)) => order::compare(b, predicate, x, y),
            (MinNumF | MaxNumF, &[x, y], _) => order::extremum(b, op.kind, x, y),
            (MinimumF | MaximumF | ClampF, ..) => derived::propagating_nan(b, op.kind, operands, order::extremum),
            (AbsF | NegF, &[x], _) => change_sign(b, op.kind, x),
            (SubF, &[x, y], _) => {
                let negated = change_sign(b, NegF, y);
                call(b, AddF, &[x, negated])?
            }
            (kind, ..) => call(b, kind, operands)?,
        })
    }
}

/// `arith.negf` or `math.absf`, on the bits.
fn change_sign(b: &mut Builder, kind: OpKind, x: Value) -> Value {
    let ty = b.ty(x);
    let bits = b.bits_of(x);
    let changed = match kind {
        NegF => b.with_constant(XorI, bits, ty.sign_bit()),
        _ => b.with_constant(AndI, bits, !ty.sign_bit()),
    };
    b.convert(Bitcast, changed, ty)
}
