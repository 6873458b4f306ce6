//! What a pointer points at, and the loads and stores through it.
//!
//! A place is in `Flow` variables or in a flat array. It carries the condition that every index on the way to it was in
//! bounds. Where that fails, a load gives zeros and a store does nothing.

use std::rc::Rc;
use std::sync::Arc;

use vulp_ir::OpKind::*;
use vulp_ir::{Builder, Flow, IntPredicate, Type, Value, Variable};

use super::memory::{ArrayElement, Memory, Unit};
use super::{Lowering, Scalars, always, only_if, values_if, word};
use crate::Result;
use crate::layout::{Layout, Parts};

/// An array of no more scalars than this is indexed by selects, which keeps it in registers.
pub(super) const SMALL_ARRAY: u64 = 16;

/// A variable, or a part of one.
#[derive(Clone)]
pub(super) struct Place {
    layout: Arc<Layout>,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    /// `all` are the scalars of the whole variable. The place starts at the one whose case holds, if any does.
    Variables {
        all: Rc<[Variable]>,
        starts: Vec<Case>,
    },
    Array(Address),
}

/// Where a place starts in a flat array.
#[derive(Clone, Copy)]
struct Address {
    memory: Memory,
    /// In the memory's unit. Unless the memory is contended, it is safe to load here even when out of bounds.
    position: Value,
    in_bounds: Value,
}

/// A number that an index may be, and the condition that it is.
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub holds: Value,
    pub index: u64,
}

/// The cases of `index` that are below `count`.
pub(super) fn cases(b: &mut Builder, index: Value, count: u64) -> Vec<Case> {
    match b.constant_bits(index) {
        Some(index) if index < count => vec![Case { holds: always(b), index }],
        Some(_) => Vec::new(),
        None => (0..count).map(|k| Case { holds: b.cmpi_constant(IntPredicate::Eq, index, k), index: k }).collect(),
    }
}

/// What `value_at` gives for the index of the case that holds, or a zero of the type `ty` if none does.
pub(super) fn select_case(
    b: &mut Flow,
    cases: &[Case],
    ty: Type,
    value_at: impl Fn(&mut Flow, usize) -> Value,
) -> Value {
    let mut selected = b.constant(ty, 0);
    for case in cases {
        let value = value_at(b, case.index as usize);
        selected = select(b, case.holds, value, selected);
    }
    selected
}

/// A select, or no op if `condition` is constant.
fn select(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Value {
    match b.constant_bits(condition) {
        Some(0) => otherwise,
        Some(_) => then,
        None => b.select(condition, then, otherwise),
    }
}

/// `first && second`, with no op if either is constant.
fn both(b: &mut Builder, first: Value, second: Value) -> Value {
    match (b.constant_bits(first), b.constant_bits(second)) {
        (Some(1), _) | (_, Some(0)) => second,
        (_, Some(1)) | (Some(0), _) => first,
        _ => b.apply(AndI, &[first, second]),
    }
}

/// `position + distance`, with no op if that can be helped.
fn offset_by(b: &mut Builder, position: Value, distance: u64) -> Value {
    match b.constant_bits(position) {
        _ if distance == 0 => position,
        Some(bits) => word(b, bits + distance),
        None => b.with_constant(AddI, position, distance),
    }
}

impl Address {
    /// Scalar number `index` of the `layout` that starts here.
    fn slot(self, b: &mut Builder, layout: &Arc<Layout>, index: u64) -> ArrayElement {
        let (offset, leaf) = layout.scalar(index);
        let position = offset_by(b, self.position, self.memory.unit.count(offset));
        self.memory.slot(b, position, leaf)
    }
}

impl Place {
    pub(super) fn of_variables(b: &mut Builder, layout: Arc<Layout>, all: Rc<[Variable]>) -> Self {
        let starts = vec![Case { holds: always(b), index: 0 }];
        Self { layout, storage: Storage::Variables { all, starts } }
    }

    pub(super) fn of_memory(b: &mut Builder, layout: Arc<Layout>, memory: Memory) -> Self {
        let address = Address { memory, position: word(b, 0), in_bounds: always(b) };
        Self { layout, storage: Storage::Array(address) }
    }

    /// The values that say where it is.
    pub(super) fn values_mut(&mut self) -> Vec<&mut Value> {
        match &mut self.storage {
            Storage::Variables { starts, .. } => starts.iter_mut().map(|start| &mut start.holds).collect(),
            Storage::Array(address) => vec![&mut address.position, &mut address.in_bounds],
        }
    }

    /// The length of the array that it is, as an `i32`. A runtime-sized one takes the rest of its buffer.
    pub(super) fn length(&self, b: &mut Builder) -> Value {
        match (&self.layout.parts, &self.storage) {
            (Parts::List { count: None, stride, .. }, &Storage::Array(Address { memory, position, .. })) => {
                let mut rest = memory.length(b);
                if b.constant_bits(position) != Some(0) {
                    rest = b.apply(SubI, &[rest, position]);
                }
                b.with_constant(DivUI, rest, memory.unit.count(*stride))
            }
            (&Parts::List { count: Some(count), .. }, _) => word(b, count),
            _ => word(b, 0),
        }
    }

    /// Its member or element at a constant `index`.
    pub(super) fn part(&self, b: &mut Builder, index: u64) -> Self {
        // Element 0 of a runtime-sized array needs no check, since a buffer without one is refused.
        if let Parts::List { count, .. } = self.layout.parts
            && index >= count.unwrap_or(1)
        {
            let index = word(b, index);
            return self.element(b, index);
        }

        let (offset, layout) = self.layout.part(index);
        let mut storage = self.storage.clone();
        match &mut storage {
            Storage::Variables { starts, .. } => starts.iter_mut().for_each(|start| start.index += offset.scalars),
            Storage::Array(Address { memory, position, .. }) => {
                *position = offset_by(b, *position, memory.unit.count(offset));
            }
        }
        Self { layout: layout.clone(), storage }
    }

    /// Its element at a computed `index` of 32 or 64 bits.
    pub(super) fn element(&self, b: &mut Builder, index: Value) -> Self {
        let (stride, layout) = self.layout.part(1);
        let length = self.length(b);
        let storage = match &self.storage {
            Storage::Variables { all, starts: array_starts } => {
                let count = b.constant_bits(length).unwrap_or(0);
                let mut starts = Vec::new();
                for case in cases(b, index, count) {
                    for start in array_starts {
                        let holds = both(b, start.holds, case.holds);
                        starts.push(Case { holds, index: start.index + case.index * stride.scalars });
                    }
                }
                Storage::Variables { all: all.clone(), starts }
            }
            &Storage::Array(Address { memory, position, in_bounds }) => {
                let length = b.resize(length, b.ty(index), false);
                let fits = b.cmpi(IntPredicate::Ult, index, length);
                let mut index = b.resize(index, Type::I32, false);
                if !memory.is_contended {
                    let first = word(b, 0);
                    index = b.select(fits, index, first);
                }
                let distance = b.with_constant(MulI, index, memory.unit.count(stride));
                let position = b.apply(AddI, &[position, distance]);
                Storage::Array(Address { memory, position, in_bounds: both(b, in_bounds, fits) })
            }
        };
        Self { layout: layout.clone(), storage }
    }
}

impl Lowering<'_> {
    pub(super) fn load(&mut self, place: &Place) -> Result<Scalars> {
        let scalars = (0..).zip(self.scalar_types(&place.layout)?);
        let b = &mut self.b;
        Ok(match &place.storage {
            Storage::Variables { all, starts } => scalars
                .map(|(index, ty)| select_case(b, starts, ty, |b, start| b.read(all[start + index as usize])))
                .collect(),
            // A stray load would race with the stores to that element, so it takes a branch.
            Storage::Array(address) if address.memory.is_contended => values_if(b, address.in_bounds, |b| {
                scalars.map(|(index, _)| address.slot(b, &place.layout, index).load(b)).collect()
            }),
            Storage::Array(address) => {
                let load = |(index, ty)| {
                    let value = address.slot(b, &place.layout, index).load(b);
                    let zero = b.constant(ty, 0);
                    select(b, address.in_bounds, value, zero)
                };
                scalars.map(load).collect()
            }
        })
    }

    pub(super) fn store(&mut self, place: &Place, values: &[Value]) -> Result<()> {
        self.spend(values.len() as u64)?;
        let b = &mut self.b;
        match &place.storage {
            Storage::Variables { all, starts } => {
                for start in starts {
                    for (&variable, &value) in all[start.index as usize..].iter().zip(values) {
                        let old = if b.constant_bits(start.holds) == Some(1) { value } else { b.read(variable) };
                        let new = select(b, start.holds, value, old);
                        b.write(variable, new);
                    }
                }
            }
            Storage::Array(address) => only_if(b, address.in_bounds, |b| {
                for (index, &value) in (0..).zip(values) {
                    address.slot(b, &place.layout, index).store(b, value);
                }
            }),
        }
        Ok(())
    }

    /// Stores zeros. An array of any size takes one loop, unless it is in a buffer, whose padding must be left alone.
    pub(super) fn clear(&mut self, place: &Place) -> Result<()> {
        if let Storage::Array(Address { memory, position, in_bounds }) = place.storage
            && matches!(memory.unit, Unit::Scalars | Unit::Words)
            && place.layout.has_array
        {
            only_if(&mut self.b, in_bounds, |b| {
                let end = offset_by(b, position, memory.unit.count(place.layout.size));
                let element = memory.element(b);
                let zero = b.constant(element, 0);
                let counter = b.open_for(Type::I32);
                b.store(zero, memory.array, counter);
                b.close_for(counter, position, end, false);
            });
            return Ok(());
        }
        let zeros = self.zeros(&place.layout)?;
        self.store(place, &zeros)
    }

    pub(super) fn zeros(&mut self, layout: &Arc<Layout>) -> Result<Scalars> {
        Ok(self.scalar_types(layout)?.into_iter().map(|ty| self.b.constant(ty, 0)).collect())
    }

    /// Runs what `build` builds on an atomic, if that is in bounds. Its results are otherwise zeros.
    pub(super) fn on_atomic(
        &mut self,
        place: &Place,
        build: impl FnOnce(&mut Flow, ArrayElement) -> Vec<Value>,
    ) -> Result<Scalars> {
        let Storage::Array(address) = place.storage else {
            return Err(self.error("an atomic must be in a buffer or in workgroup memory"));
        };
        let slot = address.slot(&mut self.b, &place.layout, 0);
        Ok(values_if(&mut self.b, address.in_bounds, |b| build(b, slot)))
    }
}
