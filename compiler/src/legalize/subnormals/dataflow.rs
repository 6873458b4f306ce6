//! Finds where a subnormal can come from, and where it would be noticed. Elsewhere an op needs no guard.
//!
//! Both rest on sums and products having no guards: on a device that flushes, they give no subnormal, and take one for
//! zero anyway.

use rustc_hash::FxHashSet;
use vulp_ir::OpKind::*;
use vulp_ir::{Function, Op, Type, Value};

use crate::legalize::floats::is_nonzero_constant;
use crate::legalize::opaque::hidden_bits;
use crate::link::computed_in;

/// What is known of each value of a kernel.
pub(super) struct Dataflow<'a> {
    kernel: &'a Function,
    never_subnormal: FxHashSet<Value>,
    /// The values that something besides a sum or a product uses.
    used_exactly: FxHashSet<Value>,
}

impl<'a> Dataflow<'a> {
    pub(super) fn of(kernel: &'a Function) -> Self {
        let used_exactly = kernel.body.yields.iter().copied().collect();
        let mut dataflow = Self { kernel, never_subnormal: FxHashSet::default(), used_exactly };
        for op in kernel.all_ops() {
            let is_unguarded = is_sum_or_product(kernel, op);
            if is_unguarded || dataflow.gives_no_subnormal(op) {
                dataflow.never_subnormal.extend(&op.results);
            }
            if !is_unguarded {
                dataflow.used_exactly.extend(op.uses());
            }
        }
        dataflow
    }

    pub(super) fn may_be_subnormal(&self, value: Value) -> bool {
        !self.never_subnormal.contains(&value)
    }

    pub(super) fn feeds_only_sums_and_products(&self, value: Value) -> bool {
        !self.used_exactly.contains(&value)
    }

    /// Whether flushing could make two different numbers equal. It keeps the order of any others.
    pub(super) fn may_tie_when_flushed(&self, x: Value, y: Value) -> bool {
        let is_far_from_zero = |value| is_nonzero_constant(self.kernel, value) && !self.may_be_subnormal(value);
        let has_subnormal = self.may_be_subnormal(x) || self.may_be_subnormal(y);
        x != y && has_subnormal && !is_far_from_zero(x) && !is_far_from_zero(y)
    }

    /// Whether the result of `op` is known not to be subnormal, from what is known of its operands.
    fn gives_no_subnormal(&self, op: &Op) -> bool {
        let &[result] = &op.results[..] else { return false };
        let ty = self.kernel.ty(result);
        let none_subnormal = |values: &[Value]| values.iter().all(|&value| !self.may_be_subnormal(value));
        let is_safe_constant =
            |value| self.kernel.constant_bits(value).is_some_and(|bits| !is_subnormal(ty, ty.float(bits)));
        match op.kind {
            // An 8-bit float may round a zero up to its smallest value.
            _ if !ty.is_float() || matches!(ty, Type::F8(_)) => false,
            Constant => is_safe_constant(result),
            SIToFP | UIToFP | Sqrt | Floor | Ceil | Trunc | Round | RoundEven => true,
            ExtF => {
                let has_short_range = self.kernel.ty(op.operands[0]).smallest_normal() > Type::F32.smallest_normal();
                ty == Type::F64 || has_short_range || none_subnormal(&op.operands)
            }
            AbsF | NegF | MinNumF | MaxNumF | MinimumF | MaximumF | ClampF => none_subnormal(&op.operands),
            CopySign => none_subnormal(&op.operands[..1]),
            Select => none_subnormal(&op.operands[1..]),
            // A hidden value is still the value that it was made from.
            Bitcast => hidden_bits(self.kernel, result).is_some_and(|bits| {
                is_safe_constant(bits) || self.kernel.operands_of(bits, Bitcast).is_some_and(none_subnormal)
            }),
            _ => false,
        }
    }
}

/// Whether `number` is subnormal in the type that a `ty` is computed in.
fn is_subnormal(ty: Type, number: f64) -> bool {
    number != 0.0 && number.abs() < computed_in(ty).smallest_normal()
}

/// Whether `op` is a sum or product of the usual kind, which gets no guard.
fn is_sum_or_product(kernel: &Function, op: &Op) -> bool {
    matches!(op.kind, AddF | SubF | MulF) && !ends_exact_function(kernel, op)
}

/// Whether a sum is the last step of `fract`, or adjusts a remainder as `rem_euclid` and PyTorch's `remainder` do.
pub(super) fn ends_exact_function(kernel: &Function, op: &Op) -> bool {
    let is_fract = op.kind == SubF && kernel.operands_of(op.operands[1], Trunc) == Some(&op.operands[..1]);
    let takes_remainder = op.operands.iter().any(|&x| kernel.operands_of(x, RemF).is_some());
    is_fract || (op.kind != MulF && takes_remainder)
}
