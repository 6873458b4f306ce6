//! An invocation's coordinates in a grid. Every launch is one-dimensional, so they come from its id, with x fastest.

use vulp_ir::{Attr, OpKind, Type};

use super::Val;
use super::node::Node;
use super::tracer::at_caller;

/// A tuple of `count` coordinates. The last does not wrap, so it runs on through any further dimensions.
#[track_caller]
pub(crate) fn coordinates<T>(count: usize) -> Val<T> {
    at_caller(|tracer| {
        let sides = tracer.grid_size();
        let b = &mut tracer.flow;
        let mut rest = b.single(OpKind::GlobalId, &[], Attr::None, Type::I64);
        let mut parts = Vec::new();
        for &side in &sides[..count - 1] {
            parts.push(Node::Scalar(b.apply(OpKind::RemUI, &[rest, side])));
            rest = b.apply(OpKind::DivUI, &[rest, side]);
        }
        parts.push(Node::Scalar(rest));
        tracer.add(Node::Aggregate(parts.into()))
    })
}

/// The launch's width, height and depth.
#[track_caller]
pub(crate) fn size() -> Val<(usize, usize, usize)> {
    at_caller(|tracer| {
        let sides = tracer.grid_size().map(Node::Scalar);
        tracer.add(Node::Aggregate(sides.into()))
    })
}
