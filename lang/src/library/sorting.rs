//! The methods that search and sort slices.
//!
//! A slice's length fits in a `u32`, and a GPU counts faster in those.

use std::cmp::Ordering;

use vulp_macros::library;

use super::intrinsics::{at, at_mut, exchange, length, order_of};
use crate::trace::OfSlice;

#[library(Searching, OfSlice<_>)]
impl<T> [T] {
    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        for element in self {
            if *element == *wanted {
                return true;
            }
        }
        false
    }

    fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        length(prefix) <= length(self) && prefix == at(self, ..length(prefix))
    }

    fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        length(suffix) <= length(self) && suffix == at(self, length(self) - length(suffix)..)
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let mut low = 0_u32;
        let mut high = length(self) as u32;
        while low < high {
            let middle = low + (high - low) / 2;
            if is_before(at(self, middle as usize)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low as usize
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| order_of(element, wanted))
    }

    // Of several matches, Rust may give any. This gives the last.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, mut compare: F) -> Result<usize, usize> {
        let end = self.partition_point(|element| compare(element) != Ordering::Greater);
        if end > 0 && compare(at(self, end - 1)) == Ordering::Equal { Ok(end - 1) } else { Err(end) }
    }

    fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(
        &'a self,
        wanted: &B,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|element| order_of(&key(element), wanted))
    }
}

#[library(Sorting, OfSlice<_>)]
impl<T> [T] {
    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, mut are_in_order: F) -> bool {
        for index in 1..length(self) {
            if !are_in_order(at(self, index - 1), at(self, index)) {
                return false;
            }
        }
        true
    }

    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, mut key: F) -> bool {
        let [first, rest @ ..] = self else { return true };
        let mut previous = key(first);
        for element in rest {
            let current = key(element);
            if !(previous <= current) {
                return false;
            }
            previous = current;
        }
        true
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        insertion_sort(self, |a, b| *a < *b);
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, |a, b| compare(a, b) == Ordering::Less);
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, |a, b| key(a) < key(b));
    }

    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort();
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        self.sort_by(compare);
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key);
    }
}

/// A stable sort that needs no memory, for the short slices of one invocation. It takes up to n²/2 exchanges.
#[library]
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut is_less: F) {
    for start in 1..length(slice) as u32 {
        let mut position = start;
        while position > 0 && is_less(at(slice, position as usize), at(slice, (position - 1) as usize)) {
            exchange(at_mut(slice, position as usize), at_mut(slice, (position - 1) as usize));
            position -= 1;
        }
    }
}
