//! Reads and writes whole values. A long array is moved by a loop, and anything else scalar by scalar.
//!
//! Each read of a long array is a copy, as it is in Rust. The IR's passes drop the copies that are not needed.

use std::rc::Rc;

use vulp_ir::{Flow, Local, Shape, Type, Value};

use super::{Code, Form, Node};

impl Node {
    /// What the place holds now.
    pub(in crate::trace) fn read(&self, code: &mut Code) -> Self {
        match self {
            Self::Constant(..) | Self::Borrowed(_) | Self::Blank(_) => return self.clone(),
            Self::Closure(body, captures) => return Self::Closure(body.clone(), Rc::new(captures.read(code))),
            Self::Slot(slot) => return slot.read(code),
            Self::Mirrored(pair) => return pair[0].read(code),
            Self::Choice(..) => {
                let copy = self.variable_like(code);
                self.for_each_option(code, &mut |code, option| {
                    let value = option.read(code);
                    copy.write(code, &value);
                });
                return copy.read(code);
            }
            _ => {}
        }
        let Some(count) = self.part_count() else { return Self::Scalar(self.scalar(code)) };
        if self.is_long_array(code) {
            return if self.is_constant() { self.clone() } else { Self::Local(self.to_local(code)) };
        }
        let parts = (0..count).map(|index| self.part(index).read(code)).collect();
        if self.is_array() { Self::Array(parts) } else { Self::Aggregate(parts) }
    }

    /// Stores `value` in this place.
    pub(in crate::trace) fn write(&self, code: &mut Code, value: &Self) {
        if let Self::Local(place) = self {
            code.note_write(place);
        }
        match (self, value) {
            // An assignment to a temporary, which nothing can read. One that is borrowed has been made `writable`.
            _ if self.is_read_only() => {}
            (Self::Choice(..), _) => self.for_each_option(code, &mut |code, option| option.write(code, value)),
            (_, Self::Mirrored(pair)) => self.write(code, &pair[0]),
            (Self::Mirrored(pair), _) => code.write_both(pair, value),
            (_, Self::Choice(..) | Self::Slot(_)) => {
                let value = value.read(code);
                self.write(code, &value);
            }
            (Self::Slot(slot), _) => slot.write(code, value),
            (Self::Closure(_, place), Self::Closure(body, captures)) => {
                if !body.is_move {
                    code.note_kept(place, captures);
                }
                place.write(code, captures);
            }
            (Self::Closure(..), _) => {}
            _ => match self.part_count() {
                Some(count) => self.write_parts(code, value, count),
                None => {
                    let value = value.scalar(code);
                    self.store(code, value);
                }
            },
        }
    }

    fn write_parts(&self, code: &mut Code, value: &Self, count: usize) {
        match (self, value) {
            (Self::Local(place), Self::Local(source)) => place.copy_from(code, source),
            (_, Self::Array(_)) if value.is_long_array(code) && value.is_constant() => {
                let table = value.to_table(code).expect("it is constant");
                self.write(code, &Self::Local(table));
            }
            (_, Self::Local(_) | Self::Record(_) | Self::Chunk(..)) if value.is_long_array(code) => {
                for_each_position(code, count, |code, position| {
                    let item = value.item(code, position);
                    self.item(code, position).write(code, &item);
                });
            }
            _ => {
                for index in 0..count {
                    self.part(index).write(code, &value.part(index));
                }
            }
        }
    }

    /// A new variable that can hold this value, or what this place does.
    pub(super) fn variable_like(&self, code: &mut Code) -> Self {
        match (self, self.form(code)) {
            // What a closure owns gets variables of its own, which a call can change.
            (Self::Closure(body, captures), _) => Self::Closure(body.clone(), Rc::new(captures.variable_like(code))),
            (Self::Aggregate(parts), Form::Parts(_)) => {
                Self::Aggregate(parts.iter().map(|part| part.variable_like(code)).collect())
            }
            (_, form) => form.variable(code),
        }
    }

    /// A new variable that holds this value.
    pub(in crate::trace) fn to_variable(&self, code: &mut Code) -> Self {
        let variable = self.variable_like(code);
        variable.write(code, self);
        variable
    }

    /// The same place, with a variable for each part that is only a value, as `&mut` on a temporary needs.
    pub(in crate::trace) fn writable(&self, code: &mut Code) -> Self {
        match self {
            Self::Aggregate(parts) => Self::Aggregate(parts.iter().map(|part| part.writable(code)).collect()),
            Self::Choice(tag, options) => Self::Choice(*tag, options.iter().map(|own| own.writable(code)).collect()),
            Self::Closure(body, captures) => Self::Closure(body.clone(), Rc::new(captures.writable(code))),
            Self::Subslice(whole, start, length) => Self::Subslice(whole.writable(code).into(), *start, *length),
            _ if self.is_read_only() && self.part_count() != Some(0) => self.to_variable(code),
            _ => self.clone(),
        }
    }

    /// The array of these values.
    pub(in crate::trace) fn array_of(code: &mut Code, items: Rc<[Self]>) -> Self {
        match items.first().map(|item| item.form(code)) {
            Some(Form::Parts(_) | Form::Opaque(_)) => Self::Aggregate(items),
            _ => Self::Array(items).read(code),
        }
    }

    /// `[self; count]`.
    pub(in crate::trace) fn repeated(&self, code: &mut Code, count: usize) -> Self {
        let Form::Data(shape) = Form::of_items(self.form(code), count) else {
            return Self::Aggregate((0..count).map(|_| self.read(code)).collect());
        };
        if !shape.is_long_array() || self.add_constant_bits(&mut Vec::new()) {
            return Self::Array(vec![self.clone(); count].into());
        }
        let array = Self::Local(Local::new(code, &shape));
        for_each_position(code, count, |code, position| array.item(code, position).write(code, self));
        array
    }

    /// A table with this array's value, if that is constant.
    pub(super) fn to_table(&self, code: &mut Code) -> Option<Local> {
        let mut bits = Vec::new();
        if !self.add_constant_bits(&mut bits) {
            return None;
        }
        let shape = self.shape(code);
        Some(code.table(shape, bits))
    }

    /// A new variable that holds this value, which has no references.
    pub(super) fn to_local(&self, code: &mut Code) -> Local {
        let shape = self.shape(code);
        let local = Local::new(code, &shape);
        Self::Local(local.clone()).write(code, self);
        local
    }

    fn shape(&self, flow: &Flow) -> Shape {
        match self.form(flow) {
            Form::Data(shape) => shape,
            _ => unreachable!("an array of references is an aggregate"),
        }
    }

    fn is_array(&self) -> bool {
        match self {
            Self::Array(_) | Self::Chunk(..) => true,
            Self::Local(local) => local.is_array(),
            Self::Record(record) => matches!(record.shape(), Shape::Array(..)),
            _ => false,
        }
    }

    fn is_long_array(&self, flow: &Flow) -> bool {
        self.is_array() && self.shape(flow).is_long_array()
    }

    /// Whether it is a value or a table, and so has nowhere to store to.
    pub(in crate::trace) fn is_read_only(&self) -> bool {
        match self {
            Self::Constant(..) | Self::Scalar(_) | Self::Array(_) | Self::Borrowed(_) | Self::Blank(_) => true,
            Self::Local(local) => local.is_constant(),
            _ => false,
        }
    }

    /// Whether it is made of literals, or is in a table.
    fn is_constant(&self) -> bool {
        match self {
            Self::Local(local) => local.is_constant(),
            _ => self.add_constant_bits(&mut Vec::new()),
        }
    }

    /// Adds the bits of its scalars in order, unless one is not a literal. Returns whether all are.
    fn add_constant_bits(&self, bits: &mut Vec<u64>) -> bool {
        match self {
            Self::Constant(_, own) => {
                bits.push(*own);
                true
            }
            Self::Array(parts) | Self::Aggregate(parts) => parts.iter().all(|part| part.add_constant_bits(bits)),
            _ => false,
        }
    }
}

/// Builds a loop over the positions below `count`.
fn for_each_position(code: &mut Code, count: usize, body: impl FnOnce(&mut Code, Value)) {
    let start = code.constant(Type::I32, 0);
    let end = code.constant(Type::I32, count as u64);
    let position = code.open_for(Type::I32);
    body(code, position);
    code.close_for(position, start, end, false);
}
