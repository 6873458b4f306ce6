//! Computes each expression once.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::ir::{Attr, Builder, Copier, Function, Op, OpKind, Rewrite, Scope, Type, Value, Values, rewrite};

pub fn cse(function: &Function) -> Result<Function> {
    // Only in a kernel is a buffer known not to be written through another name.
    let is_constant =
        |&buffer: &Value| function.is_kernel && !function.ty(buffer).is_scalar() && !function.may_write(buffer);
    let constant_buffers = function.body.arguments.iter().copied().filter(is_constant).collect();
    let known = FxHashMap::with_capacity_and_hasher(function.op_count(), Default::default());
    rewrite(function, &mut Cse { constant_buffers, known })
}

struct Cse {
    constant_buffers: FxHashSet<Value>,
    known: FxHashMap<(OpKind, Values, Attr, Type), (Value, Scope)>,
}

impl Rewrite for Cse {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let repeatable = copier.source.is_speculatable(op)
            || (op.kind == OpKind::Load && self.constant_buffers.contains(&op.operands[0]));
        if !repeatable || op.kind == OpKind::Constant {
            return copier.keep(self, b, op, operands);
        }

        let ty = copier.source.ty(op.results[0]);
        let mut key = Values::from(operands);
        if op.kind.is_commutative() {
            key.sort();
        }
        let entry = self.known.entry((op.kind, key, op.attr.clone(), ty));
        let compute = |b: &mut Builder| (b.single(op.kind, operands, op.attr.clone(), ty), b.scope());
        let known = entry.or_insert_with(|| compute(b));
        if !b.sees(known.1) {
            *known = compute(b);
        }
        Ok([known.0][..].into())
    }
}
