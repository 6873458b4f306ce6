//! Arrays and slices, and `a[i]`.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use vulp_ir::{IntPredicate, OpKind, Type};

use super::node::{Form, Node};
use super::ops::{Index, IndexMut};
use super::tracer::{NodeId, at_caller, with_tracer};
use super::{ByMutable, ByReference, ByValue, Skip, Val, Value, deref, equal, literal, refer, refer_mut};

/// A slice, an array or a `Vector`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a slice or an array")]
pub trait Sequence {
    type Item: Value;
    /// What Rust looks for a method on, before it looks on the slice.
    type Whole;

    /// The place `sequence[..]`.
    fn as_slice(sequence: Val<Self>) -> Val<[Self::Item]> {
        sequence.relabel()
    }
}

impl<T: Value> Sequence for [T] {
    type Item = T;
    type Whole = Skip;
}

impl<T: Value, const N: usize> Sequence for [T; N] {
    type Item = T;
    type Whole = Self;
}

/// The place of an element. The launch fails if there is none.
#[track_caller]
pub fn index<S: Sequence + ?Sized>(sequence: Val<S>, index: Val<usize>) -> Val<S::Item> {
    Val::new(element(S::as_slice(sequence).id(), index.id(), S::Item::__form))
}

#[track_caller]
fn element(slice: NodeId, index: NodeId, form: fn() -> Form) -> NodeId {
    at_caller(|tracer| {
        let index = tracer.node(index);
        let element = tracer.node(slice).element(&mut tracer.flow, &index);
        tracer.push(element.unwrap_or_else(|| form().zeros()))
    })
}

/// The same, for an index that is known to be below the length.
pub(crate) fn index_unchecked<T: Value>(slice: Val<[T]>, index: Val<usize>) -> Val<T> {
    Val::new(element_unchecked(slice.id(), index.id(), T::__form))
}

fn element_unchecked(slice: NodeId, index: NodeId, form: fn() -> Form) -> NodeId {
    with_tracer(|tracer| {
        let slice = tracer.node(slice);
        if let (Node::Constant(_, index), Some(count)) = (tracer.node(index), slice.part_count()) {
            // Outside a short array, it is in a branch that is never taken.
            let is_inside = index < count as u64;
            return tracer.push(if is_inside { slice.part(index as usize) } else { form().zeros() });
        }
        let index = tracer.scalar(index);
        let position = tracer.flow.resize(index, Type::I32, false);
        let in_bounds = tracer.flow.constant(Type::I1, 1);
        let element = slice.element_at(&mut tracer.flow, position, &|_| in_bounds);
        tracer.push(element.unwrap_or_else(|| form().zeros()))
    })
}

/// The `length` elements from `start` on, which are known to be inside.
pub(crate) fn subslice_unchecked<T>(slice: Val<[T]>, start: Val<usize>, length: Val<usize>) -> Val<[T]> {
    with_tracer(|tracer| {
        let bounds = tracer.scalars([start.id(), length.id()]);
        let [start, length] = bounds.map(|bound| tracer.flow.resize(bound, Type::I32, false));
        let range = tracer.node(slice.id()).range(&mut tracer.flow, start, length);
        tracer.add(range)
    })
}

/// `slice[start..end]` or `slice[start..=end]`. If it is not inside, the launch fails and the result is empty.
#[track_caller]
fn subslice(slice: NodeId, start: Option<Val<usize>>, end: Option<Val<usize>>, is_inclusive: bool) -> NodeId {
    let length = length_of(slice);
    let start = start.unwrap_or_else(|| literal(0));
    let end = end.unwrap_or(length);
    at_caller(|tracer| {
        let [start, end, length] = tracer.scalars([start.id(), end.id(), length.id()]);
        let whole = tracer.node(slice);
        let b = &mut tracer.flow;
        let after = b.with_constant(OpKind::AddI, end, is_inclusive.into());
        let within = if is_inclusive { IntPredicate::Ult } else { IntPredicate::Ule };
        let fits = b.cmpi(within, end, length);
        let is_ordered = b.cmpi(IntPredicate::Ule, start, after);
        let in_bounds = b.apply(OpKind::AndI, &[fits, is_ordered]);
        let values = [("start", start, false), ("end", end, false), ("length", length, false)];
        b.assert_about(in_bounds, "range out of bounds", &values);

        let [start, after] = [start, after].map(|bound| b.resize(bound, Type::I32, false));
        let count = b.apply(OpKind::SubI, &[after, start]);
        let zero = b.constant(Type::I32, 0);
        let count = b.select(in_bounds, count, zero);
        let range = whole.range(b, start, count);
        tracer.push(range)
    })
}

#[track_caller]
fn length_of(slice: NodeId) -> Val<usize> {
    at_caller(|tracer| {
        let length = tracer.node(slice).length(&mut tracer.flow);
        let length = tracer.flow.resize(length, Type::I64, false);
        tracer.add(Node::Scalar(length))
    })
}

impl<S: Sequence + ?Sized> Val<S> {
    #[track_caller]
    pub fn len(self) -> Val<usize> {
        length_of(S::as_slice(self).id())
    }

    #[track_caller]
    pub fn is_empty(self) -> Val<bool> {
        equal(self.len(), literal(0))
    }
}

/// The twin of `SliceIndex`: a `usize`, or a range of them.
#[diagnostic::on_unimplemented(message = "kernels index slices and arrays by `usize` and its ranges, not by `{Self}`")]
pub trait SliceIndex<T>: Sized {
    type Output: ?Sized;

    /// The place `slice[index]`.
    #[track_caller]
    fn place(slice: Val<[T]>, index: Val<Self>) -> Val<Self::Output>;
}

impl<T: Value> SliceIndex<T> for usize {
    type Output = T;

    fn place(slice: Val<[T]>, position: Val<usize>) -> Val<T> {
        index(slice, position)
    }
}

/// Each row is a range, the parts of it that are its start and its end, and whether that end is inside it.
macro_rules! ranges {
    ($($range:ty: $start:expr, $end:expr, $is_inclusive:literal;)*) => {$(
        impl<T: Value> SliceIndex<T> for $range {
            type Output = [T];

            fn place(slice: Val<[T]>, range: Val<Self>) -> Val<[T]> {
                let bound = |part: Option<usize>| part.map(|part| range.part(part));
                Val::new(subslice(slice.id(), bound($start), bound($end), $is_inclusive))
            }
        }
    )*};
}

ranges! {
    Range<usize>: Some(0), Some(1), false;
    RangeInclusive<usize>: Some(0), Some(1), true;
    RangeFrom<usize>: Some(0), None, false;
    RangeTo<usize>: None, Some(0), false;
    RangeToInclusive<usize>: None, Some(0), true;
    RangeFull: None, None, false;
}

#[diagnostic::do_not_recommend]
impl<S: Sequence + ?Sized + 'static, I: SliceIndex<S::Item, Output: 'static>> Index<I> for S {
    type Output = I::Output;

    fn index(sequence: Val<&'static S>, index: Val<I>) -> Val<&'static I::Output> {
        refer(Self::__place(deref(sequence), index))
    }

    fn __place(sequence: Val<S>, index: Val<I>) -> Val<I::Output> {
        I::place(S::as_slice(sequence), index)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Sequence + ?Sized + 'static, I: SliceIndex<S::Item, Output: 'static>> IndexMut<I> for S {
    fn index_mut(sequence: Val<&'static mut S>, index: Val<I>) -> Val<&'static mut I::Output> {
        refer_mut(Self::__place(deref(sequence), index))
    }

    fn __place_mut(sequence: Val<S>, index: Val<I>) -> Val<I::Output> {
        Self::__place(sequence, index)
    }
}

/// A way to use the place `container[index]`, which decides whether Rust calls `Index` or `IndexMut`.
pub trait Access<C: Index<I> + ?Sized, I> {
    #[track_caller]
    fn place(container: Val<C>, index: Val<I>) -> Val<C::Output> {
        C::__place(container, index)
    }
}

impl<C: Index<I> + ?Sized, I> Access<C, I> for ByValue {}
impl<C: Index<I> + ?Sized, I> Access<C, I> for ByReference {}

impl<C: IndexMut<I> + ?Sized, I> Access<C, I> for ByMutable {
    fn place(container: Val<C>, index: Val<I>) -> Val<C::Output> {
        C::__place_mut(container, index)
    }
}

/// The place `container[index]`, for a use of the type of `_access`.
#[track_caller]
pub fn indexed<M: Access<C, I>, C: Index<I> + ?Sized, I>(
    _access: std::marker::PhantomData<M>,
    container: Val<C>,
    index: Val<I>,
) -> Val<C::Output> {
    M::place(container, index)
}
