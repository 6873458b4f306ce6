//! The twins of what invocations do together: workgroups, their memory, and atomics.

use vulp_ir::eval::evaluate;
use vulp_ir::{Attr, Builder, Flow, Function, OpKind, ScalarPlace, Type, Value};

use super::node::{Node, slice_of};
use super::tracer::{at_caller, build, with_tracer};
use super::{Val, branch, equal, for_each_option, grid, index, literal, read, unassigned, unit, write};
use crate::functions::global_id;
use crate::types::{Data, Scalar, Storage};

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

/// For `#[kernel(group_shape = …)]`.
#[track_caller]
pub fn set_group_shape<const SIDES: usize>(sides: [usize; SIDES]) {
    const { assert!(matches!(SIDES, 2 | 3), "a workgroup's shape has two or three sides") };
    set_group_size(sides.into_iter().fold(1, usize::saturating_mul));
    with_tracer(|tracer| {
        // Without a size, the trace has failed.
        if tracer.group_size.is_some() {
            tracer.group_shape = Some(std::array::from_fn(|axis| sides.get(axis).map_or(1, |&side| side as u32)));
        }
    });
}

/// The workgroup's shape, if the kernel has set one.
fn shape() -> Option<[u32; 3]> {
    with_tracer(|tracer| tracer.group_shape)
}

/// The same, for a function that has no meaning without one.
#[track_caller]
fn required_shape() -> [u32; 3] {
    at_caller(|tracer| {
        if tracer.group_shape.is_none() {
            let advice = "Give the kernel one, as in `#[kernel(group_shape = [16, 8])]`";
            tracer.refuse(format!("a workgroup has coordinates only if it has a shape. {advice}"));
        }
        tracer.group_shape.unwrap_or([1; 3])
    })
}

/// The workgroup's size. The kernel depends on it from now on, so no launch may choose another.
fn fix_size() -> u32 {
    with_tracer(|tracer| *tracer.group_size.get_or_insert(DEFAULT_SIZE))
}

/// `group::size()`.
pub(crate) fn size() -> Val<usize> {
    literal(fix_size() as usize)
}

/// `group::id()`.
#[track_caller]
pub(crate) fn id() -> Val<usize> {
    match shape() {
        Some(shape) => build([], |b, []| group_index(b, shape, 0)),
        None => global_id::trace() / size(),
    }
}

/// `group::local_id()`.
#[track_caller]
pub(crate) fn local_id() -> Val<usize> {
    match shape() {
        Some(shape) => build([], |b, []| b.local_index(shape, 0)),
        None => global_id::trace() % size(),
    }
}

/// A tuple of `count` coordinates of the workgroup. The last runs on through any further dimensions.
#[track_caller]
pub(crate) fn coordinates<T>(count: usize) -> Val<T> {
    let shape = required_shape();
    grid::by_axis(count, &|b, axis| {
        if axis + 1 < count { b.group_coordinate(shape, axis) } else { group_index(b, shape, axis) }
    })
}

/// The same for the invocation, within its workgroup.
#[track_caller]
pub(crate) fn local_coordinates<T>(count: usize) -> Val<T> {
    let shape = required_shape();
    grid::by_axis(count, &|b, axis| {
        if axis + 1 < count { b.local_coordinate(shape, axis) } else { b.local_index(shape, axis) }
    })
}

/// `group::count()`.
#[track_caller]
pub(crate) fn count() -> Val<usize> {
    let Some(shape) = shape() else {
        let sides = grid::size();
        let invocations = sides.part::<usize>(0) * sides.part(1) * sides.part(2);
        return invocations.div_ceil(size());
    };
    let counts: Val<(usize, usize, usize)> = grid::by_axis(3, &|b, axis| groups_along(b, shape, axis));
    counts.part::<usize>(0) * counts.part(1) * counts.part(2)
}

/// How many workgroups of this `shape` the grid has along `axis`.
fn groups_along(b: &mut Builder, shape: [u32; 3], axis: usize) -> Value {
    let side = b.along(OpKind::GridSide, axis, Type::I64);
    b.with_constant(OpKind::CeilDivUI, side, shape[axis].into())
}

/// The index that counts through the workgroups from `axis` on.
fn group_index(b: &mut Builder, shape: [u32; 3], axis: usize) -> Value {
    let coordinate = b.group_coordinate(shape, axis);
    if axis == 2 {
        return coordinate;
    }
    let count = groups_along(b, shape, axis);
    let outer = group_index(b, shape, axis + 1);
    let start = b.apply(OpKind::MulI, &[count, outer]);
    b.apply(OpKind::AddI, &[coordinate, start])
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
pub(crate) fn shared<T: Data>(length: Val<usize>) -> Val<[T]> {
    fix_size();
    at_caller(|tracer| {
        let length = tracer.scalar(length.id());
        let length = fold_constant(&tracer.flow, length, 0).filter(|length| (1..1 << 31).contains(length));
        if length.is_none() {
            tracer.refuse("the length of a shared array must be a constant, from 1 to 2^31 - 1".to_owned());
        }
        let Storage { word, stride, .. } = Storage::of::<T>();
        let ty = Type::array(word, length.unwrap_or(1).saturating_mul(stride as u64), true);
        let array = tracer.flow.single(OpKind::Alloca, &[], Attr::None, ty);
        let slice = slice_of::<T>(&mut tracer.flow, array);
        tracer.add(slice)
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

/// Has `build` make an atomic op on `place`, and returns the old value. It does nothing if the place is a local variable.
fn atomically<T: Scalar, const N: usize>(
    place: Val<T>,
    operands: [Val<T>; N],
    build: impl FnOnce(&mut Flow, ScalarPlace, [Value; N]) -> Value,
) -> Option<Val<T>> {
    with_tracer(|tracer| {
        let place = match tracer.node(place.id()) {
            Node::Record(record) => record.scalar(&mut tracer.flow),
            Node::Element(memref, position, ty) => ScalarPlace::new(memref, position, ty),
            _ => return None,
        };
        if place.element(&tracer.flow) != T::IR_TYPE {
            tracer.refuse("in a buffer whose scalars differ in type, atomics take only 32-bit integers".to_owned());
            return None;
        }
        let operands = tracer.scalars(operands.map(Val::id));
        let old = build(&mut tracer.flow, place, operands);
        Some(tracer.add(Node::Scalar(old)))
    })
}

/// Combines `value` into an element, or with no `combiner` stores it. Returns what was there.
#[track_caller]
pub(crate) fn update<T: Scalar>(slice: Val<[T]>, at: Val<usize>, combiner: Option<OpKind>, value: Val<T>) -> Val<T> {
    let place = index(slice, at);
    on_each_option(place, |place| {
        if let Some(old) = atomically(place, [value], |flow, place, [value]| place.atomic(flow, combiner, value)) {
            return old;
        }
        let old = read(place);
        write(place, combiner.map_or(value, |kind| old.binary(kind, value)));
        old
    })
}

/// What `update` gives for the place that `place` turns out to be.
#[track_caller]
fn on_each_option<T: Scalar>(place: Val<T>, update: impl Fn(Val<T>) -> Val<T>) -> Val<T> {
    let old = unassigned();
    for_each_option(place, |option| write(old, update(option)));
    read(old)
}

/// `atomic::compare_exchange`.
#[track_caller]
pub(crate) fn compare_exchange<T: Scalar>(slice: Val<[T]>, at: Val<usize>, current: Val<T>, new: Val<T>) -> Val<T> {
    let place = index(slice, at);
    let exchange =
        |flow: &mut Flow, place: ScalarPlace, [new, current]: [Value; 2]| place.compare_exchange(flow, current, new);
    on_each_option(place, |place| {
        if let Some(old) = atomically(place, [new, current], exchange) {
            return old;
        }
        let old = read(place);
        branch(equal(old, current), || write(place, new), unit);
        old
    })
}
