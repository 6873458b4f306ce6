//! Places in a buffer or a shared array of structs, tuples or arrays. Only the scalars that a kernel names are loaded
//! and stored.

use std::rc::Rc;

use vulp_ir::{Flow, Memory, OpKind, Place, ScalarPlace, Value};

use super::Node;
use crate::types::{Data, Layout, Shape};

/// The slice of `T`s that a buffer or a shared array holds.
pub(in crate::trace) fn slice_of<T: Data>(flow: &mut Flow, array: Value) -> Node {
    let layout = Layout::new(&T::__shape());
    if let Some(ty) = layout.scalar {
        return Node::Buffer(array, ty);
    }
    let scalars = Vec::from_iter(layout.scalars().into_iter().map(|(_, ty)| ty));
    Node::Records(Records { memory: Memory::of_structs(flow, array, &scalars), layout })
}

/// A buffer or a shared array whose elements are not scalars.
#[derive(Clone)]
pub(in crate::trace) struct Records {
    pub(super) memory: Memory,
    /// That of an element.
    layout: Rc<Layout>,
}

impl Records {
    /// How many elements it has, as an `i32`.
    pub(super) fn length(&self, flow: &mut Flow) -> Value {
        let words = flow.length(self.memory.array);
        flow.with_constant(OpKind::DivUI, words, self.layout.storage().stride as u64)
    }

    /// The element at `position`. `in_bounds` says whether that passed its bounds check.
    pub(super) fn element(&self, position: Value, in_bounds: Value) -> Record {
        let stride = self.layout.storage().element_bytes() as u64;
        let place = Place::new(self.memory, position, stride, in_bounds);
        Record { place, layout: self.layout.clone(), is_carried: false }
    }
}

/// One of those elements, or a part of one.
#[derive(Clone)]
pub(in crate::trace) struct Record {
    pub(super) place: Place,
    layout: Rc<Layout>,
    /// Whether a variable has held a reference to it.
    pub(super) is_carried: bool,
}

impl Record {
    pub(super) fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    pub(super) fn part_count(&self) -> Option<usize> {
        if self.layout.scalar.is_some() { None } else { Some(self.layout.parts.len()) }
    }

    pub(super) fn part(&self, index: usize) -> Self {
        let (offset, layout) = &self.layout.parts[index];
        Self { place: self.place.offset(*offset), layout: layout.clone(), ..*self }
    }

    /// An array's element, at a position that is inside it.
    pub(super) fn item(&self, position: Value) -> Self {
        let (_, layout) = &self.layout.parts[0];
        Self { place: self.place.element(position, layout.bytes), layout: layout.clone(), ..*self }
    }

    /// Stores in the scalar that it is.
    pub(super) fn store(&self, flow: &mut Flow, value: Value) {
        // This cannot be the first check to fail. It lets the search for updates tell the element's scalars apart.
        if self.is_carried {
            flow.assert(self.place.in_bounds(), "index out of bounds");
        }
        self.scalar(flow).store(flow, value);
    }

    /// The scalar that it is.
    pub(in crate::trace) fn scalar(&self, flow: &mut Flow) -> ScalarPlace {
        self.place.scalar(flow, self.layout.scalar.expect("only scalars are operands"))
    }
}
