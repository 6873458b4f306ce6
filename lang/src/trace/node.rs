//! What a [`Val`](super::Val) stands for, without its Rust type.

use std::rc::Rc;
use std::sync::Arc;

use vulp_ir::{Flow, IntPredicate, OpKind, Table, Type, Value, Variable};

use super::record::Record;
use crate::layout::Layout;
use crate::types::Shape;

/// A value, or a place that holds one. Rust's type checker rules out the cases that the methods call unreachable.
#[derive(Clone)]
pub(super) enum Node {
    /// Kept out of the IR until it is used, so that a constant array can become a table.
    Constant(Type, u64),
    Scalar(Value),
    Variable(Variable),
    /// A tuple, a struct or an array.
    Group(Rc<[Node]>),
    /// The one of these at a position that is known only at run time.
    OneOf(Rc<[Node]>, Value),
    /// A reference to this place, or to all of it as a slice.
    Borrowed(Rc<Node>),
    /// A buffer of this type.
    Buffer(Value, Type),
    /// A buffer's element, by buffer and position.
    Element(Value, Value, Type),
    /// A buffer whose elements are not scalars.
    Records(Value, Rc<Layout>),
    /// An element of such a buffer, or a part of one.
    Record(Record),
    /// A part of a slice, by its start and length, which are `i32`s.
    Window(Rc<Node>, Value, Value),
}

impl Node {
    pub(super) fn from_shape(shape: &Shape, scalar: &mut dyn FnMut(Type) -> Self) -> Self {
        match shape {
            Shape::Scalar(ty) => scalar(*ty),
            Shape::Group(parts) => Self::Group(parts.iter().map(|part| Self::from_shape(part, scalar)).collect()),
        }
    }

    /// How many fields or elements there are.
    pub(super) fn part_count(&self) -> Option<usize> {
        match self {
            Self::Group(parts) => Some(parts.len()),
            Self::OneOf(items, _) => items[0].part_count(),
            Self::Borrowed(array) => array.part_count(),
            Self::Record(record) => record.part_count(),
            _ => None,
        }
    }

    pub(super) fn part(&self, place: usize) -> Self {
        match self {
            Self::Group(parts) => parts[place].clone(),
            Self::OneOf(items, position) => Self::OneOf(items.iter().map(|item| item.part(place)).collect(), *position),
            Self::Borrowed(array) => array.part(place),
            Self::Record(record) => Self::Record(record.part(place)),
            _ => unreachable!("only tuples and arrays have parts"),
        }
    }

    /// The length of a slice or array, as an `i32`.
    pub(super) fn length(&self, flow: &mut Flow) -> Value {
        match self {
            Self::Buffer(buffer, _) => flow.length(*buffer),
            Self::Records(buffer, layout) => {
                let words = flow.length(*buffer);
                flow.with_constant(OpKind::DivUI, words, layout.stride().into())
            }
            Self::Window(.., length) => *length,
            Self::Borrowed(slice) => slice.length(flow),
            _ => flow.constant(Type::I32, self.part_count().unwrap_or(0) as u64),
        }
    }

    /// The place of an element, after a bounds check. `None` for an array that has none.
    pub(super) fn element(&self, flow: &mut Flow, index: &Self) -> Option<Self> {
        let count = self.part_count().unwrap_or(0);
        if let Self::Constant(_, place) = *index
            && place < count as u64
        {
            return Some(self.part(place as usize));
        }
        let index = index.scalar(flow);
        let length = self.length(flow);
        let position = flow.checked_position(index, length);
        self.element_at(flow, position, &|flow| {
            let length = flow.resize(length, Type::I64, false);
            flow.cmpi(IntPredicate::Ult, index, length)
        })
    }

    /// The element at the `i32` `position`, which is 0 where the bounds check whose result is `inside` has failed.
    /// An invocation runs on after that, and only the first word of memory is sure to be there.
    pub(super) fn element_at(
        &self,
        flow: &mut Flow,
        position: Value,
        inside: &dyn Fn(&mut Flow) -> Value,
    ) -> Option<Self> {
        match self {
            Self::Borrowed(slice) => slice.element_at(flow, position, inside),
            Self::Buffer(buffer, ty) => Some(Self::Element(*buffer, position, *ty)),
            Self::Records(buffer, layout) => {
                let inside = inside(flow);
                Some(Self::Record(Record::new(flow, *buffer, layout, position, inside)))
            }
            Self::Window(whole, start, _) => {
                let is_inside = inside(flow);
                let first = flow.constant(Type::I32, 0);
                let position = flow.apply(OpKind::AddI, &[*start, position]);
                let position = flow.select(is_inside, position, first);
                whole.element_at(flow, position, inside)
            }
            _ => self.part_count().filter(|&count| count > 0).map(|count| self.part_at(flow, position, count)),
        }
    }

    fn part_at(&self, flow: &mut Flow, position: Value, count: usize) -> Self {
        match self {
            Self::Record(record) => Self::Record(record.item(flow, position)),
            Self::Group(parts) => Self::OneOf(parts.clone(), position),
            // `rows[i][j]` is one lookup, in all the rows laid end to end.
            Self::OneOf(rows, row) => {
                let start = flow.with_constant(OpKind::MulI, *row, count as u64);
                let items = rows.iter().flat_map(|row| (0..count).map(|place| row.part(place))).collect();
                Self::OneOf(items, flow.apply(OpKind::AddI, &[start, position]))
            }
            _ => unreachable!("only arrays have elements"),
        }
    }

    /// What the place holds now. A slice stays a reference.
    pub(super) fn read(&self, flow: &mut Flow) -> Self {
        match (self, self.part_count()) {
            (Self::Constant(..) | Self::Borrowed(_), _) => self.clone(),
            (Self::Buffer(..) | Self::Records(..) | Self::Window(..), _) => self.clone(),
            (_, Some(count)) => Self::Group((0..count).map(|place| self.part(place).read(flow)).collect()),
            (_, None) => Self::Scalar(self.scalar(flow)),
        }
    }

    /// The same place, with variables for whatever is only a value. That is a temporary which is borrowed mutably.
    pub(super) fn writable(&self, flow: &mut Flow) -> Self {
        let mut each = |parts: &[Self]| parts.iter().map(|part| part.writable(flow)).collect();
        match self {
            Self::Group(parts) => Self::Group(each(parts)),
            Self::OneOf(items, position) => Self::OneOf(each(items), *position),
            Self::Borrowed(place) => Self::Borrowed(place.writable(flow).into()),
            Self::Window(whole, start, length) => Self::Window(whole.writable(flow).into(), *start, *length),
            Self::Constant(..) | Self::Scalar(_) => Self::Variable(self.to_variable(flow)),
            _ => self.clone(),
        }
    }

    /// A new variable that holds this scalar.
    pub(super) fn to_variable(&self, flow: &mut Flow) -> Variable {
        let value = self.scalar(flow);
        let ty = flow.ty(value);
        let variable = flow.variable(ty);
        flow.write(variable, value);
        variable
    }

    pub(super) fn scalar(&self, flow: &mut Flow) -> Value {
        match self {
            Self::Constant(ty, bits) => flow.constant(*ty, *bits),
            Self::Scalar(value) => *value,
            Self::Variable(variable) => flow.read(*variable),
            Self::Element(buffer, position, ty) => load(flow, *buffer, *position, *ty),
            Self::Record(record) => record.load(flow),
            Self::OneOf(items, position) => choose(flow, items, *position),
            _ => unreachable!("only scalars are operands"),
        }
    }

    pub(super) fn write(&self, flow: &mut Flow, value: &Self) {
        if let Some(count) = self.part_count() {
            return (0..count).for_each(|place| self.part(place).write(flow, &value.part(place)));
        }
        let value = value.scalar(flow);
        match self {
            Self::Variable(variable) => flow.write(*variable, value),
            Self::Element(buffer, position, _) => {
                let stored = flow.pack(value);
                flow.store(stored, *buffer, *position);
            }
            Self::Record(record) => record.store(flow, value),
            Self::OneOf(items, position) => {
                for (place, item) in (0..).zip(items.iter()) {
                    let chosen = flow.cmpi_constant(IntPredicate::Eq, *position, place);
                    let old = item.scalar(flow);
                    let new = flow.select(chosen, value, old);
                    item.write(flow, &Self::Scalar(new));
                }
            }
            // An assignment to a temporary, which nothing can read.
            _ => {}
        }
    }
}

fn load(flow: &mut Flow, memref: Value, position: Value, ty: Type) -> Value {
    let stored = flow.load(memref, position);
    flow.unpack(stored, ty)
}

/// Looks a constant up in a table. Other scalars are in registers, and are picked out by selects.
fn choose(flow: &mut Flow, items: &[Node], position: Value) -> Value {
    let constant = |item: &Node| if let Node::Constant(_, bits) = item { Some(*bits) } else { None };
    if let (Node::Constant(ty, _), Some(bits)) = (&items[0], items.iter().map(constant).collect()) {
        let table = flow.global(Arc::new(Table { element: ty.stored(), bits }));
        return load(flow, table, position, *ty);
    }
    let first = items[0].scalar(flow);
    (1..).zip(&items[1..]).fold(first, |earlier, (place, item)| {
        let chosen = flow.cmpi_constant(IntPredicate::Eq, position, place);
        let value = item.scalar(flow);
        flow.select(chosen, value, earlier)
    })
}
