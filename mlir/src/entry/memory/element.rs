//! Loads, stores and atomics on one scalar of an array, which may hold it in a wider type or as its bits.

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Result, Type, Value, Values, update_by_swapping};

/// One element of an array, which holds a `ty`.
#[derive(Clone, Copy)]
pub(super) struct ArrayElement {
    pub array: Value,
    pub index: Value,
    pub ty: Type,
}

impl ArrayElement {
    /// A `ty`, as the array holds it.
    fn packed(self, b: &mut Builder, value: Value) -> Value {
        let packed = b.pack(value);
        b.convert(Bitcast, packed, b.ty(self.array).stored().ty())
    }

    /// The reverse.
    fn unpacked(self, b: &mut Builder, stored: Value) -> Value {
        let stored = b.convert(Bitcast, stored, self.ty.stored().ty());
        b.unpack(stored, self.ty)
    }

    pub(super) fn load(self, b: &mut Builder) -> Value {
        let stored = b.load(self.array, self.index);
        self.unpacked(b, stored)
    }

    pub(super) fn store(self, b: &mut Builder, value: Value) {
        let stored = self.packed(b, value);
        b.store(stored, self.array, self.index);
    }

    /// Appends the atomic op `kind`, on words as the array holds them. Only a compare-exchange has an `expected` word.
    pub(super) fn atomic(
        self,
        b: &mut Builder,
        kind: OpKind,
        attr: Attr,
        word: Value,
        expected: Option<Value>,
    ) -> Value {
        let index = b.convert(IndexCastUI, self.index, Type::Index);
        let operands: Values = [word, self.array, index].into_iter().chain(expected).collect();
        b.single(kind, &operands, attr, b.ty(word))
    }

    /// Combines `value` into an element that no other invocation sees, and returns what it held.
    pub(super) fn update(self, b: &mut Builder, kind: Option<OpKind>, value: Value) -> Value {
        let old = self.load(b);
        let new = combine(b, kind, old, value);
        self.store(b, new);
        old
    }

    /// The same, for one that others may update too.
    pub(super) fn update_atomically(self, b: &mut Builder, kind: Option<OpKind>, value: Value) -> Result<Value> {
        let has_instruction = kind.is_none() || (matches!(self.ty, Type::I32 | Type::I64) && kind != Some(MulI));
        let old = if has_instruction {
            let word = self.packed(b, value);
            self.atomic(b, AtomicRmw, Attr::Combine(kind), word, None)
        } else {
            update_by_swapping(b, self.array, self.index, |b, old| {
                let old = self.unpacked(b, old);
                let new = combine(b, kind, old, value);
                self.packed(b, new)
            })?
        };
        Ok(self.unpacked(b, old))
    }
}

/// Applies the op `kind`. Without one, `value` replaces `old`.
fn combine(b: &mut Builder, kind: Option<OpKind>, old: Value, value: Value) -> Value {
    kind.map_or(value, |kind| b.apply(kind, &[old, value]))
}
