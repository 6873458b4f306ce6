//! Arrays and slices, and `a[i]`.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use vulp_ir::Type;

use super::methods::select;
use super::node::{Form, Node};
use super::ops::{Index, IndexMut};
use super::tracer::{NodeId, at_caller, with_tracer};
use super::{
    ByMutable, ByReference, ByValue, Pointee, Skip, Val, Value, array, count, deref, equal, filled, less,
    less_or_equal, literal, never, read, refer, refer_mut, variable, write,
};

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

/// The longest array of data that is made without a loop.
const MAX_UNROLLED: usize = 16;

/// An array of any length.
pub trait Array: Sized + 'static {
    type Item: Value;

    /// The elements of `slice` from `start` on, as one place. They are known to be inside.
    fn chunk(slice: Val<[Self::Item]>, start: Val<usize>) -> Val<Self>;

    /// The array of what `item` gives for each index, in order.
    fn generate(item: &dyn Fn(Val<usize>) -> Val<Self::Item>) -> Val<Self>;
}

impl<T: Value, const N: usize> Array for [T; N] {
    type Item = T;

    fn chunk(slice: Val<[T]>, start: Val<usize>) -> Val<Self> {
        Val::new(as_array(subslice_unchecked(slice, start, literal(N)).id(), N, T::__form))
    }

    fn generate(item: &dyn Fn(Val<usize>) -> Val<T>) -> Val<Self> {
        if N <= MAX_UNROLLED || !matches!(T::__form(), Form::Data(_)) {
            return array(std::array::from_fn(|index| item(literal(index))));
        }
        let result = variable(filled(never(), [(); N]));
        count(literal(0), literal(N), |index| write(index_unchecked(result.relabel(), index), item(index)));
        read(result)
    }
}

fn as_array(slice: NodeId, count: usize, form: fn() -> Form) -> NodeId {
    let items = Vec::from_iter((0..count).map(|index| element_unchecked(slice, literal(index).id(), form)));
    with_tracer(|tracer| {
        let items = items.iter().map(|&item| tracer.node(item)).collect();
        let array = match form() {
            Form::Data(_) if count == 0 => Node::Array(items),
            Form::Data(_) => Node::Chunk(tracer.node(slice).into(), items),
            _ => Node::Aggregate(items),
        };
        tracer.push(array)
    })
}

/// `slice[start..end]` or `slice[start..=end]`. If it is not inside, the launch fails and the result is empty.
#[track_caller]
fn subslice(slice: NodeId, start: Val<usize>, end: Option<Val<usize>>, is_inclusive: bool) -> NodeId {
    let length = length_of(slice);
    let end = end.unwrap_or(length);
    at_caller(|tracer| {
        let [start, end, length] = tracer.scalars([start.id(), end.id(), length.id()]);
        let whole = tracer.node(slice);
        let [start, count] = tracer.flow.checked_range(start, end, is_inclusive, length);
        let range = whole.range(&mut tracer.flow, start, count);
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
    type Output: Pointee + ?Sized;

    /// The place `slice[index]`.
    #[track_caller]
    fn place(slice: Val<[T]>, index: Val<Self>) -> Val<Self::Output>;

    /// Whether there is such a place.
    fn is_inside(slice: Val<[T]>, index: Val<Self>) -> Val<bool>;

    /// The place, which is known to be there.
    fn place_unchecked(slice: Val<[T]>, index: Val<Self>) -> Val<Self::Output>;
}

impl<T: Value> SliceIndex<T> for usize {
    type Output = T;

    fn place(slice: Val<[T]>, position: Val<usize>) -> Val<T> {
        index(slice, position)
    }

    fn is_inside(slice: Val<[T]>, position: Val<usize>) -> Val<bool> {
        less(position, slice.len())
    }

    fn place_unchecked(slice: Val<[T]>, position: Val<usize>) -> Val<T> {
        index_unchecked(slice, position)
    }
}

/// A range of `usize`s.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a range of `usize`s")]
pub trait Positions: Sized {
    /// Whether its end is inside it.
    const IS_INCLUSIVE: bool;

    fn start(range: Val<Self>) -> Val<usize>;

    /// `None` if it has no end of its own.
    fn end(range: Val<Self>) -> Option<Val<usize>>;
}

/// Where `start..=end` starts. Once it has been iterated through, that is after its end.
fn inclusive_start(range: Val<RangeInclusive<usize>>) -> Val<usize> {
    let is_exhausted: Val<bool> = range.part(2);
    if is_exhausted.constant_bits() == Some(0) {
        return range.part(0);
    }
    select(is_exhausted, range.part::<usize>(1) + literal(1), range.part(0))
}

/// Each row is a range, its start, its end, and whether that end is inside it.
macro_rules! ranges {
    ($($ty:ty: |$range:tt| $start:expr, $end:expr, $is_inclusive:literal;)*) => {$(
        impl Positions for $ty {
            const IS_INCLUSIVE: bool = $is_inclusive;

            fn start($range: Val<Self>) -> Val<usize> {
                $start
            }

            fn end($range: Val<Self>) -> Option<Val<usize>> {
                $end
            }
        }

        impl<T: Value> SliceIndex<T> for $ty {
            type Output = [T];

            fn place(slice: Val<[T]>, range: Val<Self>) -> Val<[T]> {
                Val::new(subslice(slice.id(), Positions::start(range), Positions::end(range), $is_inclusive))
            }

            fn is_inside(slice: Val<[T]>, range: Val<Self>) -> Val<bool> {
                is_within(range, slice.len())
            }

            fn place_unchecked(slice: Val<[T]>, range: Val<Self>) -> Val<[T]> {
                let start = Positions::start(range);
                subslice_unchecked(slice, start, exclusive_end(range, slice.len()) - start)
            }
        }
    )*};
}

ranges! {
    Range<usize>: |range| range.part(0), Some(range.part(1)), false;
    RangeInclusive<usize>: |range| inclusive_start(range), Some(range.part(1)), true;
    RangeFrom<usize>: |_range| _range.part(0), None, false;
    RangeTo<usize>: |_range| literal(0), Some(_range.part(0)), false;
    RangeToInclusive<usize>: |_range| literal(0), Some(_range.part(0)), true;
    RangeFull: |_| literal(0), None, false;
}

/// The position after `range`, in a slice of this `length`. It may wrap.
fn exclusive_end<R: Positions>(range: Val<R>, length: Val<usize>) -> Val<usize> {
    R::end(range).unwrap_or(length) + literal(R::IS_INCLUSIVE.into())
}

/// Whether a slice of this `length` has all of `range`.
fn is_within<R: Positions>(range: Val<R>, length: Val<usize>) -> Val<bool> {
    let end = R::end(range).unwrap_or(length);
    let fits = if R::IS_INCLUSIVE { less(end, length) } else { less_or_equal(end, length) };
    fits & less_or_equal(R::start(range), exclusive_end(range, length))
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
