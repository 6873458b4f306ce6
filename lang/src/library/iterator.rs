//! The methods of iterators.

use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map, MapWhile,
    Peekable, Rev, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile, Zip,
};
use std::slice::{ChunksExact, ChunksExactMut};

use vulp_macros::library;

use super::intrinsics::{clone_of, iterator, next, next_back, parts, remaining};
use crate::trace::{OfIterator, Preferred};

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

    fn flatten(self) -> Flatten<I>
    where
        I::Item: IntoIterator,
    {
        iterator((self,))
    }

    fn inspect<F: FnMut(&I::Item)>(self, action: F) -> Inspect<I, F> {
        iterator((self, action))
    }

    fn take_while<P: FnMut(&I::Item) -> bool>(self, test: P) -> TakeWhile<I, P> {
        iterator((self, test, false))
    }

    fn skip_while<P: FnMut(&I::Item) -> bool>(self, test: P) -> SkipWhile<I, P> {
        iterator((self, test, false))
    }

    fn map_while<B, F: FnMut(I::Item) -> Option<B>>(self, function: F) -> MapWhile<I, F> {
        iterator((self, function))
    }

    fn scan<S, B, F: FnMut(&mut S, I::Item) -> Option<B>>(self, start: S, function: F) -> Scan<I, S, F> {
        iterator((self, function, start))
    }

    fn fuse(self) -> Fuse<I> {
        iterator((self, false))
    }

    fn peekable(self) -> Peekable<I> {
        iterator((self, None::<Option<I::Item>>))
    }

    fn cycle(self) -> Cycle<I>
    where
        I: Clone,
        I::Item: Copy,
    {
        iterator((clone_of(&self), self))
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

/// The place of what `peek` has taken, which it takes now unless it has.
#[library]
fn peeked<I: Iterator>(items: &mut Peekable<I>) -> &mut Option<I::Item> {
    let (rest, peeked) = parts::<Peekable<I>, (I, Option<Option<I::Item>>)>(items);
    peeked.get_or_insert_with(|| next(rest))
}

#[library(Peeking, Preferred<_>)]
impl<I: Iterator> Peekable<I> {
    fn peek(&mut self) -> Option<&I::Item> {
        peeked(self).as_ref()
    }

    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        peeked(self).as_mut()
    }

    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if test(peeked(self).as_ref()?) { next(self) } else { None }
    }
}

// A reference to an iterator is an iterator itself, and the search for a selector does not look through it.
#[library(PeekingThrough, OfIterator<_>)]
impl<'a, I: Iterator> &'a mut Peekable<I> {
    fn peek(self) -> Option<&'a I::Item> {
        (*self).peek()
    }

    fn peek_mut(self) -> Option<&'a mut I::Item> {
        (*self).peek_mut()
    }

    fn next_if(self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        (*self).next_if(test)
    }
}

#[library(Remainder, Preferred<_>)]
impl<T> ChunksExact<'_, T> {
    fn remainder(&self) -> &[T] {
        let (slice, size) = *parts::<Self, (&[T], usize)>(self);
        &slice[slice.len() - slice.len() % size..]
    }
}

#[library(MutableRemainder, Preferred<_>)]
impl<'a, T> ChunksExactMut<'a, T> {
    fn into_remainder(self) -> &'a mut [T] {
        let (slice, size) = *parts::<Self, (&mut [T], usize)>(&self);
        let start = slice.len() - slice.len() % size;
        &mut slice[start..]
    }
}
