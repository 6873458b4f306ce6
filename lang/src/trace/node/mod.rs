//! What a [`Val`](super::Val) stands for, without its Rust type.
//!
//! The IR has no pointers. So a reference is the place itself, which is known while tracing but for its indices. Where
//! it may be one of several places it is a [`Choice`](Node::Choice), and a variable that holds it is a [`Slot`].

mod capture;
mod choice;
mod code;
mod copy;
mod form;
mod record;
mod slot;
mod template;

use std::rc::Rc;

use vulp_ir::{IntPredicate, Local, OpKind, ScalarPlace, Type, Value};

pub(super) use self::code::Code;
pub use self::form::Form;
pub(super) use self::record::slice_of;
use self::record::{Record, Records};
use self::slot::Slot;
use super::closure::Body;
use crate::types::Shape;

/// A value, or a place that holds one. Rust's type checker rules out the cases that the methods call unreachable.
#[derive(Clone)]
pub(super) enum Node {
    /// Kept out of the IR until it is used, so that a constant array can become a table.
    Constant(Type, u64),
    Scalar(Value),
    /// A tuple, a struct, an enum with fields, or an array that holds references.
    Aggregate(Rc<[Node]>),
    /// The value of an array that is short or constant.
    Array(Rc<[Node]>),
    /// A variable, a table, the value of a long array, or a part of one of those.
    Local(Local),
    /// A buffer or shared array of scalars, and their type.
    Buffer(Value, Type),
    /// An element of one: the buffer, the position and the type.
    Element(Value, Value, Type),
    /// A buffer or shared array whose elements are not scalars.
    Records(Records),
    /// An element of such a buffer, or a part of one.
    Record(Record),
    /// A range of a whole buffer or array: that, the start and the length. Those two are `i32`s.
    Subslice(Rc<Node>, Value, Value),
    /// A slice of data as an array: the slice, and the place of each element, of which there is at least one.
    Chunk(Rc<Node>, Rc<[Node]>),
    /// A reference to this place.
    Borrowed(Rc<Node>),
    /// A closure, and the aggregate of what it has captured.
    Closure(Rc<Body>, Rc<Node>),
    /// A reference or a closure that no invocation uses, as in the payload of a `None`. It has the form of the pointee.
    Blank(fn() -> Form),
    /// A variable that holds a reference or a closure.
    Slot(Rc<Slot>),
    /// The one of these places whose index is the `i32`.
    Choice(Value, Rc<[Node]>),
    /// A closure's copy of a variable that it [captured](Self::captured), and the variable. A write goes to both.
    Mirrored(Rc<[Node; 2]>),
}

impl Node {
    /// A node of `shape`, whose scalars `scalar` makes in order.
    pub(super) fn from_shape(shape: &Shape, scalar: &mut dyn FnMut(Type) -> Self) -> Self {
        match shape {
            Shape::Scalar(ty) => scalar(*ty),
            Shape::Aggregate(_) => Self::Aggregate(shape.parts().map(|part| Self::from_shape(part, scalar)).collect()),
            Shape::Array(..) => Self::Array(shape.parts().map(|part| Self::from_shape(part, scalar)).collect()),
        }
    }

    /// A reference to this place.
    pub(super) fn borrowed(self) -> Self {
        Self::Borrowed(Rc::new(self))
    }

    /// The place that this reference, or the one that this place holds, refers to.
    pub(super) fn pointee(&self, code: &mut Code) -> Self {
        match self.read(code) {
            Self::Borrowed(place) => (*place).clone(),
            Self::Blank(form) => form().zeros(),
            _ => unreachable!("only a reference is dereferenced"),
        }
    }

    /// How many parts there are, which are fields or elements. `None` for a scalar, or a length known only at run time.
    pub(super) fn part_count(&self) -> Option<usize> {
        match self {
            Self::Aggregate(parts) | Self::Array(parts) | Self::Chunk(_, parts) => Some(parts.len()),
            Self::Local(local) => local.part_count(),
            Self::Record(record) => record.part_count(),
            Self::Mirrored(pair) => pair[0].part_count(),
            Self::Choice(_, options) => {
                let count = options[0].part_count();
                count.filter(|_| options.iter().all(|option| option.part_count() == count))
            }
            _ => None,
        }
    }

    /// A field or element.
    pub(super) fn part(&self, index: usize) -> Self {
        match self {
            Self::Aggregate(parts) | Self::Array(parts) | Self::Chunk(_, parts) => parts[index].clone(),
            Self::Local(local) => Self::Local(local.part(index)),
            Self::Record(record) => Self::Record(record.part(index)),
            Self::Mirrored(pair) => Self::Mirrored(Rc::new(pair.each_ref().map(|side| side.part(index)))),
            Self::Choice(tag, options) => Self::Choice(*tag, options.iter().map(|option| option.part(index)).collect()),
            _ => unreachable!("only tuples and arrays have parts"),
        }
    }

    /// The length of a slice or array, as an `i32`.
    pub(super) fn length(&self, code: &mut Code) -> Value {
        match self {
            Self::Buffer(buffer, _) => code.length(*buffer),
            Self::Records(records) => records.length(code),
            Self::Subslice(.., length) => *length,
            Self::Choice(tag, options) => choice::length(code, *tag, options),
            _ => code.constant(Type::I32, self.part_count().unwrap_or(0) as u64),
        }
    }

    /// Whether a chunk's slice is there. It is empty in a `None`, which an invocation still follows after a failed `unwrap`.
    fn has_elements(&self, code: &mut Code) -> Value {
        let length = self.length(code);
        code.cmpi_constant(IntPredicate::Ne, length, 0)
    }

    /// The `length` elements of a slice or array from `start` on. Both are `i32`s, and are not checked.
    pub(super) fn range(&self, code: &mut Code, start: Value, length: Value) -> Self {
        match self {
            Self::Subslice(whole, offset, _) => {
                Self::Subslice(whole.clone(), code.apply(OpKind::AddI, &[*offset, start]), length)
            }
            Self::Choice(tag, options) => {
                Self::Choice(*tag, options.iter().map(|option| option.range(code, start, length)).collect())
            }
            Self::Chunk(slice, _) => {
                let is_there = slice.has_elements(code);
                let none = code.constant(Type::I32, 0);
                let length = code.select(is_there, length, none);
                slice.range(code, start, length)
            }
            whole => Self::Subslice(Rc::new(whole.clone()), start, length),
        }
    }

    /// The place of an element, after a bounds check. `None` for an array that has none.
    pub(super) fn element(&self, code: &mut Code, index: &Self) -> Option<Self> {
        let count = self.part_count().unwrap_or(0);
        if let Self::Constant(_, index) = *index
            && index < count as u64
        {
            return Some(self.part(index as usize));
        }
        let index = index.scalar(code);
        let length = self.length(code);
        let position = code.checked_position(index, length);
        self.element_at(code, position, &|code| {
            let length = code.resize(length, Type::I64, false);
            code.cmpi(IntPredicate::Ult, index, length)
        })
    }

    /// The element at `position`, an `i32`. `in_bounds` builds the result of its bounds check.
    ///
    /// An invocation runs on after a failed check, and only the first word of memory is sure to be there. So `position`
    /// must be 0 then, and any offset that is added to it here is dropped.
    pub(super) fn element_at(
        &self,
        code: &mut Code,
        position: Value,
        in_bounds: &dyn Fn(&mut Code) -> Value,
    ) -> Option<Self> {
        match self {
            Self::Buffer(buffer, ty) => Some(Self::Element(*buffer, position, *ty)),
            Self::Records(records) => Some(Self::Record(records.element(position, in_bounds(code)))),
            Self::Subslice(whole, start, _) => {
                let is_in_bounds = in_bounds(code);
                let first = code.constant(Type::I32, 0);
                let position = code.apply(OpKind::AddI, &[*start, position]);
                let position = code.select(is_in_bounds, position, first);
                whole.element_at(code, position, in_bounds)
            }
            Self::Chunk(slice, _) => slice.element_at(code, position, &|code| {
                let tests = [slice.has_elements(code), in_bounds(code)];
                code.apply(OpKind::AndI, &tests)
            }),
            Self::Choice(tag, options) => choice::element_at(code, *tag, options, position, in_bounds),
            _ => match self.part_count()? {
                0 => None,
                _ => Some(self.item(code, position)),
            },
        }
    }

    /// An array's element, at a `position` that is inside it.
    fn item(&self, code: &mut Code, position: Value) -> Self {
        match self {
            Self::Record(record) => Self::Record(record.item(position)),
            Self::Local(local) => Self::Local(local.item(code, position)),
            Self::Array(_) => match self.to_table(code) {
                Some(table) => Self::Local(table.item(code, position)),
                // It is read at once, so that no reference comes to point into the copy.
                None => Self::Local(self.to_local(code).item(code, position)).read(code),
            },
            Self::Aggregate(items) => Self::Choice(position, items.clone()),
            Self::Mirrored(pair) => Self::Mirrored(Rc::new(pair.each_ref().map(|side| side.item(code, position)))),
            Self::Chunk(slice, parts) => {
                let element = slice.element_at(code, position, &|code| slice.has_elements(code));
                element.unwrap_or_else(|| parts[0].clone())
            }
            _ => unreachable!("only arrays have elements"),
        }
    }

    /// The IR value of a scalar. If that is a place, it is read now.
    pub(super) fn scalar(&self, code: &mut Code) -> Value {
        match self {
            Self::Constant(ty, bits) => code.constant(*ty, *bits),
            Self::Scalar(value) => *value,
            Self::Local(local) => local.load(code),
            Self::Element(buffer, position, ty) => {
                let stored = code.load(*buffer, *position);
                code.unpack(stored, *ty)
            }
            Self::Record(record) => record.scalar(code).load(code),
            Self::Choice(..) | Self::Mirrored(_) => self.read(code).scalar(code),
            _ => unreachable!("only scalars are operands"),
        }
    }

    /// Stores in this place, which holds a scalar.
    fn store(&self, code: &mut Code, value: Value) {
        match self {
            Self::Local(local) => local.store(code, value),
            Self::Element(buffer, position, ty) => ScalarPlace::new(*buffer, *position, *ty).store(code, value),
            Self::Record(record) => record.store(code, value),
            _ => unreachable!("only places are stored to"),
        }
    }
}
