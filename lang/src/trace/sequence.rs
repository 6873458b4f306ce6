//! Arrays and slices: indexing, sub-slices and their methods.

use std::rc::Rc;

use vulp_ir::{IntPredicate, OpKind, Type};

use super::control::check_reporting;
use super::node::Node;
use super::tracer::{at_caller, with_tracer};
use super::value::zeros;
use super::{
    ByMutable, ByReference, ByValue, Called, Methods, OfSlice, Preferred, Ref, Skip, Val, count, equal, literal, read,
    writable, write,
};
use crate::types::Data;

/// A slice, an array or a `Vector`.
#[diagnostic::on_unimplemented(message = "kernels can index and iterate over only slices and arrays, not `{Self}`")]
pub trait Sequence {
    type Item: Data;
    /// What Rust looks for a method on, before it looks on the slice.
    type Whole;

    fn as_slice(sequence: Val<Self>) -> Val<[Self::Item]> {
        with_tracer(|tracer| match tracer.node(sequence.id()) {
            Node::Buffer(..) | Node::Records(..) | Node::Subslice(..) | Node::Borrowed(_) => Val::new(sequence.id()),
            array => tracer.add(Node::Borrowed(Rc::new(array))),
        })
    }
}

impl<T: Data> Sequence for [T] {
    type Item = T;
    type Whole = Skip;
}

impl<T: Data, const N: usize> Sequence for [T; N] {
    type Item = T;
    type Whole = Self;
}

/// `&sequence[..]`.
pub(crate) fn as_slice<S: Sequence + ?Sized>(sequence: Val<S>) -> Val<[S::Item]> {
    S::as_slice(sequence)
}

/// What Rust coerces to a `&[T]`.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be passed as a slice in a kernel")]
pub trait IntoSlice {
    type Item;

    fn into_slice(self) -> Val<[Self::Item]>;
}

impl<T> IntoSlice for Val<[T]> {
    type Item = T;

    fn into_slice(self) -> Self {
        self
    }
}

impl<S: Sequence> IntoSlice for Val<Ref<S>> {
    type Item = S::Item;

    fn into_slice(self) -> Val<[S::Item]> {
        as_slice(self.pointee())
    }
}

/// The place of an element. The launch fails if there is none.
#[track_caller]
pub fn index<S: Sequence + ?Sized>(sequence: Val<S>, index: Val<usize>) -> Val<S::Item> {
    let slice = as_slice(sequence);
    at_caller(|tracer| {
        let index = tracer.node(index.id());
        let element = tracer.node(slice.id()).element(&mut tracer.flow, &index);
        tracer.add(element.unwrap_or_else(|| zeros(&S::Item::__shape())))
    })
}

/// The same, for an index that is known to be below the length.
pub(super) fn index_unchecked<T: Data>(slice: Val<[T]>, index: Val<usize>) -> Val<T> {
    with_tracer(|tracer| {
        let index = tracer.scalar(index.id());
        let position = tracer.flow.resize(index, Type::I32, false);
        let in_bounds = tracer.flow.constant(Type::I1, 1);
        let element = tracer.node(slice.id()).element_at(&mut tracer.flow, position, &|_| in_bounds);
        tracer.add(element.unwrap_or_else(|| zeros(&T::__shape())))
    })
}

/// `sequence[start..end]` or `sequence[start..=end]`. If it is not inside, the launch fails and the result is empty.
#[track_caller]
pub fn subslice<S: Sequence + ?Sized>(
    sequence: Val<S>,
    start: Option<Val<usize>>,
    end: Option<Val<usize>>,
    is_inclusive: bool,
) -> Val<[S::Item]> {
    let slice = as_slice(sequence);
    let length = slice.len();
    let start = start.unwrap_or_else(|| literal(0));
    let end = end.unwrap_or(length);
    at_caller(|tracer| {
        let [start, end, length] = tracer.scalars([start.id(), end.id(), length.id()]);
        let whole = tracer.node(slice.id());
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
        tracer.add(Node::Subslice(Rc::new(whole), start, count))
    })
}

/// The twins of the methods of slices.
impl<S: Sequence + ?Sized> Val<S> {
    #[track_caller]
    pub fn len(self) -> Val<usize> {
        let slice = as_slice(self);
        at_caller(|tracer| {
            let length = tracer.node(slice.id()).length(&mut tracer.flow);
            let length = tracer.flow.resize(length, Type::I64, false);
            tracer.add(Node::Scalar(length))
        })
    }

    #[track_caller]
    pub fn is_empty(self) -> Val<bool> {
        equal(self.len(), literal(0))
    }
}

/// The selectors for slices, which Rust's search reaches from an array or a vector `S` too.
pub trait SliceMethods {
    #[track_caller]
    fn len_in_kernel<S: Sequence + ?Sized>(&self, sequence: Val<Ref<S>>) -> Called<usize, (), OfSlice<S, ByMutable>> {
        Called::new(sequence.pointee().len())
    }

    #[track_caller]
    fn is_empty_in_kernel<S: Sequence + ?Sized>(
        &self,
        sequence: Val<Ref<S>>,
    ) -> Called<bool, (), OfSlice<S, ByMutable>> {
        Called::new(sequence.pointee().is_empty())
    }

    #[track_caller]
    fn swap_in_kernel<S: Sequence + ?Sized>(
        &self,
        sequence: Val<Ref<S>>,
        a: Val<usize>,
        b: Val<usize>,
    ) -> Mutation<S, (usize, usize)> {
        let sequence = writable(sequence).pointee();
        let a = index(sequence, a);
        let b = index(sequence, b);
        let first = read(a);
        write(a, read(b));
        Called::new(write(b, first))
    }

    #[track_caller]
    fn fill_in_kernel<S: Sequence + ?Sized>(
        &self,
        sequence: Val<Ref<S>>,
        value: Val<S::Item>,
    ) -> Mutation<S, (S::Item,)>
    where
        S::Item: Copy,
    {
        let slice = as_slice(writable(sequence).pointee());
        Called::new(count(literal(0), slice.len(), |k| write(index_unchecked(slice, k), value)))
    }

    #[track_caller]
    fn copy_from_slice_in_kernel<S: Sequence + ?Sized>(
        &self,
        sequence: Val<Ref<S>>,
        source: impl IntoSlice<Item = S::Item>,
    ) -> Mutation<S, (&'static [S::Item],)> {
        let to = as_slice(writable(sequence).pointee());
        let from = source.into_slice();
        let source_length = from.len();
        let length = to.len();
        let message = "`copy_from_slice` was given a slice of another length";
        check_reporting(equal(source_length, length), message, [("source", source_length), ("destination", length)]);

        // The invocation runs on after a failure, and must stay inside both.
        let copy = |k| write(index_unchecked(to, k), read(index_unchecked(from, k)));
        Called::new(count(literal(0), source_length.min(length), copy))
    }
}

impl<T> SliceMethods for [T] {}

/// A call that changes the slice of `S`, with the further arguments `A`.
type Mutation<S, A> = Called<(), A, OfSlice<S, ByReference>>;

/// A call by path of a function of `[T]`, which returns an `R`.
type Query<T, R> = Called<R, (&'static [T],), Preferred<ByValue>>;

/// The selectors for `<[T]>::len(x)` and its like.
impl<T: Data> Methods<[T]> {
    #[track_caller]
    pub fn len_in_kernel_by_path(&self, _host: impl Sized, slice: impl IntoSlice<Item = T>) -> Query<T, usize> {
        Called::new(slice.into_slice().len())
    }

    #[track_caller]
    pub fn is_empty_in_kernel_by_path(&self, _host: impl Sized, slice: impl IntoSlice<Item = T>) -> Query<T, bool> {
        Called::new(slice.into_slice().is_empty())
    }
}
