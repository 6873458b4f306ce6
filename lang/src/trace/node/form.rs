//! What a variable for a value needs.

use vulp_ir::{Flow, Local};

use super::slot::Slot;
use super::{Code, Node};
use crate::types::Shape;

/// How a value is made of scalars, references and closures.
#[derive(Clone)]
pub enum Form {
    /// It is only scalars.
    Data(Shape),
    /// Fields or elements, of which some are not.
    Parts(Vec<Form>),
    /// A reference, or a closure. It has the form of what a blank one refers to, which for a slice or a
    /// closure is nothing.
    Opaque(fn() -> Form),
}

impl Form {
    /// That of a tuple or a struct.
    pub fn of_fields(fields: Vec<Self>) -> Self {
        if !fields.iter().all(|field| matches!(field, Self::Data(_))) {
            return Self::Parts(fields);
        }
        let shape = |field| if let Self::Data(shape) = field { Some(shape) } else { None };
        Self::Data(Shape::Aggregate(fields.into_iter().filter_map(shape).collect()))
    }

    /// That of an array.
    pub fn of_items(item: Self, count: usize) -> Self {
        match item {
            Self::Data(shape) => Self::Data(Shape::Array(shape.into(), count)),
            item => Self::Parts(vec![item; count]),
        }
    }

    /// That of `()`, and of a slice that has no elements.
    pub fn empty() -> Self {
        Self::of_fields(Vec::new())
    }

    /// That of a closure.
    pub fn closure() -> Self {
        Self::Opaque(Self::empty)
    }

    /// Whether it is `other`, but for what its references refer to.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Data(a), Self::Data(b)) => a == b,
            (Self::Parts(a), Self::Parts(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_like(b)),
            _ => matches!((self, other), (Self::Opaque(_), Self::Opaque(_))),
        }
    }

    /// The value whose scalars are zeros, and whose references are blank.
    pub(in crate::trace) fn zeros(&self) -> Node {
        match self {
            Self::Data(shape) => Node::from_shape(shape, &mut |ty| Node::Constant(ty, 0)),
            Self::Parts(parts) => Node::Aggregate(parts.iter().map(Self::zeros).collect()),
            Self::Opaque(pointee) => Node::Blank(*pointee),
        }
    }

    /// A new variable.
    pub(in crate::trace) fn variable(&self, code: &mut Code) -> Node {
        match self {
            Self::Data(shape) => Node::Local(Local::new(code, shape)),
            Self::Parts(parts) => Node::Aggregate(parts.iter().map(|part| part.variable(code)).collect()),
            Self::Opaque(pointee) => Node::Slot(Slot::new(code, *pointee)),
        }
    }
}

/// Whether `part` is `shape`, or somewhere in it.
fn is_within(part: &Shape, shape: &Shape) -> bool {
    match shape {
        _ if shape == part => true,
        Shape::Array(item, _) => is_within(part, item),
        _ => shape.parts().any(|own| is_within(part, own)),
    }
}

impl Node {
    /// Whether one of this value's parts, or of what its closures have moved, has that `form`.
    pub(in crate::trace) fn owns(&self, flow: &Flow, form: &Form) -> bool {
        match (self, self.form(flow), form) {
            (Self::Closure(_, captures), ..) => captures.owns(flow, form),
            (Self::Aggregate(parts), ..) => {
                parts.iter().any(|part| part.form(flow).is_like(form) || part.owns(flow, form))
            }
            (_, Form::Data(shape), Form::Data(part)) => is_within(part, &shape),
            _ => false,
        }
    }

    /// The form of this value, or of what this place holds.
    pub(super) fn form(&self, flow: &Flow) -> Form {
        match self {
            Self::Constant(ty, _) | Self::Element(.., ty) => Form::Data(Shape::Scalar(*ty)),
            Self::Scalar(value) => Form::Data(Shape::Scalar(flow.ty(*value))),
            Self::Array(items) if !items.is_empty() => Form::of_items(items[0].form(flow), items.len()),
            Self::Chunk(_, items) => Form::of_items(items[0].form(flow), items.len()),
            Self::Array(parts) | Self::Aggregate(parts) => {
                Form::of_fields(parts.iter().map(|part| part.form(flow)).collect())
            }
            Self::Local(local) => Form::Data(local.shape()),
            Self::Record(record) => Form::Data(record.shape().clone()),
            Self::Choice(_, options) => options[0].form(flow),
            Self::Mirrored(pair) => pair[0].form(flow),
            Self::Blank(pointee) => Form::Opaque(*pointee),
            Self::Slot(slot) => Form::Opaque(slot.pointee.get()),
            // A slot needs its pointee only if it is given a blank, and then takes it from that.
            Self::Borrowed(_) | Self::Closure(..) => Form::Opaque(Form::empty),
            Self::Buffer(..) | Self::Records(_) | Self::Subslice(..) => unreachable!("a slice is never copied"),
        }
    }
}
