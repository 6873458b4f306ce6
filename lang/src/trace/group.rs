//! The twins of what invocations do together: workgroups, their memory, and atomics.

use vulp_ir::eval::evaluate;
use vulp_ir::{Attr, Function, OpKind, Type, Value};

use super::node::Node;
use super::tracer::{here, with};
use super::{Val, branch, equal, field, grid, index, literal, read, unit, write};
use crate::types::Scalar;

/// The most that Vulkan promises.
const DEFAULT_SIZE: u32 = 128;

/// For `#[kernel(group_size = …)]`.
#[track_caller]
pub fn set_group_size(size: usize) {
    here(|tracer| match u32::try_from(size) {
        Ok(size @ 1..) => tracer.group_size = Some(size),
        _ => tracer.refuse(format!("a workgroup cannot have {size} invocations")),
    });
}

pub(crate) fn size() -> Val<usize> {
    literal(with(|tracer| *tracer.group_size.get_or_insert(DEFAULT_SIZE)) as usize)
}

#[track_caller]
pub(crate) fn count() -> Val<usize> {
    let sides = grid::sides();
    (field::<0, _>(sides) * field::<1, _>(sides) * field::<2, _>(sides)).div_ceil(size())
}

#[track_caller]
pub(crate) fn barrier() -> Val<()> {
    size();
    here(|tracer| tracer.flow.push(OpKind::Barrier, &[], Attr::None, &[], Vec::new()));
    unit()
}

#[track_caller]
pub(crate) fn shared<T: Scalar>(length: Val<usize>) -> Val<[T]> {
    size();
    here(|tracer| {
        let length = tracer.scalar(length.id());
        let length = known(&tracer.flow, length, 0).filter(|length| (1..1 << 31).contains(length));
        if length.is_none() {
            tracer.refuse("the length of a shared array must be a constant, from 1 to 2^31 - 1".to_owned());
        }
        let ty = Type::array(T::IR_TYPE.stored(), length.unwrap_or(1), true);
        let array = tracer.flow.single(OpKind::Alloca, &[], Attr::None, ty);
        tracer.add(Node::Buffer(array, T::IR_TYPE))
    })
}

/// The bits of `value`, if it is a short expression on constants.
fn known(function: &Function, value: Value, depth: u32) -> Option<u64> {
    let op = function.definition(value).filter(|op| depth < 12 && op.kind.is_pure())?;
    let operands: Vec<u64> = op.operands.iter().map(|&x| known(function, x, depth + 1)).collect::<Option<_>>()?;
    evaluate(op.kind, &op.attr, &operands, function.ty(*op.operands.last().unwrap_or(&value)), function.ty(value))
}

/// Runs an atomic op on `place`, unless that is the invocation's own. `operands` go before and after the element's.
#[track_caller]
fn atomically<T: Scalar>(place: Val<T>, kind: OpKind, attr: Attr, operands: &[Val<T>]) -> Option<Val<T>> {
    here(|tracer| {
        let place = match tracer.node(place.id()) {
            Node::Record(record) => record.as_element(&mut tracer.flow).or_else(|| {
                tracer.refuse("in a buffer whose scalars differ in type, atomics take only 32-bit integers".to_owned());
                None
            })?,
            place => place,
        };
        let Node::Element(memref, position, ty) = place else { return None };
        let mut operands: Vec<Value> = operands.iter().map(|operand| tracer.scalar(operand.id())).collect();
        operands.splice(1..1, [memref, tracer.flow.convert(OpKind::IndexCastUI, position, Type::Index)]);
        let old = tracer.flow.single(kind, &operands, attr, ty);
        Some(tracer.add(Node::Scalar(old)))
    })
}

/// Combines `value` into an element, or with no `combiner` stores it.
#[track_caller]
pub(crate) fn update<T: Scalar>(slice: Val<[T]>, at: Val<usize>, combiner: Option<OpKind>, value: Val<T>) -> Val<T> {
    let place = index(slice, at);
    if let Some(old) = atomically(place, OpKind::AtomicRmw, Attr::Combine(combiner), &[value]) {
        return old;
    }
    let old = read(place);
    write(place, combiner.map_or(value, |kind| old.binary(kind, value)));
    old
}

#[track_caller]
pub(crate) fn compare_exchange<T: Scalar>(slice: Val<[T]>, at: Val<usize>, current: Val<T>, new: Val<T>) -> Val<T> {
    let place = index(slice, at);
    if let Some(old) = atomically(place, OpKind::CompareExchange, Attr::None, &[new, current]) {
        return old;
    }
    let old = read(place);
    branch(equal(old, current), || write(place, new), unit);
    old
}
