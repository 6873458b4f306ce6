//! The string literal that `expect` takes. Kernels have no strings, so it exists only while they are traced.

use vulp_ir::Type;

use super::node::Node;
use super::tracer::{at_caller, with_tracer};
use super::{Val, check, unit};

/// A reference to the bytes of `literal`.
pub fn text(literal: &'static str) -> Val<&'static str> {
    let bytes = literal.bytes().map(|byte| Node::Constant(Type::I8, byte.into()));
    Node::Aggregate(bytes.collect()).borrowed().into_val()
}

/// Fails the launch with `message`, unless `condition` holds.
#[track_caller]
pub(crate) fn check_saying(condition: Val<bool>, message: Val<&'static str>) -> Val<()> {
    let Some(bytes) = with_tracer(|tracer| bytes_of(&tracer.node(message.id()))) else {
        at_caller(|tracer| tracer.refuse("the message of `expect` in a kernel must be a string literal".to_owned()));
        return unit();
    };
    check(condition, &String::from_utf8_lossy(&bytes))
}

fn bytes_of(message: &Node) -> Option<Vec<u8>> {
    let Node::Borrowed(place) = message else { return None };
    let Node::Aggregate(bytes) = &**place else { return None };
    bytes.iter().map(|byte| if let Node::Constant(_, bits) = *byte { Some(bits as u8) } else { None }).collect()
}
