//! Places in memory, through which every front end loads, stores and updates.
//!
//! A [`Memory`] is a flat array. If the scalars in it have one type, so do its elements. Otherwise those are
//! [integers](Element::common): a 64-bit scalar then takes two, and a narrower one is reached through a view.
//! A [`Place`] is an offset in bytes into a memory, and gives the [`ScalarPlace`] of the scalar that is there.

use smallvec::SmallVec;

use crate::OpKind::{self, *};
use crate::{
    Attr, Attribute, Builder, Element, Function, Notes, Result, Type, Value, from_words, to_words, update_by_swapping,
};

/// The attribute in which a view says how many stores set a whole struct, whose padding no store reaches.
const STORES: &str = "vulp.stores";

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// A kernel's parameter.
    Buffer,
    /// A constant array.
    Table,
    /// What the invocations of a workgroup share.
    Workgroup,
    /// An invocation's own array.
    Private,
}

impl Function {
    /// Where `memref` is.
    pub fn space(&self, memref: Value) -> Space {
        match self.definition(self.viewed(memref)) {
            None => Space::Buffer,
            Some(op) if op.kind == GetGlobal => Space::Table,
            Some(_) if self.ty(memref).is_shared() => Space::Workgroup,
            Some(_) => Space::Private,
        }
    }

    /// How many stores set one struct of `array`, if that [has views](Memory::of_structs).
    pub fn stores_per_struct(&self, array: Value) -> Option<u64> {
        let mut views = self.all_ops().filter(|op| op.kind == View && op.operands[0] == array);
        views.find_map(|view| match view.notes.attributes.get(STORES) {
            Some(&Attribute::Number(_, stores)) => Some(stores),
            _ => None,
        })
    }
}

/// A flat array, with a view for each kind of scalar in it that is narrower than its elements.
#[derive(Clone, Copy)]
pub struct Memory {
    /// The memref.
    pub array: Value,
    bytes: Value,
    halves: Value,
}

impl Memory {
    /// Of an `array` in which each scalar takes at least an element.
    pub fn plain(array: Value) -> Self {
        Self { array, bytes: array, halves: array }
    }

    /// Of a buffer or a shared `array` that holds `scalars`. Its views are made here, once for all of its uses.
    pub fn new(b: &mut Builder, array: Value, scalars: &[Type]) -> Self {
        let mut view = |element| {
            let is_needed = scalars.iter().any(|scalar| scalar.in_memory() == element);
            if is_needed { b.view(array, element) } else { array }
        };
        Self { array, bytes: view(Element::I8), halves: view(Element::I16) }
    }

    /// The same, for an array of structs that each have just these `scalars`. It notes how many stores set one.
    pub fn of_structs(b: &mut Builder, array: Value, scalars: &[Type]) -> Self {
        let memory = Self::new(b, array, scalars);
        if memory.bytes != array || memory.halves != array {
            let stores = scalars.iter().map(|scalar| u64::from(scalar.bits().div_ceil(32))).sum();
            let mut notes = Notes::default();
            notes.attributes.set(STORES, Attribute::Number(Type::I64, stores));
            b.annotate(notes);
        }
        memory
    }

    /// The array and its views.
    pub fn memrefs(self) -> [Value; 3] {
        [self.array, self.bytes, self.halves]
    }

    /// The memref through which a scalar of type `ty` is reached.
    pub fn memref_for(self, ty: Type) -> Value {
        match ty.in_memory() {
            Element::I8 => self.bytes,
            Element::I16 => self.halves,
            _ => self.array,
        }
    }
}

/// An offset in bytes into a [`Memory`]. It is kept as a sum, so that an index into any view needs no division.
#[derive(Clone)]
pub struct Place {
    memory: Memory,
    /// Each `i32` index on the way here, and its stride in bytes.
    steps: SmallVec<[(Value, u64); 2]>,
    /// The constant part.
    bytes: u64,
    /// Whether the first index passed its bounds check.
    in_bounds: Value,
}

impl Place {
    /// Element `index` of a memory whose elements are `stride` bytes apart. Unless `in_bounds` holds, each access goes to
    /// the start of the memory, which is sure to be there.
    pub fn new(memory: Memory, index: Value, stride: u64, in_bounds: Value) -> Self {
        Self { memory, steps: [(index, stride)][..].into(), bytes: 0, in_bounds }
    }

    /// Where it is.
    pub fn memory(&self) -> Memory {
        self.memory
    }

    /// Whether its index passed its bounds check.
    pub fn in_bounds(&self) -> Value {
        self.in_bounds
    }

    /// The values that say where in its memory it is.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.steps.iter_mut().map(|(index, _)| index).chain([&mut self.in_bounds])
    }

    /// Whether it is the same place as `other`, but for those values.
    pub fn is_like(&self, other: &Self) -> bool {
        let has_same_strides = self.steps.iter().map(|step| step.1).eq(other.steps.iter().map(|step| step.1));
        self.memory.array == other.memory.array && self.bytes == other.bytes && has_same_strides
    }

    /// The place so many `bytes` further on.
    pub fn offset(&self, bytes: u64) -> Self {
        Self { bytes: self.bytes + bytes, ..self.clone() }
    }

    /// Element `index` of an array that starts here. The index must be inside it.
    pub fn element(&self, index: Value, stride: u64) -> Self {
        let mut place = self.clone();
        place.steps.push((index, stride));
        place
    }

    /// The scalar of type `ty` that is here. Each stride and offset must be a multiple of the elements that hold it.
    pub fn scalar(&self, b: &mut Builder, ty: Type) -> ScalarPlace {
        let memref = self.memory.memref_for(ty);
        let unit = b.ty(memref).stored().bytes() as u64;
        let (first, stride) = self.steps[0];
        let mut start = b.with_constant(MulI, first, stride / unit);
        for &(index, stride) in &self.steps[1..] {
            let distance = b.with_constant(MulI, index, stride / unit);
            start = b.apply(AddI, &[start, distance]);
        }

        let index_of = |b: &mut Builder, element: u64| {
            let index = b.with_constant(AddI, start, self.bytes / unit + element);
            let fallback = b.constant(Type::I32, 0);
            b.select(self.in_bounds, index, fallback)
        };
        let mut scalar = ScalarPlace::new(memref, index_of(b, 0), ty);
        if scalar.is_in_two_words(b) {
            scalar.high_index = Some(index_of(b, 1));
        }
        scalar
    }
}

/// One scalar of a memref, which may hold it as its bits, in a wider type, or in two words.
#[derive(Clone, Copy)]
pub struct ScalarPlace {
    memref: Value,
    index: Value,
    /// That of its second word, if it has one and that is not simply the next.
    high_index: Option<Value>,
    ty: Type,
}

impl ScalarPlace {
    /// The `ty` at `index`, which may be of any integer type. It is not checked.
    pub fn new(memref: Value, index: Value, ty: Type) -> Self {
        Self { memref, index, high_index: None, ty }
    }

    /// The type of the memref's elements.
    pub fn element(self, function: &Function) -> Type {
        function.ty(self.memref).stored().ty()
    }

    /// Whether it takes two elements, so that no atomic reaches it.
    pub fn is_in_two_words(self, function: &Function) -> bool {
        self.ty.bits() > self.element(function).bits()
    }

    fn word_indices(self, b: &mut Builder) -> [Value; 2] {
        [self.index, self.high_index.unwrap_or_else(|| b.with_constant(AddI, self.index, 1))]
    }

    /// A scalar as an element.
    pub fn pack(self, b: &mut Builder, value: Value) -> Value {
        let element = self.element(b);
        if self.ty.bits() == element.bits() {
            return b.convert(Bitcast, value, element);
        }
        let bits = if self.ty.is_float() { b.bits_of(value) } else { value };
        b.convert(ExtUI, bits, element)
    }

    /// The reverse.
    pub fn unpack(self, b: &mut Builder, stored: Value) -> Value {
        if self.ty.bits() == b.ty(stored).bits() {
            b.convert(Bitcast, stored, self.ty)
        } else {
            b.unpack(stored, self.ty)
        }
    }

    /// What it holds.
    pub fn load(self, b: &mut Builder) -> Value {
        if self.is_in_two_words(b) {
            let words = self.word_indices(b).map(|index| b.load(self.memref, index));
            return from_words(b, words, self.ty);
        }
        let stored = b.load(self.memref, self.index);
        self.unpack(b, stored)
    }

    /// Makes it hold `value`.
    pub fn store(self, b: &mut Builder, value: Value) {
        if self.is_in_two_words(b) {
            let words = to_words(b, value);
            for (word, index) in words.into_iter().zip(self.word_indices(b)) {
                b.store(word, self.memref, index);
            }
            return;
        }
        let stored = self.pack(b, value);
        b.store(stored, self.memref, self.index);
    }

    /// One atomic op on its element, as it is stored. With no `kind`, that is an exchange. Returns the old element.
    pub fn atomic(self, b: &mut Builder, kind: Option<OpKind>, operand: Value) -> Value {
        let index = b.convert(IndexCastUI, self.index, Type::Index);
        b.atomic(kind, operand, self.memref, index)
    }

    /// Stores the element `new` if it holds the element `expected`, and returns what it held. They are integers.
    pub fn compare_exchange(self, b: &mut Builder, expected: Value, new: Value) -> Value {
        let index = b.convert(IndexCastUI, self.index, Type::Index);
        b.single(CompareExchange, &[new, self.memref, index, expected], Attr::None, b.ty(new))
    }

    /// Combines `value` into it by `kind`, or with none replaces it, and returns what it held. That is atomic where
    /// other invocations can reach it. It must be in one element, and a float must be held as an integer.
    pub fn update(self, b: &mut Builder, kind: Option<OpKind>, value: Value) -> Result<Value> {
        let combine = |b: &mut Builder, old| kind.map_or(value, |kind| b.apply(kind, &[old, value]));
        if b.space(self.memref) == Space::Private {
            let old = self.load(b);
            let new = combine(b, old);
            self.store(b, new);
            return Ok(old);
        }

        let has_op = kind.is_none() || (self.ty == self.element(b) && kind != Some(MulI));
        let old = if has_op {
            let operand = self.pack(b, value);
            self.atomic(b, kind, operand)
        } else {
            update_by_swapping(b, self.memref, self.index, |b, old| {
                let old = self.unpack(b, old);
                let new = combine(b, old);
                self.pack(b, new)
            })?
        };
        Ok(self.unpack(b, old))
    }
}
