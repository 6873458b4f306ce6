//! The twins of what invocations do together: workgroups, their memory, and atomics.

use vulp_ir::eval::evaluate;
use vulp_ir::{Attr, Function, OpKind, Type, Value};

use super::node::Node;
use super::tracer::{at_caller, with_tracer};
use super::{Val, branch, equal, grid, index, literal, read, unit, write};
use crate::types::Scalar;

/// The largest workgroup that Vulkan promises.
const DEFAULT_SIZE: u32 = 128;

/// For `#[kernel(group_size = …)]`.
#[track_caller]
pub fn set_group_size(size: usize) {
    at_caller(|tracer| match u32::try_from(size) {
        Ok(size @ 1..) => tracer.group_size = Some(size),
        _ => tracer.refuse(format!("a workgroup cannot have {size} invocations")),
    });
}

/// The workgroup's size. The kernel depends on it from now on, so no launch may choose another.
fn fix_size() -> u32 {
    with_tracer(|tracer| *tracer.group_size.get_or_insert(DEFAULT_SIZE))
}

/// `group::size()`.
pub(crate) fn size() -> Val<usize> {
    literal(fix_size() as usize)
}

/// `group::count()`.
#[track_caller]
pub(crate) fn count() -> Val<usize> {
    let sides = grid::size();
    let invocations = sides.part::<usize>(0) * sides.part(1) * sides.part(2);
    invocations.div_ceil(size())
}

/// `group::barrier()`.
#[track_caller]
pub(crate) fn barrier() -> Val<()> {
    fix_size();
    at_caller(|tracer| tracer.flow.push(OpKind::Barrier, &[], Attr::None, &[], Vec::new()));
    unit()
}

/// `group::shared(length)`.
#[track_caller]
pub(crate) fn shared<T: Scalar>(length: Val<usize>) -> Val<[T]> {
    fix_size();
    at_caller(|tracer| {
        let length = tracer.scalar(length.id());
        let length = fold_constant(&tracer.flow, length, 0).filter(|length| (1..1 << 31).contains(length));
        if length.is_none() {
            tracer.refuse("the length of a shared array must be a constant, from 1 to 2^31 - 1".to_owned());
        }
        let ty = Type::array(T::IR_TYPE.stored(), length.unwrap_or(1), true);
        let array = tracer.flow.single(OpKind::Alloca, &[], Attr::None, ty);
        tracer.add(Node::Buffer(array, T::IR_TYPE))
    })
}

/// The bits of `value`, if it is a short expression on constants.
fn fold_constant(function: &Function, value: Value, depth: u32) -> Option<u64> {
    let op = function.definition(value)?;
    if depth >= 12 || !op.kind.is_pure() {
        return None;
    }
    let operands: Vec<u64> =
        op.operands.iter().map(|&x| fold_constant(function, x, depth + 1)).collect::<Option<_>>()?;
    let last_operand = *op.operands.last().unwrap_or(&value);
    evaluate(op.kind, &op.attr, &operands, function.ty(last_operand), function.ty(value))
}

/// Runs an atomic op on `place`, and returns the old value. It does nothing if the place is a local variable.
///
/// The op's memref and index go after the first of `operands`.
#[track_caller]
fn atomically<T: Scalar>(place: Val<T>, kind: OpKind, attr: Attr, operands: &[Val<T>]) -> Option<Val<T>> {
    at_caller(|tracer| {
        let place = match tracer.node(place.id()) {
            Node::Record(record) => record.as_element(&mut tracer.flow).or_else(|| {
                tracer.refuse("in a buffer whose scalars differ in type, atomics take only 32-bit integers".to_owned());
                None
            })?,
            place => place,
        };
        let Node::Element(memref, position, ty) = place else { return None };
        let mut operands: Vec<Value> = operands.iter().map(|operand| tracer.scalar(operand.id())).collect();
        let index = tracer.flow.convert(OpKind::IndexCastUI, position, Type::Index);
        operands.splice(1..1, [memref, index]);
        let old = tracer.flow.single(kind, &operands, attr, ty);
        Some(tracer.add(Node::Scalar(old)))
    })
}

/// Combines `value` into an element, or with no `combiner` stores it. Returns what was there.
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

/// `atomic::compare_exchange`.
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
