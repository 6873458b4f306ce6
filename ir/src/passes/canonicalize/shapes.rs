//! Sizes of memrefs, and elements of vectors, that are known.

use super::{Expression, Simplifier};
use crate::{Attr, Builder, Function, Op, OpKind, Size, Type, Value};

/// How many `vector.insert`s an extraction looks back through.
const MAX_INSERTS: usize = 64;

/// Which element of `vector`, in order, a position names. `None` unless it is a known scalar inside.
fn lane(f: &Function, vector: Value, position: &[u64], dynamic: &[Value]) -> Option<usize> {
    let shape = f.ty(vector).shaped()?.fixed_shape().filter(|shape| shape.len() == position.len())?;
    let mut dynamic = dynamic.iter();
    let place = position.iter().zip(shape).try_fold(0_u64, |place, (&at, size)| {
        let at = if at == Attr::DYNAMIC { f.constant_bits(*dynamic.next()?)? } else { at };
        place.checked_mul(size)?.checked_add(Some(at).filter(|&at| at < size)?)
    });
    place?.try_into().ok()
}

impl Simplifier<'_> {
    pub(super) fn on_shapes(&mut self, b: &mut Builder, e: Expression<'_>) -> Option<Value> {
        match (e.kind, e.operands) {
            (OpKind::Dim, &[memref, axis]) => {
                let sizes = b.ty(memref).shaped()?.sizes();
                let axis = b.constant_bits(axis)? as usize;
                match *sizes.get(axis)? {
                    Size::Fixed(size) => Some(b.constant(Type::Index, size)),
                    _ => {
                        let place = sizes[..axis].iter().filter(|&&size| size == Size::Dynamic).count();
                        b.operands_of(memref, OpKind::Alloca).map(|sizes| sizes[place])
                    }
                }
            }
            (OpKind::Broadcast, &[x]) if b.ty(x) == e.ty => Some(x),
            (OpKind::Broadcast, &[x]) => b.constant_bits(x).map(|bits| b.constant(e.ty, bits)),
            (OpKind::FromElements, &[first, ref rest @ ..]) => {
                match e.operands.iter().map(|&x| b.constant_bits(x)).collect() {
                    Some(elements) => Some(b.elements(e.ty, elements)),
                    None => rest.iter().all(|&x| x == first).then(|| self.apply(b, OpKind::Broadcast, &[first], e.ty)),
                }
            }
            (OpKind::Extract, &[vector, ref dynamic @ ..]) if e.ty.is_scalar() => {
                element(b, vector, lane(b, vector, e.attr.integers(), dynamic)?)
            }
            (OpKind::Insert, &[x, vector, ref dynamic @ ..]) if b.ty(x).is_scalar() => {
                let place = lane(b, vector, e.attr.integers(), dynamic)?;
                let bits = b.constant_bits(x)?;
                let count = b.constant_lane(vector, 0).and_then(|_| self.folder.spend(e.ty.count()?))?;
                let elements =
                    (0..count).map(|lane| if lane == place { Some(bits) } else { b.constant_lane(vector, lane) });
                let elements = elements.collect::<Option<_>>()?;
                Some(b.elements(e.ty, elements))
            }
            _ => None,
        }
    }
}

fn element(b: &mut Builder, mut vector: Value, place: usize) -> Option<Value> {
    for _ in 0..MAX_INSERTS {
        if let Some(bits) = b.constant_lane(vector, place) {
            return Some(b.constant(b.ty(vector).lane(), bits));
        }
        let Op { kind, operands, attr, .. } = b.definition(vector)?;
        match (kind, &operands[..]) {
            (OpKind::FromElements, elements) => return Some(elements[place]),
            (OpKind::Broadcast, &[x]) if b.ty(x).is_scalar() => return Some(x),
            (OpKind::Insert, &[x, into, ref dynamic @ ..]) if b.ty(x).is_scalar() => {
                if lane(b, into, attr.integers(), dynamic)? == place {
                    return Some(x);
                }
                vector = into;
            }
            _ => return None,
        }
    }
    None
}
