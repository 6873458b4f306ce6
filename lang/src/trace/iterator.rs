//! `for` over slices and arrays, and over iterator adapters. Each is one counted loop, with no bounds checks.

use vulp_ir::OpKind;

use super::sequence::index_unchecked;
use super::{Ref, Sequence, Val, as_slice, check, count, literal, not_equal, read, refer, tuple};
use crate::types::{Data, Integer};

/// An iterator, as its length and a function that gives its item at any position below that.
pub struct Items<T> {
    length: Length,
    item_at: Box<dyn Fn(Val<usize>) -> Val<T>>,
}

/// The twin of `IntoIterator`.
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
        Items::new(Length { count: slice.len(), is_narrow: true }, move |k| refer(index_unchecked(slice, k)))
    }
}

impl<S: Sequence> IntoItems for Ref<S> {
    type Item = Ref<S::Item>;

    fn into_items(sequence: Val<Self>) -> Items<Self::Item> {
        items(as_slice(sequence.pointee()))
    }
}

impl<T: Data, const N: usize> IntoItems for [T; N] {
    type Item = T;

    fn into_items(array: Val<Self>) -> Items<T> {
        Items::new(Length { count: literal(N), is_narrow: true }, move |k| read(index_unchecked(as_slice(array), k)))
    }
}

/// `values.into_iter()`.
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
    count(literal(0), values.length.count, |k| body((values.item_at)(k)))
}

/// How many items there are.
#[derive(Clone, Copy)]
struct Length {
    count: Val<usize>,
    /// Whether it is known to fit 32 bits, as a slice's does.
    is_narrow: bool,
}

impl Length {
    /// `a kind b`, where both and the result are at most the length. It is done in 32 bits if that is narrow.
    fn compute(self, a: Val<usize>, kind: OpKind, b: Val<usize>) -> Val<usize> {
        if self.is_narrow { a.cast_to::<u32>().binary(kind, b.cast_to()).cast_to() } else { a.binary(kind, b) }
    }

    /// The lesser of the length and `limit`.
    fn at_most(self, limit: Val<usize>) -> Self {
        let count = self.count.min(limit);
        Self { count: if self.is_narrow { count.cast_to::<u32>().cast_to() } else { count }, ..self }
    }
}

/// Each adapter is the twin of the one of `Iterator` that has its name.
impl<T: 'static> Items<T> {
    fn new(length: Length, item_at: impl Fn(Val<usize>) -> Val<T> + 'static) -> Self {
        Self { length, item_at: Box::new(item_at) }
    }

    /// For a `count` that may not fit 32 bits.
    pub(super) fn of_range(count: Val<usize>, item_at: impl Fn(Val<usize>) -> Val<T> + 'static) -> Self {
        Self::new(Length { count, is_narrow: false }, item_at)
    }

    pub fn enumerate(self) -> Items<(usize, T)> {
        Items::new(self.length, move |k| tuple((k, (self.item_at)(k))))
    }

    pub fn zip<U: 'static>(self, other: Items<U>) -> Items<(T, U)> {
        let is_narrow = self.length.is_narrow || other.length.is_narrow;
        let length = Length { is_narrow, ..self.length }.at_most(other.length.count);
        Items::new(length, move |k| tuple(((self.item_at)(k), (other.item_at)(k))))
    }

    pub fn rev(self) -> Self {
        let length = self.length;
        let last = length.compute(length.count, OpKind::SubI, literal(1));
        Self::new(length, move |k| (self.item_at)(length.compute(last, OpKind::SubI, k)))
    }

    #[track_caller]
    pub fn step_by(self, step: Val<usize>) -> Self {
        check(not_equal(step, literal(0)), "assertion failed: step != 0");
        let length = self.length;
        // The invocation runs on after a failure, and must stay inside the slice.
        let step = length.at_most(step).count.max(literal(1));
        let remainder = length.compute(length.count, OpKind::RemUI, step);
        let is_partial = not_equal(remainder, literal(0));
        let whole_steps = length.compute(length.count, OpKind::DivUI, step);
        let count = length.compute(whole_steps, OpKind::AddI, is_partial.cast_to());
        Self::new(Length { count, ..length }, move |k| (self.item_at)(length.compute(k, OpKind::MulI, step)))
    }

    pub fn skip(self, count: Val<usize>) -> Self {
        let length = self.length;
        let skipped = length.at_most(count).count;
        let count = length.compute(length.count, OpKind::SubI, skipped);
        Self::new(Length { count, ..length }, move |k| (self.item_at)(length.compute(skipped, OpKind::AddI, k)))
    }

    pub fn take(self, count: Val<usize>) -> Self {
        Self { length: self.length.at_most(count), ..self }
    }
}

impl<T: Data + Copy> Items<Ref<T>> {
    pub fn copied(self) -> Items<T> {
        Items::new(self.length, move |k| read((self.item_at)(k).pointee()))
    }

    pub fn cloned(self) -> Items<T> {
        self.copied()
    }
}
