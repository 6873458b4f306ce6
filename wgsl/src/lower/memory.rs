//! Reads and writes one scalar of a flat array.

use std::sync::Arc;

use vulp_ir::OpKind::{self, *};
use vulp_ir::{Attr, Builder, Element, Flow, IntPredicate, Table, Type, Value};

use crate::shape::{Extent, Leaf, Shape};

/// What a position in an array counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Lanes,
    Words,
    /// This many bytes of WGSL's layout, which one element holds.
    Bytes(u64),
    /// Two bytes of WGSL's layout, in an array of words.
    Halves,
}

impl Unit {
    /// For what the host never sees, and so needs no padding.
    pub(super) fn packed(shape: &Shape) -> Self {
        if shape.element().bits() == 64 { Self::Lanes } else { Self::Words }
    }

    pub(super) fn of_buffer(shape: &Shape) -> Self {
        let bytes = shape.element().bits() / 8;
        if shape.leaves.iter().any(|leaf| u32::from(leaf.scalar.width) < bytes) {
            Self::Halves
        } else {
            Self::Bytes(bytes.into())
        }
    }

    pub(super) fn count(self, extent: Extent) -> u64 {
        match self {
            Self::Lanes => extent.lanes,
            Self::Words => extent.words,
            Self::Bytes(bytes) => extent.bytes / bytes,
            Self::Halves => extent.bytes / 2,
        }
    }
}

/// The elements of an array that holds a `shape`. The error says why none can.
pub(super) fn element(shape: &Shape) -> Result<Element, &'static str> {
    let ty = shape.element();
    match shape.leaves.iter().filter(|leaf| leaf.is_atomic).map(|leaf| leaf.ty().bits()).max() {
        Some(bits) if bits > ty.bits() => Err("a variable that has 64-bit atomics can have only 64-bit scalars"),
        _ => Ok(ty.stored()),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub array: Value,
    pub unit: Unit,
    /// Whether other invocations may write it.
    pub is_contended: bool,
}

impl Memory {
    /// A constant array of the constants `values`.
    pub(super) fn table(b: &mut Builder, shape: &Shape, values: &[Value]) -> Self {
        let element = shape.element().stored();
        let mut bits = Vec::new();
        for &value in values {
            let own = b.constant_bits(value).unwrap_or(0);
            match b.ty(value).stored().bytes() > element.bytes() {
                true => bits.extend([own & u64::from(u32::MAX), own >> 32]),
                false => bits.push(own),
            }
        }
        Self { array: b.global(Arc::new(Table { element, bits })), unit: Unit::packed(shape), is_contended: false }
    }

    /// In its unit.
    pub(super) fn length(self, b: &mut Builder) -> Value {
        let length = b.length(self.array);
        if self.unit == Unit::Halves { b.with_constant(ShlI, length, 1) } else { length }
    }

    pub(super) fn cell(self, b: &mut Builder, position: Value, leaf: Leaf) -> Cell {
        let mut cell = Cell { memory: self, position, leaf, shift: None };
        if self.unit == Unit::Halves {
            cell.position = b.with_constant(ShrUI, position, 1);
            cell.shift = (leaf.ty().bits() == 16).then(|| {
                let half = b.with_constant(AndI, position, 1);
                b.with_constant(ShlI, half, 4)
            });
        }
        cell
    }
}

/// One scalar. It takes an element, two, or half of one.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    memory: Memory,
    position: Value,
    leaf: Leaf,
    /// Where a half starts in its word.
    shift: Option<Value>,
}

impl Cell {
    fn element(self, b: &Builder) -> Type {
        b.ty(self.memory.array).stored().ty()
    }

    fn is_pair(self, b: &Builder) -> bool {
        self.leaf.ty().bits() > self.element(b).bits()
    }

    fn packed(self, b: &mut Builder, value: Value) -> Value {
        let packed = b.pack(value);
        b.convert(Bitcast, packed, self.element(b))
    }

    fn unpacked(self, b: &mut Builder, stored: Value) -> Value {
        let stored = b.convert(Bitcast, stored, self.leaf.ty().stored().ty());
        b.unpack(stored, self.leaf.ty())
    }

    fn atomic(self, b: &mut Builder, kind: OpKind, attr: Attr, word: Value, expected: Option<Value>) -> Value {
        let index = b.convert(IndexCastUI, self.position, Type::Index);
        let operands: Vec<_> = [word, self.memory.array, index].into_iter().chain(expected).collect();
        b.single(kind, &operands, attr, b.ty(word))
    }

    fn combine(self, b: &mut Builder, kind: Option<OpKind>, word: Value) -> Value {
        self.atomic(b, AtomicRmw, Attr::Combine(kind), word, None)
    }

    fn load_element(self, b: &mut Builder) -> Value {
        // Another invocation may be writing the other half of the word.
        if self.leaf.is_atomic || (self.shift.is_some() && self.memory.is_contended) {
            let ty = self.element(b);
            let (kind, neutral) = if ty.is_float() { (AddF, b.float(ty, -0.0)) } else { (OrI, b.constant(ty, 0)) };
            return self.combine(b, Some(kind), neutral);
        }
        b.load(self.memory.array, self.position)
    }

    pub(super) fn load(self, b: &mut Builder) -> Value {
        let mut stored = self.load_element(b);
        if let Some(shift) = self.shift {
            stored = b.apply(ShrUI, &[stored, shift]);
        } else if self.is_pair(b) {
            let next = b.with_constant(AddI, self.position, 1);
            let [low, high] = [stored, b.load(self.memory.array, next)].map(|word| b.resize(word, Type::I64, false));
            let high = b.with_constant(ShlI, high, 32);
            stored = b.apply(OrI, &[low, high]);
        }
        self.unpacked(b, stored)
    }

    pub(super) fn store(self, b: &mut Builder, value: Value) {
        if self.is_pair(b) {
            let bits = b.bits_of(value);
            let high = b.with_constant(ShrUI, bits, 32);
            let next = b.with_constant(AddI, self.position, 1);
            for (word, position) in [(bits, self.position), (high, next)] {
                let word = b.resize(word, Type::I32, false);
                b.store(word, self.memory.array, position);
            }
            return;
        }
        let stored = self.packed(b, value);
        match self.shift {
            Some(shift) => {
                let [mask, half] = [b.constant(Type::I32, 0xffff), stored].map(|bits| b.apply(ShlI, &[bits, shift]));
                let other_half = b.not(mask);
                self.combine(b, Some(AndI), other_half);
                self.combine(b, Some(OrI), half);
            }
            None if self.leaf.is_atomic => _ = self.combine(b, None, stored),
            None => b.store(stored, self.memory.array, self.position),
        }
    }

    /// Combines `value` into an atomic by `kind`, or without one replaces it. Returns what it held.
    pub(super) fn update(self, b: &mut Flow, kind: Option<OpKind>, value: Value) -> Value {
        let Some(kind) = kind.filter(|_| self.leaf.ty() != self.element(b)) else {
            let word = self.packed(b, value);
            let old = self.combine(b, kind, word);
            return self.unpacked(b, old);
        };

        // It is a float among words, so this is tried until no other invocation has come between.
        let guess = self.load_element(b);
        let word = self.element(b);
        let found = b.variable(word);
        let differs = b.variable(Type::I1);
        b.write(found, guess);
        b.open();
        let expected = b.read(found);
        let old = self.unpacked(b, expected);
        let new = b.apply(kind, &[old, value]);
        let new = self.packed(b, new);
        let actual = self.compare_exchange(b, expected, new);
        let has_changed = b.cmpi(IntPredicate::Ne, actual, expected);
        b.write(found, actual);
        b.write(differs, has_changed);
        b.open();
        b.close_while(differs);
        let old = b.read(found);
        self.unpacked(b, old)
    }

    /// Of integers. Returns what it held.
    pub(super) fn compare_exchange(self, b: &mut Builder, expected: Value, new: Value) -> Value {
        self.atomic(b, CompareExchange, Attr::None, new, Some(expected))
    }
}
