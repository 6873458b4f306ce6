//! A node as the part that is known while tracing, and the IR values that fill that in.

use std::rc::Rc;

use vulp_ir::{Flow, Mark, Value};

use super::Node;
use super::code::Moment;

impl Node {
    /// The same node, with what `replace` makes of each of its values. A memref is not one of those.
    pub(super) fn map_values(&self, replace: &mut dyn FnMut(Value) -> Value) -> Self {
        let mut node = self.clone();
        match &mut node {
            Self::Constant(..) | Self::Buffer(..) | Self::Records(_) | Self::Blank(_) | Self::Slot(_) => {}
            Self::Scalar(value) | Self::Element(_, value, _) => *value = replace(*value),
            Self::Local(local) => {
                if let Some(index) = local.computed_index_mut() {
                    *index = replace(*index);
                }
            }
            Self::Record(record) => {
                record.is_carried = true;
                for value in record.place.values_mut() {
                    *value = replace(*value);
                }
            }
            Self::Aggregate(parts) | Self::Array(parts) => {
                *parts = parts.iter().map(|part| part.map_values(replace)).collect();
            }
            Self::Choice(tag, options) => {
                *tag = replace(*tag);
                *options = options.iter().map(|option| option.map_values(replace)).collect();
            }
            Self::Subslice(whole, start, length) => {
                *whole = Rc::new(whole.map_values(replace));
                *start = replace(*start);
                *length = replace(*length);
            }
            Self::Chunk(slice, items) => {
                *slice = Rc::new(slice.map_values(replace));
                *items = items.iter().map(|item| item.map_values(replace)).collect();
            }
            Self::Mirrored(pair) => *pair = Rc::new(pair.each_ref().map(|side| side.map_values(replace))),
            Self::Borrowed(inner) | Self::Closure(_, inner) => *inner = Rc::new(inner.map_values(replace)),
        }
        node
    }

    /// Its values, in the order that [`map_values`](Self::map_values) meets them.
    pub(super) fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        self.map_values(&mut |value| {
            values.push(value);
            value
        });
        values
    }

    /// The nodes that it is made of.
    fn children(&self) -> &[Self] {
        match self {
            Self::Aggregate(parts) | Self::Array(parts) | Self::Choice(_, parts) | Self::Chunk(_, parts) => parts,
            Self::Subslice(inner, ..) | Self::Borrowed(inner) | Self::Closure(_, inner) => std::slice::from_ref(inner),
            Self::Mirrored(pair) => &pair[..],
            _ => &[],
        }
    }

    /// Whether it differs from `other`, which has its Rust type, only in its values.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_alike = match (self, other) {
            (Self::Constant(_, a), Self::Constant(_, b)) => a == b,
            (Self::Local(a), Self::Local(b)) => a.is_like(b),
            (Self::Buffer(a, _), Self::Buffer(b, _)) | (Self::Element(a, ..), Self::Element(b, ..)) => a == b,
            (Self::Records(a), Self::Records(b)) => a.memory.array == b.memory.array,
            (Self::Record(a), Self::Record(b)) => a.place.is_like(&b.place) && a.shape() == b.shape(),
            (Self::Chunk(a, _), Self::Chunk(b, _)) => a.is_like(b),
            (Self::Slot(a), Self::Slot(b)) => Rc::ptr_eq(a, b),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        };
        let own = self.children();
        let others = other.children();
        is_alike && own.len() == others.len() && own.iter().zip(others).all(|(a, b)| a.is_like(b))
    }

    /// Makes the arrays that it points into visible to all code, if they were made after `mark` and so perhaps in a
    /// branch. That goes for those that any slot in it is given later too.
    pub(super) fn hoist_since(&self, flow: &mut Flow, mark: Mark) {
        match self {
            Self::Slot(slot) => slot.hoist_since(flow, mark),
            _ if !self.children().is_empty() => self.children().iter().for_each(|child| child.hoist_since(flow, mark)),
            _ => {
                for memref in self.memrefs() {
                    if mark.precedes_value(flow, memref) {
                        flow.hoist(memref);
                    }
                }
            }
        }
    }

    /// The buffer or the arrays that hold it, if it is made of no other nodes.
    fn memrefs(&self) -> Vec<Value> {
        match self {
            Self::Local(local) => local.columns(),
            Self::Buffer(memref, _) | Self::Element(memref, ..) => vec![*memref],
            Self::Records(records) => records.memory.memrefs().into(),
            Self::Record(record) => record.place.memory().memrefs().into(),
            _ => Vec::new(),
        }
    }

    /// Whether it points into a variable or a shared array that was made after `moment`.
    pub(super) fn points_into_newer(&self, flow: &Flow, moment: Moment) -> bool {
        match self {
            Self::Local(local) => local.is_newer_than(flow, moment.mark),
            Self::Slot(slot) => slot.made.get().time > moment.time,
            Self::Buffer(..) | Self::Element(..) | Self::Records(_) | Self::Record(_) => {
                self.memrefs().into_iter().any(|memref| moment.mark.precedes_value(flow, memref))
            }
            _ => self.children().iter().any(|child| child.points_into_newer(flow, moment)),
        }
    }
}
