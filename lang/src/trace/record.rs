//! Places in a buffer of structs, tuples or arrays. Only the scalars that a kernel names are loaded and stored.

use std::rc::Rc;

use vulp_ir::{Flow, OpKind, Type, Value};

use super::ParameterType;
use super::Val;
use super::node::Node;
use super::tracer::with_tracer;
use crate::types::{Data, Layout, Shape, Storage};

/// Declares the next parameter, a buffer.
pub fn buffer_parameter<T: Data>() -> Val<[T]> {
    with_tracer(|tracer| {
        tracer.parameters.push(ParameterType { is_buffer: true, ..ParameterType::value::<T>() });
        let word = Storage::of::<T>().word;
        let buffer = tracer.flow.parameter(Type::buffer(word));
        tracer.add(match T::__shape() {
            Shape::Scalar(ty) => Node::Buffer(buffer, ty),
            shape => Node::Records(buffer, Layout::new(&shape, word)),
        })
    })
}

/// An element of `buffer`, or a part of one. It starts at the word `start + offset`.
#[derive(Clone)]
pub(super) struct Record {
    buffer: Value,
    start: Value,
    offset: u32,
    /// Whether the element passed its bounds check.
    in_bounds: Value,
    layout: Rc<Layout>,
}

impl Record {
    /// The element at `position`.
    pub(super) fn new(flow: &mut Flow, buffer: Value, layout: &Rc<Layout>, position: Value, in_bounds: Value) -> Self {
        let start = flow.with_constant(OpKind::MulI, position, layout.stride().into());
        Self { buffer, start, offset: 0, in_bounds, layout: layout.clone() }
    }

    pub(super) fn part_count(&self) -> Option<usize> {
        if self.layout.scalar.is_some() { None } else { Some(self.layout.parts.len()) }
    }

    pub(super) fn part(&self, index: usize) -> Self {
        let (offset, layout) = &self.layout.parts[index];
        Self { offset: self.offset + offset, layout: layout.clone(), ..*self }
    }

    /// An array's element, at a position that is inside it.
    pub(super) fn item(&self, flow: &mut Flow, position: Value) -> Self {
        let first = self.part(0);
        let skipped = flow.with_constant(OpKind::MulI, position, first.layout.words.into());
        Self { start: flow.apply(OpKind::AddI, &[self.start, skipped]), ..first }
    }

    /// Where this part's `word` is in the buffer. After a failed bounds check it is 0, which is sure to be there.
    fn position(&self, flow: &mut Flow, word: u32) -> Value {
        let position = flow.with_constant(OpKind::AddI, self.start, (self.offset + word).into());
        let first = flow.constant(Type::I32, 0);
        flow.select(self.in_bounds, position, first)
    }

    /// This scalar as an element of the buffer, unless the buffer's words are of another type.
    pub(super) fn as_element(&self, flow: &mut Flow) -> Option<Node> {
        let ty = self.layout.scalar.filter(|ty| ty.stored() == flow.ty(self.buffer).stored())?;
        Some(Node::Element(self.buffer, self.position(flow, 0), ty))
    }

    /// Loads this scalar, from one word or two.
    pub(super) fn load(&self, flow: &mut Flow) -> Value {
        let ty = self.layout.scalar.expect("only scalars are operands");
        let mut load = |word| {
            let position = self.position(flow, word);
            flow.load(self.buffer, position)
        };
        let bits = if self.layout.words == 2 {
            let [low, high] = [load(0), load(1)].map(|half| flow.resize(half, Type::I64, false));
            let high = flow.with_constant(OpKind::ShlI, high, 32);
            flow.apply(OpKind::OrI, &[high, low])
        } else {
            load(0)
        };
        let stored = flow.convert(OpKind::Bitcast, bits, ty.stored().ty());
        flow.unpack(stored, ty)
    }

    /// Stores this scalar, in one word or two.
    pub(super) fn store(&self, flow: &mut Flow, value: Value) {
        let stored = flow.pack(value);
        let word = flow.ty(self.buffer).stored().ty();
        let words = if self.layout.words == 2 {
            let bits = flow.bits_of(stored);
            let high = flow.with_constant(OpKind::ShrUI, bits, 32);
            [bits, high].map(|half| flow.resize(half, word, false)).to_vec()
        } else {
            vec![flow.convert(OpKind::Bitcast, stored, word)]
        };
        for (word, value) in (0..).zip(words) {
            let position = self.position(flow, word);
            flow.store(value, self.buffer, position);
        }
    }
}
