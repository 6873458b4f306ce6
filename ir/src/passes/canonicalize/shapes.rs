//! Sizes of memrefs, and elements of vectors, that are known.

use super::{Expression, Simplifier};
use crate::OpKind::*;
use crate::{Attr, Builder, Function, Op, Size, Type, Value};

/// How many `vector.insert`s an extraction looks back through.
const MAX_INSERTS: usize = 64;

impl Simplifier<'_> {
    pub(super) fn on_shapes(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        match (e.kind, e.operands) {
            (Dim, &[memref, axis]) => {
                let sizes = b.ty(memref).shaped()?.sizes();
                let axis = b.constant_bits(axis)? as usize;
                if let Size::Fixed(size) = *sizes.get(axis)? {
                    return Some(b.constant(Type::Index, size));
                }
                // An `alloca` has an operand for each dynamic size.
                let index = sizes[..axis].iter().filter(|&&size| size == Size::Dynamic).count();
                Some(b.operands_of(memref, Alloca)?[index])
            }
            (Broadcast, &[x]) if b.ty(x) == e.ty => Some(x),
            (Broadcast, &[x]) => Some(b.constant(e.ty, b.constant_bits(x)?)),
            (FromElements, &[first, ref rest @ ..]) => match e.operands.iter().map(|&x| b.constant_bits(x)).collect() {
                Some(elements) => Some(b.elements(e.ty, elements)),
                None if rest.iter().all(|&x| x == first) => Some(self.apply(b, Broadcast, &[first], e.ty)),
                None => None,
            },
            (Extract, &[vector, ref dynamic @ ..]) if e.ty.is_scalar() => {
                element(b, vector, lane_at(b, vector, e.attr, dynamic)?)
            }
            (Insert, &[x, vector, ref dynamic @ ..]) if b.ty(x).is_scalar() => {
                let changed = lane_at(b, vector, e.attr, dynamic)?;
                let bits = b.constant_bits(x)?;
                // The budget is spent only on a constant vector.
                b.constant_lane(vector, 0)?;
                let count = self.folder.spend(e.ty.count()?)?;
                let element = |lane| if lane == changed { Some(bits) } else { b.constant_lane(vector, lane) };
                let elements = (0..count).map(element).collect::<Option<_>>()?;
                Some(b.elements(e.ty, elements))
            }
            _ => None,
        }
    }
}

/// The row-major index of the element of `vector` at `position`, whose dynamic indices are `dynamic`.
///
/// `None` unless the position is constant, inside the vector, and that of a scalar.
fn lane_at(f: &Function, vector: Value, position: &Attr, dynamic: &[Value]) -> Option<usize> {
    let position = position.integers();
    let shape = f.ty(vector).shaped()?.fixed_shape().filter(|shape| shape.len() == position.len())?;
    let mut dynamic = dynamic.iter();
    let mut lane = 0_u64;
    for (&index, size) in position.iter().zip(shape) {
        let index = if index == Attr::DYNAMIC { f.constant_bits(*dynamic.next()?)? } else { index };
        if index >= size {
            return None;
        }
        lane = lane.checked_mul(size)?.checked_add(index)?;
    }
    lane.try_into().ok()
}

/// The scalar in one lane of `vector`, if the ops that built the vector show it.
fn element(b: &mut Builder, mut vector: Value, lane: usize) -> Option<Value> {
    for _ in 0..MAX_INSERTS {
        if let Some(bits) = b.constant_lane(vector, lane) {
            return Some(b.constant(b.ty(vector).lane(), bits));
        }
        let Op { kind, operands, attr, .. } = b.definition(vector)?;
        match (kind, &operands[..]) {
            (FromElements, elements) => return Some(elements[lane]),
            (Broadcast, &[x]) if b.ty(x).is_scalar() => return Some(x),
            (Insert, &[x, into, ref dynamic @ ..]) if b.ty(x).is_scalar() => {
                if lane_at(b, into, attr, dynamic)? == lane {
                    return Some(x);
                }
                vector = into;
            }
            _ => return None,
        }
    }
    None
}
