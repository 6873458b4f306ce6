//! What a pointer points at. Out of bounds, a load gives zeros and a store does nothing.

use std::rc::Rc;
use std::sync::Arc;

use vulp_ir::OpKind::*;
use vulp_ir::{Builder, IntPredicate, Type, Value, Variable};

use super::memory::{Cell, Memory, Unit};
use super::{Lanes, Lowering};
use crate::Result;
use crate::shape::{Extent, Parts, Shape};

/// An array of no more scalars than this is indexed by selects, which keeps it in registers.
pub(super) const SMALL_ARRAY: u64 = 16;

#[derive(Clone)]
pub(super) struct Place {
    pub shape: Arc<Shape>,
    home: Home,
}

#[derive(Clone)]
enum Home {
    /// It starts at the variable whose condition holds, if any does.
    Variables { all: Rc<[Variable]>, starts: Vec<(Value, u64)> },
    /// `position` is safe to load at even if it is not `inside`, unless the memory is contended.
    Array { memory: Memory, position: Value, inside: Value },
}

fn both(b: &mut Builder, first: Value, second: Value) -> Value {
    match [first, second].map(|condition| b.constant_bits(condition)) {
        [Some(1), _] | [_, Some(0)] => second,
        [_, Some(1)] | [Some(0), _] => first,
        _ => b.apply(AndI, &[first, second]),
    }
}

fn advanced(b: &mut Builder, position: Value, distance: u64) -> Value {
    match b.constant_bits(position) {
        _ if distance == 0 => position,
        Some(bits) => b.constant(Type::I32, bits + distance),
        None => b.with_constant(AddI, position, distance),
    }
}

pub(super) fn select(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Value {
    match b.constant_bits(condition) {
        Some(holds) => [otherwise, then][holds as usize],
        None => b.select(condition, then, otherwise),
    }
}

/// Each number below `count` that `index` may be, after the condition that it is.
pub(super) fn cases(b: &mut Builder, index: Value, count: u64) -> Vec<(Value, u64)> {
    match b.constant_bits(index) {
        Some(bits) => (bits < count).then(|| (b.constant(Type::I1, 1), bits)).into_iter().collect(),
        None => (0..count).map(|number| (b.cmpi_constant(IntPredicate::Eq, index, number), number)).collect(),
    }
}

impl Place {
    pub(super) fn of_variables(b: &mut Builder, shape: Arc<Shape>, all: Rc<[Variable]>) -> Self {
        Self { shape, home: Home::Variables { all, starts: vec![(b.constant(Type::I1, 1), 0)] } }
    }

    pub(super) fn of_memory(b: &mut Builder, shape: Arc<Shape>, memory: Memory) -> Self {
        Self {
            shape,
            home: Home::Array { memory, position: b.constant(Type::I32, 0), inside: b.constant(Type::I1, 1) },
        }
    }

    /// The values that say where it is.
    pub(super) fn values_mut(&mut self) -> Vec<&mut Value> {
        match &mut self.home {
            Home::Variables { starts, .. } => starts.iter_mut().map(|(condition, _)| condition).collect(),
            Home::Array { position, inside, .. } => vec![position, inside],
        }
    }

    /// The length of the array that it is, as an `i32`.
    pub(super) fn length(&self, b: &mut Builder) -> Value {
        match (&self.shape.parts, &self.home) {
            (Parts::List { count: None, stride, .. }, &Home::Array { memory, position, .. }) => {
                let mut length = memory.length(b);
                if b.constant_bits(position) != Some(0) {
                    length = b.apply(SubI, &[length, position]);
                }
                b.with_constant(DivUI, length, memory.unit.count(*stride))
            }
            (Parts::List { count, .. }, _) => b.constant(Type::I32, count.unwrap_or(0)),
            _ => b.constant(Type::I32, 0),
        }
    }

    /// Its member or element `index`.
    pub(super) fn part(&self, b: &mut Builder, index: u32) -> Self {
        // A buffer is refused unless its array of no fixed length has an element.
        if matches!(self.shape.parts, Parts::List { count, .. } if count.unwrap_or(1) <= index.into()) {
            let index = b.constant(Type::I32, index.into());
            return self.element(b, index);
        }
        let (start, shape) = self.shape.part(index.into());
        let mut home = self.home.clone();
        match &mut home {
            Home::Variables { starts, .. } => starts.iter_mut().for_each(|(_, lane)| *lane += start.lanes),
            Home::Array { memory, position, .. } => *position = advanced(b, *position, memory.unit.count(start)),
        }
        Self { shape: shape.clone(), home }
    }

    /// The element at an `index` of 32 or 64 bits.
    pub(super) fn element(&self, b: &mut Builder, index: Value) -> Self {
        let (stride, shape) = self.shape.part(1);
        let length = self.length(b);
        let home = match &self.home {
            Home::Variables { all, starts: outer } => {
                let mut starts = Vec::new();
                for (is_it, number) in cases(b, index, b.constant_bits(length).unwrap_or(0)) {
                    starts.extend(
                        outer.iter().map(|&(holds, lane)| (both(b, holds, is_it), lane + number * stride.lanes)),
                    );
                }
                Home::Variables { all: all.clone(), starts }
            }
            &Home::Array { memory, position, inside } => {
                let length = b.resize(length, b.ty(index), false);
                let fits = b.cmpi(IntPredicate::Ult, index, length);
                let mut index = b.resize(index, Type::I32, false);
                if !memory.is_contended {
                    let first = b.constant(Type::I32, 0);
                    index = b.select(fits, index, first);
                }
                let distance = b.with_constant(MulI, index, memory.unit.count(stride));
                Home::Array { memory, position: b.apply(AddI, &[position, distance]), inside: both(b, inside, fits) }
            }
        };
        Self { shape: shape.clone(), home }
    }

    fn cell(&self, b: &mut Builder, memory: Memory, position: Value, lane: u64) -> Cell {
        let (offset, leaf): (Extent, _) = self.shape.scalar(lane);
        let position = advanced(b, position, memory.unit.count(offset));
        memory.cell(b, position, leaf)
    }
}

impl Lowering<'_> {
    pub(super) fn load(&mut self, place: &Place) -> Result<Lanes> {
        let lanes = (0..).zip(self.lane_types(&place.shape)?);
        Ok(match &place.home {
            Home::Variables { all, starts } => {
                let b = &mut self.b;
                let read = |(lane, ty): (u64, Type)| {
                    starts.iter().fold(b.constant(ty, 0), |otherwise, &(holds, start)| {
                        let value = b.read(all[(start + lane) as usize]);
                        select(b, holds, value, otherwise)
                    })
                };
                lanes.map(read).collect()
            }
            // A stray load would race with the stores to that place.
            &Home::Array { memory, position, inside } if memory.is_contended => {
                let load = |this: &mut Self| {
                    Ok(lanes
                        .map(|(lane, _)| place.cell(&mut this.b, memory, position, lane).load(&mut this.b))
                        .collect())
                };
                self.only_if(inside, load)?.into()
            }
            &Home::Array { memory, position, inside } => {
                let b = &mut self.b;
                let load = |(lane, ty)| {
                    let value = place.cell(b, memory, position, lane).load(b);
                    let zero = b.constant(ty, 0);
                    select(b, inside, value, zero)
                };
                lanes.map(load).collect()
            }
        })
    }

    pub(super) fn store(&mut self, place: &Place, values: &[Value]) -> Result<()> {
        self.spend(values.len() as u64)?;
        match &place.home {
            Home::Variables { all, starts } => {
                for &(holds, start) in starts {
                    for (&variable, &value) in all[start as usize..].iter().zip(values) {
                        let old = if self.b.constant_bits(holds) == Some(1) { value } else { self.b.read(variable) };
                        let new = select(&mut self.b, holds, value, old);
                        self.b.write(variable, new);
                    }
                }
                Ok(())
            }
            &Home::Array { memory, position, inside } => {
                let store = |Self { b, .. }: &mut Self| {
                    (0..).zip(values).for_each(|(lane, &value)| place.cell(b, memory, position, lane).store(b, value));
                    Ok(Vec::new())
                };
                self.only_if(inside, store).map(drop)
            }
        }
    }

    /// Stores zeros. An array of any size takes one loop, unless it may have padding, which must be left alone.
    pub(super) fn clear(&mut self, place: &Place) -> Result<()> {
        match place.home {
            Home::Array {
                memory: Memory { array, unit: unit @ (Unit::Lanes | Unit::Words), .. },
                position,
                inside,
            } if place.shape.has_array => {
                let clear = |Self { b, .. }: &mut Self| {
                    let end = advanced(b, position, unit.count(place.shape.size));
                    let element = b.ty(array).stored().ty();
                    let zero = b.constant(element, 0);
                    let counter = b.open_for(Type::I32);
                    b.store(zero, array, counter);
                    b.close_for(counter, position, end, false);
                    Ok(Vec::new())
                };
                self.only_if(inside, clear).map(drop)
            }
            _ => {
                let zeros = self.zeros(&place.shape)?;
                self.store(place, &zeros)
            }
        }
    }

    pub(super) fn zeros(&mut self, shape: &Shape) -> Result<Lanes> {
        Ok(self.lane_types(shape)?.into_iter().map(|ty| self.b.constant(ty, 0)).collect())
    }

    /// Runs `act` on an atomic, if it is in bounds.
    pub(super) fn on_atomic(
        &mut self,
        place: &Place,
        act: impl FnOnce(&mut Self, Cell) -> Vec<Value>,
    ) -> Result<Lanes> {
        let Home::Array { memory, position, inside } = place.home else {
            return Err(self.error("an atomic must be in a buffer or in workgroup memory"));
        };
        let cell = place.cell(&mut self.b, memory, position, 0);
        Ok(self.only_if(inside, |this| Ok(act(this, cell)))?.into())
    }
}
