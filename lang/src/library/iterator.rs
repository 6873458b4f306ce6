//! The methods of iterators.

use std::iter::{Chain, Cloned, Copied, Enumerate, Filter, FilterMap, FlatMap, Map, Rev, Skip, StepBy, Take, Zip};

use vulp_macros::library;

use super::intrinsics::{iterator, next, next_back, remaining};
use crate::trace::OfIterator;

#[library(Stepping, OfIterator<_>)]
impl<I: Iterator> I {
    fn next(&mut self) -> Option<I::Item> {
        next(self)
    }

    fn next_back(&mut self) -> Option<I::Item> {
        next_back(self)
    }

    fn len(&self) -> usize {
        remaining(self)
    }

    fn by_ref(&mut self) -> &mut Self {
        &mut *self
    }
}

#[library(Adapters, OfIterator<_>)]
impl<I: Iterator> I {
    fn map<B, F: FnMut(I::Item) -> B>(self, function: F) -> Map<I, F> {
        iterator((self, function))
    }

    fn filter<P: FnMut(&I::Item) -> bool>(self, keeps: P) -> Filter<I, P> {
        iterator((self, keeps))
    }

    fn filter_map<B, F: FnMut(I::Item) -> Option<B>>(self, function: F) -> FilterMap<I, F> {
        iterator((self, function))
    }

    fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U>(self, function: F) -> FlatMap<I, U, F> {
        iterator((self, function))
    }

    fn copied<'a, T: Copy>(self) -> Copied<I>
    where
        I: Iterator<Item = &'a T>,
    {
        iterator((self,))
    }

    fn cloned<'a, T: Copy>(self) -> Cloned<I>
    where
        I: Iterator<Item = &'a T>,
    {
        iterator((self,))
    }

    fn enumerate(self) -> Enumerate<I> {
        iterator((self, 0_usize))
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<I, U::IntoIter> {
        iterator((self, other.into_iter()))
    }

    fn chain<U: IntoIterator<Item = I::Item>>(self, other: U) -> Chain<I, U::IntoIter> {
        iterator((self, other.into_iter(), false))
    }

    fn rev(self) -> Rev<I>
    where
        I: DoubleEndedIterator,
    {
        iterator((self,))
    }

    fn take(self, count: usize) -> Take<I> {
        iterator((self, count))
    }

    fn skip(self, count: usize) -> Skip<I> {
        iterator((self, count))
    }

    fn step_by(self, step: usize) -> StepBy<I> {
        assert!(step != 0, "assertion failed: step != 0");
        iterator((self, step, 0_usize))
    }
}
