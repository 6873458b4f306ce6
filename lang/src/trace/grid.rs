//! An invocation's place in a grid. A launch is always one line, with x counting fastest.

use vulp_ir::{Attr, OpKind, Type};

use super::Val;
use super::node::Node;
use super::tracer::here;

/// A tuple of `count` coordinates. The last counts on through the sides after it.
#[track_caller]
pub(crate) fn coordinates<T>(count: usize) -> Val<T> {
    here(|tracer| {
        let sides = tracer.sides();
        let b = &mut tracer.flow;
        let mut rest = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let mut parts = Vec::new();
        for &side in &sides[..count - 1] {
            parts.push(b.apply(OpKind::RemUI, &[rest, side]));
            rest = b.apply(OpKind::DivUI, &[rest, side]);
        }
        tracer.add(Node::Group(parts.into_iter().chain([rest]).map(Node::Scalar).collect()))
    })
}

#[track_caller]
pub(crate) fn sides() -> Val<(usize, usize, usize)> {
    here(|tracer| {
        let sides = tracer.sides().map(Node::Scalar);
        tracer.add(Node::Group(sides.into()))
    })
}
