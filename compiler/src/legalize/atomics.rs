//! Does the atomics on floats that the device lacks, by compare-and-swap.
//!
//! Only integers can be compared and swapped, so memory that such an op works on becomes memory of integers. Where the
//! device's own sum may flush subnormals, only the terms that it could get wrong are swapped in, through a view.

use rustc_hash::FxHashSet;
use vulp_ir::OpKind::{self, *};
use vulp_ir::{
    Attr, Builder, Copier, Element, Function, IntPredicate, Op, Result, Rewrite, Type, Value, Values,
    rewrite_with_parameters, update_by_swapping,
};

use super::subnormals::is_tiny_term;
use crate::Target;

/// `None` if the device has every atomic that the kernel needs.
pub(crate) fn swap_floats(kernel: &Function, target: &Target) -> Result<Option<Function>> {
    let is_missing = |op: &&Op| {
        let ty = kernel.ty(op.results[0]);
        let is_native = op.attr == Attr::Combine(Some(AddF)) && target.adds_atomically(ty, kernel.ty(op.operands[1]));
        ty.is_float() && !is_native
    };
    let missing = kernel.all_ops().filter(|op| op.kind == AtomicRmw).filter(is_missing);
    let memrefs = FxHashSet::from_iter(missing.map(|op| op.operands[1]));
    // `DenormPreserve` does not cover atomics, and a GPU's are done in its caches, by other hardware than the probes try.
    let may_flush = target.flushes(Type::F32) || !target.tuning.is_cpu;
    let flushes = may_flush && kernel.all_ops().any(|op| adds_f32_in_buffer(kernel, op));
    if memrefs.is_empty() && !flushes {
        return Ok(None);
    }
    let mut retyper = Retyper { memrefs, flushes };
    let types = Vec::from_iter(kernel.body.arguments.iter().map(|&old| retyper.new_type(kernel, old)));
    rewrite_with_parameters(kernel, &types, &mut retyper).map(Some)
}

fn adds_f32_in_buffer(kernel: &Function, op: &Op) -> bool {
    let is_sum = op.kind == AtomicRmw && op.attr == Attr::Combine(Some(AddF));
    is_sum && kernel.ty(op.results[0]) == Type::F32 && !kernel.ty(op.operands[1]).is_shared()
}

struct Retyper {
    /// Those that become integers.
    memrefs: FxHashSet<Value>,
    /// Whether the device's own f32 sum may flush.
    flushes: bool,
}

impl Retyper {
    fn new_type(&self, kernel: &Function, value: Value) -> Type {
        let ty = kernel.ty(value);
        if !self.memrefs.contains(&value) {
            return ty;
        }
        let bits = ty.stored().ty().as_int().stored();
        match ty.count() {
            Some(count) => Type::array(bits, count, ty.is_shared()),
            None => Type::buffer(bits),
        }
    }
}

impl Rewrite for Retyper {
    fn rewrite(&mut self, copier: &mut Copier<'_>, b: &mut Builder, op: &Op, operands: &[Value]) -> Result<Values> {
        let source = copier.source;
        let result = match (op.kind, operands) {
            (Alloca, _) => b.single(Alloca, operands, Attr::None, self.new_type(source, op.results[0])),
            (Load, &[memref, index]) if self.memrefs.contains(&op.operands[0]) => {
                let bits = b.load(memref, index);
                b.convert(Bitcast, bits, source.ty(op.results[0]))
            }
            (Store, &[value, memref, index]) if self.memrefs.contains(&op.operands[1]) => {
                let bits = b.bits_of(value);
                return copier.keep(self, b, op, &[bits, memref, index]);
            }
            (AtomicRmw, &[value, memref, index]) if self.memrefs.contains(&op.operands[1]) => {
                let ty = b.ty(value);
                let bits = b.bits_of(value);
                let old = match op.attr {
                    Attr::Combine(Some(kind)) => swap_in(b, kind, value, memref, index)?,
                    // A plain exchange needs no loop.
                    _ => b.single(AtomicRmw, &[bits, memref, index], Attr::Combine(None), b.ty(bits)),
                };
                b.convert(Bitcast, old, ty)
            }
            (AtomicRmw, &[term, memref, index]) if self.flushes && adds_f32_in_buffer(source, op) => {
                add_despite_flushing(b, term, memref, index)?
            }
            _ => return copier.keep(self, b, op, operands),
        };
        Ok([result][..].into())
    }
}

/// Combines the float `value` into the bits at `index` of `words`, and returns the old bits.
fn swap_in(b: &mut Builder, kind: OpKind, value: Value, words: Value, index: Value) -> Result<Value> {
    update_by_swapping(b, words, index, |b, old| {
        let old = b.convert(Bitcast, old, b.ty(value));
        let new = b.apply(kind, &[old, value]);
        b.bits_of(new)
    })
}

/// Adds an f32 to a buffer's element. The device's own atomic is right unless the term is tiny, or is a zero, which must leave
/// a subnormal as it is.
fn add_despite_flushing(b: &mut Builder, term: Value, buffer: Value, index: Value) -> Result<Value> {
    let bits = b.bits_of(term);
    let magnitude = b.with_constant(AndI, bits, !Type::F32.sign_bit());
    // LLVM would turn a comparison with a literal zero back into one of floats.
    let zero = b.single(OpaqueZero, &[], Attr::None, Type::I32);
    let is_zero = b.cmpi(IntPredicate::Eq, magnitude, zero);
    let is_tiny = is_tiny_term(b, term);
    let is_rare = b.apply(OrI, &[is_zero, is_tiny]);

    let rare = b.region(&[], |b, _| {
        let words = b.view(buffer, Element::I32);
        // A zero changes only −0, to itself. That takes one swap, however many others are adding.
        let of_zero = b.region(&[], |b, _| {
            let minus_zero = b.constant(Type::I32, Type::F32.sign_bit());
            Ok([b.single(CompareExchange, &[bits, words, index, minus_zero], Attr::None, Type::I32)][..].into())
        })?;
        let of_tiny = b.region(&[], |b, _| Ok([swap_in(b, AddF, term, words, index)?][..].into()))?;
        let old = b.branch(is_zero, of_zero, of_tiny)[0];
        Ok([b.convert(Bitcast, old, Type::F32)][..].into())
    })?;
    let common = b.region(&[], |b, _| Ok([b.atomic(Some(AddF), term, buffer, index)][..].into()))?;
    Ok(b.branch(is_rare, rare, common)[0])
}
