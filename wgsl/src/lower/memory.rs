//! Reads and writes one scalar of a flat array.
//!
//! All the elements of an array have one type, but the variable in it may mix several. Then the elements are plain
//! bits, and a scalar takes one, two if it has 64 bits, or half of one if it has 16.

use std::sync::Arc;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Element, Flow, IntPredicate, Table, Type, Value};

use super::word;
use crate::layout::{Extent, Layout, Leaf};

/// What a position in an array counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    /// As [`Extent::scalars`].
    Scalars,
    /// As [`Extent::words`].
    Words,
    /// This many bytes of WGSL's layout, which one element holds.
    Bytes(u64),
    /// Two bytes of WGSL's layout, in an array of words.
    Halves,
}

impl Unit {
    /// For what the host never sees, and so needs no padding.
    pub(super) fn packed(layout: &Layout) -> Self {
        if layout.element().bits() == 64 { Self::Scalars } else { Self::Words }
    }

    pub(super) fn of_buffer(layout: &Layout) -> Self {
        let bytes = layout.element().bits() / 8;
        let has_halves = layout.leaves.iter().any(|leaf| u32::from(leaf.scalar.width) < bytes);
        if has_halves { Self::Halves } else { Self::Bytes(bytes.into()) }
    }

    /// A size or an offset, in this unit.
    pub(super) fn count(self, extent: Extent) -> u64 {
        match self {
            Self::Scalars => extent.scalars,
            Self::Words => extent.words,
            Self::Bytes(bytes) => extent.bytes / bytes,
            Self::Halves => extent.bytes / 2,
        }
    }
}

/// The elements of an array that holds a `layout`. The error says why none can.
pub(super) fn element_for(layout: &Layout) -> Result<Element, &'static str> {
    let ty = layout.element();
    if layout.leaves.iter().any(|leaf| leaf.is_atomic && leaf.ty().bits() > ty.bits()) {
        return Err("a variable that has 64-bit atomics can have only 64-bit scalars");
    }
    Ok(ty.stored())
}

/// A flat array that holds one variable.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub array: Value,
    pub unit: Unit,
    /// Whether other invocations may write it.
    pub is_contended: bool,
}

impl Memory {
    /// A constant array of the constants `values`.
    pub(super) fn table(b: &mut Builder, layout: &Layout, values: &[Value]) -> Self {
        let element = layout.element().stored();
        let mut bits = Vec::new();
        for &value in values {
            let constant = b.constant_bits(value).unwrap_or(0);
            if b.ty(value).stored().bytes() > element.bytes() {
                bits.extend([constant & u64::from(u32::MAX), constant >> 32]);
            } else {
                bits.push(constant);
            }
        }
        Self { array: b.global(Arc::new(Table { element, bits })), unit: Unit::packed(layout), is_contended: false }
    }

    /// The type in which its elements are loaded and stored.
    pub(super) fn element(self, b: &Builder) -> Type {
        b.ty(self.array).stored().ty()
    }

    /// In its unit.
    pub(super) fn length(self, b: &mut Builder) -> Value {
        let length = b.length(self.array);
        if self.unit == Unit::Halves { b.with_constant(ShlI, length, 1) } else { length }
    }

    /// The scalar at `position`, which is in its unit.
    pub(super) fn slot(self, b: &mut Builder, position: Value, leaf: Leaf) -> ArrayElement {
        let mut slot = ArrayElement { memory: self, index: position, leaf, shift: None };
        if self.unit == Unit::Halves {
            slot.index = b.with_constant(ShrUI, position, 1);
            if leaf.ty().bits() == 16 {
                let half = b.with_constant(AndI, position, 1);
                slot.shift = Some(b.with_constant(ShlI, half, 4));
            }
        }
        slot
    }
}

/// Where one scalar is stored.
#[derive(Clone, Copy)]
pub(super) struct ArrayElement {
    memory: Memory,
    /// Of its first element.
    index: Value,
    leaf: Leaf,
    /// The bit at which it starts, if it is half of an element.
    shift: Option<Value>,
}

impl ArrayElement {
    /// Whether it takes two elements.
    fn is_pair(self, b: &Builder) -> bool {
        self.leaf.ty().bits() > self.memory.element(b).bits()
    }

    /// A scalar as an element.
    fn pack(self, b: &mut Builder, value: Value) -> Value {
        let packed = b.pack(value);
        b.convert(Bitcast, packed, self.memory.element(b))
    }

    /// The reverse of [`pack`](Self::pack).
    fn unpack(self, b: &mut Builder, stored: Value) -> Value {
        let ty = self.leaf.ty();
        let packed = b.convert(Bitcast, stored, ty.stored().ty());
        b.unpack(packed, ty)
    }

    /// Atomically combines `operand` into the element by `kind`, or without one replaces it. Returns what it held.
    fn read_modify_write(self, b: &mut Builder, kind: Option<OpKind>, operand: Value) -> Value {
        let index = b.convert(IndexCastUI, self.index, Type::Index);
        b.single(AtomicRmw, &[operand, self.memory.array, index], Attr::Combine(kind), b.ty(operand))
    }

    /// On an element that is an integer. Returns what it held.
    pub(super) fn compare_exchange(self, b: &mut Builder, expected: Value, new: Value) -> Value {
        let index = b.convert(IndexCastUI, self.index, Type::Index);
        b.single(CompareExchange, &[new, self.memory.array, index, expected], Attr::None, b.ty(new))
    }

    fn load_element(self, b: &mut Builder) -> Value {
        // Another invocation may be writing the other half of a word, so that needs an atomic load too. The IR has none,
        // so it is an update that changes nothing.
        if self.leaf.is_atomic || (self.shift.is_some() && self.memory.is_contended) {
            let ty = self.memory.element(b);
            let (kind, identity) = if ty.is_float() { (AddF, b.float(ty, -0.0)) } else { (OrI, b.constant(ty, 0)) };
            return self.read_modify_write(b, Some(kind), identity);
        }
        b.load(self.memory.array, self.index)
    }

    pub(super) fn load(self, b: &mut Builder) -> Value {
        let mut stored = self.load_element(b);
        if let Some(shift) = self.shift {
            stored = b.apply(ShrUI, &[stored, shift]);
        } else if self.is_pair(b) {
            let next = b.with_constant(AddI, self.index, 1);
            let high = b.load(self.memory.array, next);
            let low = b.resize(stored, Type::I64, false);
            let high = b.resize(high, Type::I64, false);
            let high = b.with_constant(ShlI, high, 32);
            stored = b.apply(OrI, &[low, high]);
        }
        self.unpack(b, stored)
    }

    pub(super) fn store(self, b: &mut Builder, value: Value) {
        if self.is_pair(b) {
            let low = b.bits_of(value);
            let high = b.with_constant(ShrUI, low, 32);
            let next = b.with_constant(AddI, self.index, 1);
            for (bits, index) in [(low, self.index), (high, next)] {
                let bits = b.resize(bits, Type::I32, false);
                b.store(bits, self.memory.array, index);
            }
            return;
        }

        let stored = self.pack(b, value);
        if let Some(shift) = self.shift {
            // Atomics clear this half and then set it, and leave the other to whoever is writing that.
            let mask = word(b, 0xffff);
            let mask = b.apply(ShlI, &[mask, shift]);
            let half = b.apply(ShlI, &[stored, shift]);
            let other_half = b.not(mask);
            self.read_modify_write(b, Some(AndI), other_half);
            self.read_modify_write(b, Some(OrI), half);
        } else if self.leaf.is_atomic {
            self.read_modify_write(b, None, stored);
        } else {
            b.store(stored, self.memory.array, self.index);
        }
    }

    /// Combines `value` into an atomic by `kind`, or without one replaces it. Returns what it held.
    pub(super) fn update(self, b: &mut Flow, kind: Option<OpKind>, value: Value) -> Value {
        let old = match kind {
            Some(kind) if self.leaf.ty() != self.memory.element(b) => self.update_in_loop(b, kind, value),
            _ => {
                let operand = self.pack(b, value);
                self.read_modify_write(b, kind, operand)
            }
        };
        self.unpack(b, old)
    }

    /// Updates a float in an array of integers, by a loop of compare-and-swap. Returns the element that it held.
    fn update_in_loop(self, b: &mut Flow, kind: OpKind, value: Value) -> Value {
        let guess = self.load_element(b);
        let element = self.memory.element(b);
        let found = b.variable(element);
        let retry = b.variable(Type::I1);
        b.write(found, guess);

        b.open();
        let expected = b.read(found);
        let old = self.unpack(b, expected);
        let new = b.apply(kind, &[old, value]);
        let new = self.pack(b, new);
        let actual = self.compare_exchange(b, expected, new);
        let has_changed = b.cmpi(IntPredicate::Ne, actual, expected);
        b.write(found, actual);
        b.write(retry, has_changed);
        b.open();
        b.close_while(retry);
        b.read(found)
    }
}
