//! Memrefs: bounds checks, row-major positions, arrays, and atomics.
//!
//! SPIR-V cannot choose a buffer at run time. So a memref stands for a tag, which is its memory's place among those of
//! its type, and an access through a tag that is not constant branches to each of them.

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_ir::OpKind::{self, *};
use vulp_ir::passes::clear;
use vulp_ir::{
    Attr, Attribute, Builder, Element, Error, Function, IntPredicate, Op, Region, Result, Type, Value, Values,
    update_by_swapping,
};

use super::control::choose;
use super::flatten::{Flattener, Lanes};
use super::{BufferRole, Entry, Slot, Variant};

/// The most that an invocation's own arrays may take. Drivers keep them in registers, and spill slowly.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Buffer,
    Table,
    Shared,
    Private,
    /// Private, and allocated anew in each round of a loop.
    InLoop,
}

#[derive(Clone, Copy)]
struct Memory {
    /// The kernel's memref.
    array: Value,
    space: Space,
}

#[derive(Default)]
pub(super) struct Memories {
    by_type: FxHashMap<Type, Vec<Memory>>,
    /// The tag of each parameter, allocation and global.
    tags: FxHashMap<Value, usize>,
    /// The types that atomics work on. Their floats are held as integers, which alone can be exchanged.
    atomic: FxHashSet<Type>,
    private_bytes: u64,
}

impl Memories {
    pub(super) fn new(source: &Function) -> Self {
        let atomics = source.walk(&source.body).filter(|op| op.kind == AtomicRmw);
        Self { atomic: atomics.map(|op| source.ty(op.operands[1])).collect(), ..Self::default() }
    }

    pub(super) fn element(&self, slot: &Slot, variant: &Variant) -> Element {
        let element = variant.stored(slot);
        if self.atomic.contains(&slot.ty) { element.ty().as_int().stored() } else { element }
    }

    /// Finds every memory. Each array is made at the top of the kernel, so that any access can reach it.
    pub(super) fn declare(
        &mut self,
        b: &mut Builder,
        source: &Function,
        entry: &Entry,
        buffers: &[(BufferRole, Value)],
        variant: &Variant,
    ) -> Result<()> {
        for &(role, array) in buffers {
            if let BufferRole::Parameter(place) = role {
                self.add(source, source.body.arguments[place], Memory { array, space: Space::Buffer });
            }
        }
        let shared = match source.header.as_ref().and_then(|header| header.attributes.get("workgroup_attributions")) {
            Some(&Attribute::Number(_, count)) => count as usize,
            _ => 0,
        };
        for (place, &value) in source.body.arguments[entry.parameters.len()..].iter().enumerate() {
            self.allocate(b, source, value, &[], if place < shared { Space::Shared } else { Space::Private }, variant)?;
        }
        self.declare_in(b, source, &source.body, Space::Private, variant)
    }

    fn declare_in(
        &mut self,
        b: &mut Builder,
        source: &Function,
        region: &Region,
        space: Space,
        variant: &Variant,
    ) -> Result<()> {
        for op in source.ops_in(region) {
            b.span = op.span.clone();
            match &op.attr {
                Attr::Table(table) => {
                    self.add(source, op.results[0], Memory { array: b.global(table.clone()), space: Space::Table })
                }
                _ if op.kind == Alloca => {
                    let is_shared = source.ty(op.results[0]).is_shared();
                    self.allocate(
                        b,
                        source,
                        op.results[0],
                        &op.operands,
                        if is_shared { Space::Shared } else { space },
                        variant,
                    )?
                }
                _ => {
                    let space = if matches!(op.kind, For | While) { Space::InLoop } else { space };
                    op.regions.iter().try_for_each(|region| self.declare_in(b, source, region, space, variant))?
                }
            }
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        b: &mut Builder,
        source: &Function,
        value: Value,
        sizes: &[Value],
        space: Space,
        variant: &Variant,
    ) -> Result<()> {
        let slot = Slot::of(source.ty(value)).map_err(|why| Error::invalid(&b.span, why))?;
        let mut dynamic = sizes.iter().map(|&size| source.constant_bits(size));
        let count =
            slot.shape.iter().try_fold(1, |count, size| Some(size.or_else(|| dynamic.next()?)?.saturating_mul(count)));
        let count = count.ok_or_else(|| Error::invalid(&b.span, "an array on a device must have constant sizes"))?;
        let element = self.element(&slot, variant);
        let bytes = count.saturating_mul(element.bytes() as u64);
        self.private_bytes = self.private_bytes.saturating_add(if space == Space::Shared { 0 } else { bytes });
        if self.private_bytes > MAX_PRIVATE_BYTES || count > i32::MAX as u64 {
            return Err(Error::invalid(
                &b.span,
                format!("an invocation's own arrays can take at most {MAX_PRIVATE_BYTES} bytes"),
            ));
        }
        let array = b.single(Alloca, &[], Attr::None, Type::array(element, count.max(1), space == Space::Shared));
        self.add(source, value, Memory { array, space });
        Ok(())
    }

    fn add(&mut self, source: &Function, value: Value, memory: Memory) {
        let memories = self.by_type.entry(source.ty(value)).or_default();
        self.tags.insert(value, memories.len());
        memories.push(memory);
    }

    pub(super) fn tag(&self, b: &mut Builder, value: Value) -> Value {
        b.constant(Type::I32, self.tags[&value] as u64)
    }

    /// Refuses to pass on an array that the next round of its loop would overwrite. Each value comes with its first
    /// scalar.
    pub(super) fn check_merged(
        &self,
        b: &Builder,
        source: &Function,
        values: impl Iterator<Item = (Value, Value)>,
    ) -> Result<()> {
        let mut memrefs = values.filter(|&(value, _)| source.ty(value).is_memref());
        let is_in_loop = |(value, tag): (Value, Value)| {
            b.constant_bits(tag).is_some_and(|tag| self.by_type[&source.ty(value)][tag as usize].space == Space::InLoop)
        };
        if memrefs.any(is_in_loop) {
            return Err(Error::invalid(&b.span, "an array that a loop allocates cannot be yielded or selected"));
        }
        Ok(())
    }
}

impl Flattener<'_> {
    /// Memory starts as zeros, where MLIR leaves it undefined. `attributions` are a `gpu.func`'s own arrays.
    pub(super) fn clear_attributions(&mut self, b: &mut Builder, attributions: &[Value]) -> Result<()> {
        b.span = self.source.span();
        let mut shared: Vec<Value> = self
            .memories
            .by_type
            .values()
            .flatten()
            .filter(|memory| memory.space == Space::Shared)
            .map(|memory| memory.array)
            .collect();
        shared.sort();
        for &array in &shared {
            let first = self.local_id(b);
            let first = b.resize(first, Type::I32, false);
            clear(b, array, first, self.variant.group_size())?;
        }
        if !shared.is_empty() {
            b.push(Barrier, &[], Attr::None, &[], Vec::new());
        }
        attributions
            .iter()
            .try_for_each(|&value| self.allocated(b, value, &[]).and_then(|lanes| self.set(b, value, lanes)))
    }

    fn allocated(&self, b: &mut Builder, value: Value, sizes: &[Value]) -> Result<Lanes> {
        let memory = self.memories.by_type[&self.source.ty(value)][self.memories.tags[&value]];
        if matches!(memory.space, Space::Private | Space::InLoop) {
            let first = b.constant(Type::I32, 0);
            clear(b, memory.array, first, 1)?;
        }
        let tag = self.memories.tag(b, value);
        Ok([tag].into_iter().chain(sizes.iter().map(|&size| b.resize(self.scalar(size), Type::I32, false))).collect())
    }

    pub(super) fn on_memory(&self, b: &mut Builder, op: &Op) -> Result<Lanes> {
        if matches!(op.kind, GetGlobal | Alloca) {
            return self.allocated(b, op.results[0], &op.operands);
        }
        let at = usize::from(op.kind.has_effects());
        let ty = self.source.ty(op.operands[at]);
        let memref = self.get(op.operands[at]);
        let slot = Slot::of(ty).map_err(|why| Error::invalid(&op.span, why))?;
        let (shape, lanes) = slot.shape.split_at(ty.shaped().map_or(0, |shaped| shaped.sizes().len()));
        let mut dynamic = memref[1..].iter();
        let lanes = lanes.iter().flatten().product::<u64>();
        let sizes: Values = shape
            .iter()
            .filter_map(|size| size.map_or_else(|| dynamic.next().copied(), |size| Some(b.constant(Type::I32, size))))
            .collect();
        let indices: Values = op.operands[at + 1..].iter().map(|&index| self.scalar(index)).collect();
        if op.kind == Dim {
            return Ok([size_along(b, &sizes, indices[0])].into());
        }

        let first = checked_position(b, &indices, &sizes, lanes);
        let memories = &self.memories.by_type[&ty];
        let given = self.get(op.operands[0]);
        let element = self.variant.scalar(slot.element);
        let mut access = |b: &mut Builder, tag: usize| {
            let Memory { array, space } = memories[tag];
            if space == Space::Table && op.kind != Load {
                let never = b.constant(Type::I1, 0);
                b.assert(never, "store to a constant global");
                return Ok(op.results.iter().map(|_| given[0]).collect());
            }
            let lane = |lane: u64| {
                let position = b.with_constant(AddI, first.0, lane);
                let position = if lane == 0 { first.0 } else { b.select(first.1, position, first.0) };
                let cell = Cell { array, position, ty: element };
                Ok(match (op.kind, &op.attr) {
                    (Load, _) => Some(cell.load(b)),
                    (Store, _) => {
                        cell.store(b, given[lane as usize]);
                        None
                    }
                    (_, &Attr::Combine(kind)) => {
                        Some(cell.update(b, kind, given[0], matches!(space, Space::Buffer | Space::Shared))?)
                    }
                    _ => Some(cell.atomic(b, CompareExchange, Attr::None, given[0], indices.last().copied())),
                })
            };
            (0..lanes).map(lane).filter_map(Result::transpose).collect()
        };
        let results = match b.constant_bits(memref[0]) {
            Some(tag) => access(b, tag as usize)?,
            None => choose(b, memref[0], 0..memories.len(), &mut access)?,
        };
        Ok(results[..].into())
    }
}

fn size_along(b: &mut Builder, sizes: &[Value], axis: Value) -> Value {
    let exists = b.cmpi_constant(IntPredicate::Ult, axis, sizes.len() as u64);
    b.assert(exists, "the memref has no such dimension");
    let size = (1..).zip(&sizes[1..]).fold(sizes[0], |other, (place, &size)| {
        let is_it = b.cmpi_constant(IntPredicate::Eq, axis, place);
        b.select(is_it, size, other)
    });
    b.resize(size, b.ty(axis), false)
}

/// Asserts that each index is below its size. Returns the position of the element's first lane, which is 0 if not, and
/// whether they are.
fn checked_position(b: &mut Builder, indices: &[Value], sizes: &[Value], lanes: u64) -> (Value, Value) {
    let zero = b.constant(Type::I32, 0);
    let mut inside = b.constant(Type::I1, 1);
    // The first dimension that is exceeded, with its index and size.
    let mut position = zero;
    let mut culprit = None::<[Value; 3]>;
    for (dimension, (&index, &size)) in (0..).zip(indices.iter().zip(sizes)) {
        let own = [b.constant(Type::I32, dimension), index, size];
        culprit = Some(culprit.map_or(own, |earlier| [0, 1, 2].map(|k| b.select(inside, own[k], earlier[k]))));
        let bound = b.resize(size, b.ty(index), false);
        let fits = b.cmpi(IntPredicate::Ult, index, bound);
        inside = b.apply(AndI, &[inside, fits]);
        let parts = [b.apply(MulI, &[position, size]), b.resize(index, Type::I32, false)];
        position = b.apply(AddI, &parts);
    }
    let about = |[dimension, index, size]: [Value; 3]| {
        [("dimension", dimension, false), ("index", index, true), ("size", size, false)]
    };
    match culprit.map(about) {
        Some(values) => b.assert_about(inside, "index out of bounds", &values[usize::from(indices.len() == 1)..]),
        None => b.assert(inside, "index out of bounds"),
    }
    let position = b.with_constant(MulI, position, lanes);
    (b.select(inside, position, zero), inside)
}

/// One element of an array, which holds a `ty`.
#[derive(Clone, Copy)]
struct Cell {
    array: Value,
    position: Value,
    ty: Type,
}

impl Cell {
    fn packed(self, b: &mut Builder, value: Value) -> Value {
        let packed = b.pack(value);
        b.convert(Bitcast, packed, b.ty(self.array).stored().ty())
    }

    fn unpacked(self, b: &mut Builder, stored: Value) -> Value {
        let stored = b.convert(Bitcast, stored, self.ty.stored().ty());
        b.unpack(stored, self.ty)
    }

    fn load(self, b: &mut Builder) -> Value {
        let stored = b.load(self.array, self.position);
        self.unpacked(b, stored)
    }

    fn store(self, b: &mut Builder, value: Value) {
        let stored = self.packed(b, value);
        b.store(stored, self.array, self.position);
    }

    fn atomic(self, b: &mut Builder, kind: OpKind, attr: Attr, word: Value, expected: Option<Value>) -> Value {
        let index = b.convert(IndexCastUI, self.position, Type::Index);
        let operands: Values = [word, self.array, index].into_iter().chain(expected).collect();
        b.single(kind, &operands, attr, b.ty(word))
    }

    /// Combines `value` into the element, and returns what it held.
    fn update(self, b: &mut Builder, kind: Option<OpKind>, value: Value, is_contended: bool) -> Result<Value> {
        let combined = |b: &mut Builder, old| kind.map_or(value, |kind| b.apply(kind, &[old, value]));
        if !is_contended {
            let old = self.load(b);
            let new = combined(b, old);
            self.store(b, new);
            return Ok(old);
        }
        if kind.is_none() || (matches!(self.ty, Type::I32 | Type::I64) && kind != Some(MulI)) {
            let word = self.packed(b, value);
            let old = self.atomic(b, AtomicRmw, Attr::Combine(kind), word, None);
            return Ok(self.unpacked(b, old));
        }

        // No instruction does this.
        let old = update_by_swapping(b, self.array, self.position, |b, old| {
            let old = self.unpacked(b, old);
            let new = combined(b, old);
            self.packed(b, new)
        })?;
        Ok(self.unpacked(b, old))
    }
}
