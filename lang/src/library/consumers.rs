//! The methods that use an iterator up. Each is one loop, so that a chain of adapters stays a counted one.

use std::cmp::Ordering;

use vulp_macros::library;

use super::intrinsics::{count, last, nth, nth_back, order_of, output, product, succeeded, success, sum};
use crate::trace::OfIterator;
use crate::trace::ops::{Product, Sum, Try};

#[library(Folds, OfIterator<_>)]
impl<I: Iterator> I {
    fn sum<S: Sum<I::Item>>(self) -> S {
        sum(self)
    }

    fn product<P: Product<I::Item>>(self) -> P {
        product(self)
    }

    fn count(self) -> usize {
        count(self)
    }

    fn last(self) -> Option<I::Item> {
        last(self)
    }

    fn for_each<F: FnMut(I::Item)>(self, mut action: F) {
        for item in self {
            action(item);
        }
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, mut so_far: B, mut combine: F) -> B {
        for item in self {
            so_far = combine(so_far, item);
        }
        so_far
    }

    fn rfold<B, F: FnMut(B, I::Item) -> B>(self, start: B, combine: F) -> B
    where
        I: DoubleEndedIterator,
    {
        self.rev().fold(start, combine)
    }

    fn reduce<F: FnMut(I::Item, I::Item) -> I::Item>(self, mut combine: F) -> Option<I::Item> {
        let mut so_far = None;
        for item in self {
            so_far = Some(if let Some(earlier) = so_far { combine(earlier, item) } else { item });
        }
        so_far
    }

    fn try_fold<B, F: FnMut(B, I::Item) -> R, R: Try<Output = B>>(&mut self, mut so_far: B, mut combine: F) -> R {
        for item in self {
            let outcome = combine(so_far, item);
            if !succeeded(&outcome) {
                return outcome;
            }
            so_far = *output(&outcome);
        }
        success(so_far)
    }

    fn try_for_each<F: FnMut(I::Item) -> R, R: Try<Output = ()>>(&mut self, mut action: F) -> R {
        for item in self {
            let outcome = action(item);
            if !succeeded(&outcome) {
                return outcome;
            }
        }
        success(())
    }
}

#[library(Searches, OfIterator<_>)]
impl<I: Iterator> I {
    fn nth(&mut self, index: usize) -> Option<I::Item> {
        nth(self, index)
    }

    fn nth_back(&mut self, index: usize) -> Option<I::Item> {
        nth_back(self, index)
    }

    fn any<F: FnMut(I::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(I::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in self {
            if !test(item) {
                return false;
            }
        }
        true
    }

    fn find<P: FnMut(&I::Item) -> bool>(&mut self, mut test: P) -> Option<I::Item> {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    fn rfind<P: FnMut(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item>
    where
        I: DoubleEndedIterator,
    {
        self.rev().find(test)
    }

    fn find_map<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut function: F) -> Option<B> {
        for item in self {
            if let Some(found) = function(item) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(I::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        for (index, item) in self.enumerate() {
            if test(item) {
                return Some(index);
            }
        }
        None
    }

    fn rposition<P: FnMut(I::Item) -> bool>(&mut self, test: P) -> Option<usize>
    where
        I: DoubleEndedIterator + ExactSizeIterator,
    {
        let length = self.len();
        let from_end = self.rev().position(test)?;
        Some(length - 1 - from_end)
    }
}

// Of equal items, the first is the least and the last is the greatest.
#[library(Comparisons, OfIterator<_>)]
impl<I: Iterator> I {
    fn min(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.min_by(|a, b| order_of(a, b))
    }

    fn max(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.max_by(|a, b| order_of(a, b))
    }

    fn min_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, mut order: F) -> Option<I::Item> {
        self.reduce(move |a, b| if order(&a, &b) == Ordering::Greater { b } else { a })
    }

    fn max_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, mut order: F) -> Option<I::Item> {
        self.reduce(move |a, b| if order(&a, &b) == Ordering::Greater { a } else { b })
    }

    fn min_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, mut key: F) -> Option<I::Item> {
        let keyed = self.map(move |item| (key(&item), item));
        Some(keyed.min_by(|a, b| order_of(&a.0, &b.0))?.1)
    }

    fn max_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, mut key: F) -> Option<I::Item> {
        let keyed = self.map(move |item| (key(&item), item));
        Some(keyed.max_by(|a, b| order_of(&a.0, &b.0))?.1)
    }

    fn eq<U: IntoIterator<Item = I::Item>>(self, other: U) -> bool
    where
        I::Item: PartialEq,
    {
        let mut others = other.into_iter();
        for item in self {
            if others.next() != Some(item) {
                return false;
            }
        }
        matches!(others.next(), None)
    }

    fn ne<U: IntoIterator<Item = I::Item>>(self, other: U) -> bool
    where
        I::Item: PartialEq,
    {
        !self.eq(other)
    }

    fn is_sorted(self) -> bool
    where
        I::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<F: FnMut(&I::Item, &I::Item) -> bool>(self, mut are_in_order: F) -> bool {
        let mut previous = None;
        for item in self {
            if matches!(&previous, Some(previous) if !are_in_order(previous, &item)) {
                return false;
            }
            previous = Some(item);
        }
        true
    }

    fn is_sorted_by_key<F: FnMut(I::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }
}
