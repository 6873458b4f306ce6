//! `for` over slices and arrays, and over iterator adapters. Each is one counted loop, with no bounds checks.

use vulp_ir::OpKind;

use super::sequence::index_inside;
use super::{Ref, Sequence, Val, borrow, check, count, literal, not_equal, read, refer, tuple};
use crate::types::{Data, Integer};

/// An iterator, as its length and a way to its item at any position below that.
pub struct Items<T> {
    length: Length,
    at: Box<dyn Fn(Val<usize>) -> Val<T>>,
}

#[diagnostic::on_unimplemented(
    message = "a `for` in a kernel cannot go over `{Self}`",
    note = "it can go over ranges, slices and arrays, with `enumerate`, `zip`, `rev`, `step_by`, `skip`, `take` and `copied`"
)]
pub trait IntoItems {
    type Item;

    fn into_items(values: Val<Self>) -> Items<Self::Item>;
}

impl<T: Data> IntoItems for [T] {
    type Item = Ref<T>;

    fn into_items(slice: Val<Self>) -> Items<Ref<T>> {
        Items::new(Length { count: slice.len(), is_narrow: true }, move |k| refer(index_inside(slice, k)))
    }
}

impl<S: Sequence> IntoItems for Ref<S> {
    type Item = Ref<S::Item>;

    fn into_items(sequence: Val<Self>) -> Items<Self::Item> {
        items(borrow(sequence.pointee()))
    }
}

impl<T: Data, const N: usize> IntoItems for [T; N] {
    type Item = T;

    fn into_items(array: Val<Self>) -> Items<T> {
        Items::new(Length { count: literal(N), is_narrow: true }, move |k| read(index_inside(borrow(array), k)))
    }
}

pub fn items<S: IntoItems + ?Sized>(values: Val<S>) -> Items<S::Item> {
    S::into_items(values)
}

/// `start..`, which wraps as it does in a release build.
pub fn items_from<T: Integer>(start: Val<T>) -> Items<T> {
    Items::of_range(literal(usize::MAX), move |k| start + k.cast_to())
}

/// `for _ in values`.
#[track_caller]
pub fn iterate<T>(values: Items<T>, body: impl FnOnce(Val<T>) -> Val<()>) -> Val<()> {
    count(literal(0), values.length.count, |k| body((values.at)(k)))
}

/// How many items there are.
#[derive(Clone, Copy)]
struct Length {
    count: Val<usize>,
    /// Whether it is known to fit 32 bits, as a slice's does.
    is_narrow: bool,
}

impl Length {
    /// An op whose operands and result are at most the length, so it need be no wider.
    fn compute(self, a: Val<usize>, kind: OpKind, b: Val<usize>) -> Val<usize> {
        if self.is_narrow { a.cast_to::<u32>().binary(kind, b.cast_to()).cast_to() } else { a.binary(kind, b) }
    }

    /// The lesser of the length and `limit`.
    fn at_most(self, limit: Val<usize>) -> Self {
        let count = self.count.min(limit);
        Self { count: if self.is_narrow { count.cast_to::<u32>().cast_to() } else { count }, ..self }
    }
}

impl<T: 'static> Items<T> {
    fn new(length: Length, at: impl Fn(Val<usize>) -> Val<T> + 'static) -> Self {
        Self { length, at: Box::new(at) }
    }

    pub(super) fn of_range(count: Val<usize>, at: impl Fn(Val<usize>) -> Val<T> + 'static) -> Self {
        Self::new(Length { count, is_narrow: false }, at)
    }

    pub fn enumerate(self) -> Items<(usize, T)> {
        Items::new(self.length, move |k| tuple((k, (self.at)(k))))
    }

    pub fn zip<U: 'static>(self, other: Items<U>) -> Items<(T, U)> {
        let is_narrow = self.length.is_narrow || other.length.is_narrow;
        let length = Length { is_narrow, ..self.length }.at_most(other.length.count);
        Items::new(length, move |k| tuple(((self.at)(k), (other.at)(k))))
    }

    pub fn rev(self) -> Self {
        let length = self.length;
        let last = length.compute(length.count, OpKind::SubI, literal(1));
        Self::new(length, move |k| (self.at)(length.compute(last, OpKind::SubI, k)))
    }

    #[track_caller]
    pub fn step_by(self, step: Val<usize>) -> Self {
        check(not_equal(step, literal(0)), "assertion failed: step != 0");
        // The invocation runs on after a failure, and must stay inside the slice.
        let length = self.length;
        let step = self.length.at_most(step).count.max(literal(1));
        let is_partial = not_equal(length.compute(length.count, OpKind::RemUI, step), literal(0));
        let count =
            length.compute(length.compute(length.count, OpKind::DivUI, step), OpKind::AddI, is_partial.cast_to());
        Self::new(Length { count, ..length }, move |k| (self.at)(length.compute(k, OpKind::MulI, step)))
    }

    pub fn skip(self, count: Val<usize>) -> Self {
        let length = self.length;
        let skipped = self.length.at_most(count).count;
        let count = length.compute(length.count, OpKind::SubI, skipped);
        Self::new(Length { count, ..length }, move |k| (self.at)(length.compute(skipped, OpKind::AddI, k)))
    }

    pub fn take(self, count: Val<usize>) -> Self {
        Self { length: self.length.at_most(count), ..self }
    }
}

impl<T: Data + Copy> Items<Ref<T>> {
    pub fn copied(self) -> Items<T> {
        Items::new(self.length, move |k| read((self.at)(k).pointee()))
    }

    pub fn cloned(self) -> Items<T> {
        self.copied()
    }
}
