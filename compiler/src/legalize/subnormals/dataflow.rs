//! Where a subnormal can come from, and where it would be noticed. Elsewhere an op needs no guard.
//!
//! Both rest on sums and products having no guards: a device that flushes gives none from them, and takes none in.

use rustc_hash::FxHashSet;
use vulp_ir::OpKind::*;
use vulp_ir::{Function, Op, Type, Value};

use super::computed_in;
use crate::legalize::opaque::hidden_bits;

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
        for op in kernel.walk(&kernel.body) {
            if is_sum_or_product(kernel, op) {
                dataflow.never_subnormal.extend(&op.results);
                continue;
            }
            if dataflow.gives_no_subnormal(op) {
                dataflow.never_subnormal.extend(&op.results);
            }
            dataflow.used_exactly.extend(op.uses());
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
        let is_far_from_zero = |value| {
            let is_nonzero =
                self.kernel.constant_bits(value).is_some_and(|bits| self.kernel.ty(value).float(bits) != 0.0);
            is_nonzero && !self.may_be_subnormal(value)
        };
        let has_subnormal = self.may_be_subnormal(x) || self.may_be_subnormal(y);
        x != y && has_subnormal && !is_far_from_zero(x) && !is_far_from_zero(y)
    }

    fn gives_no_subnormal(&self, op: &Op) -> bool {
        let &[result] = &op.results[..] else { return false };
        let ty = self.kernel.ty(result);
        let are_clear = |values: &[Value]| values.iter().all(|&value| !self.may_be_subnormal(value));
        let is_clear_constant =
            |value| self.kernel.constant_bits(value).is_some_and(|bits| !is_subnormal(ty, ty.float(bits)));
        match op.kind {
            // An 8-bit float may round a zero up to its smallest value.
            _ if !ty.is_float() || matches!(ty, Type::F8(_)) => false,
            Constant => is_clear_constant(result),
            SIToFP | UIToFP | Sqrt | Floor | Ceil | Trunc | Round | RoundEven => true,
            ExtF => {
                let has_short_range = self.kernel.ty(op.operands[0]).smallest_normal() > Type::F32.smallest_normal();
                ty == Type::F64 || has_short_range || are_clear(&op.operands)
            }
            AbsF | NegF | MinNumF | MaxNumF | MinimumF | MaximumF | ClampF => are_clear(&op.operands),
            CopySign => are_clear(&op.operands[..1]),
            Select => are_clear(&op.operands[1..]),
            Bitcast => hidden_bits(self.kernel, result).is_some_and(|bits| {
                is_clear_constant(bits) || self.kernel.operands_of(bits, Bitcast).is_some_and(are_clear)
            }),
            _ => false,
        }
    }
}

/// Whether `number` is subnormal in the type that a `ty` is computed in.
fn is_subnormal(ty: Type, number: f64) -> bool {
    number != 0.0 && number.abs() < computed_in(ty).smallest_normal()
}

fn is_sum_or_product(kernel: &Function, op: &Op) -> bool {
    matches!(op.kind, AddF | SubF | MulF) && !ends_exact_function(kernel, op)
}

/// Whether a sum is the last step of `fract`, or adjusts a remainder as `rem_euclid` and PyTorch's `remainder` do.
pub(super) fn ends_exact_function(kernel: &Function, op: &Op) -> bool {
    let is_fract = op.kind == SubF && kernel.operands_of(op.operands[1], Trunc) == Some(&op.operands[..1]);
    let takes_remainder = op.operands.iter().any(|&x| kernel.operands_of(x, RemF).is_some());
    is_fract || (op.kind != MulF && takes_remainder)
}
