//! The free functions of `mem`, `cmp`, `array` and `iter`.

use std::cmp::Ordering;
use std::iter::{Empty, FromFn, Once, Repeat, RepeatN, Successors, Zip};

use vulp_macros::library;

use super::intrinsics::{exchange, generate, iterator};

#[library(core::mem::swap)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    exchange(a, b);
}

#[library(core::mem::replace)]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[library(core::mem::take)]
pub fn take<T: Default>(place: &mut T) -> T {
    let old = *place;
    *place = T::default();
    old
}

#[library(core::cmp::min)]
pub fn min<T: Ord>(a: T, b: T) -> T {
    Ord::min(a, b)
}

#[library(core::cmp::max)]
pub fn max<T: Ord>(a: T, b: T) -> T {
    Ord::max(a, b)
}

#[library(core::cmp::min_by)]
pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b) == Ordering::Greater { b } else { a }
}

#[library(core::cmp::max_by)]
pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b) == Ordering::Greater { a } else { b }
}

#[library(core::cmp::min_by_key)]
pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

#[library(core::cmp::max_by_key)]
pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

#[library(core::array::from_fn)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(item: F) -> [T; N] {
    generate::<[T; N], F>(item)
}

/// The macros choose this name where the path has `iter`.
#[library(core::iter::from_fn)]
pub fn iter_from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> {
    iterator((next,))
}

#[library(core::iter::zip)]
pub fn zip<A: IntoIterator, B: IntoIterator>(first: A, second: B) -> Zip<A::IntoIter, B::IntoIter> {
    iterator((first.into_iter(), second.into_iter()))
}

#[library(core::iter::empty)]
pub fn empty<T>() -> Empty<T> {
    iterator(())
}

#[library(core::iter::once)]
pub fn once<T>(item: T) -> Once<T> {
    iterator((item,))
}

#[library(core::iter::repeat)]
pub fn repeat<T: Copy>(item: T) -> Repeat<T> {
    iterator((item,))
}

#[library(core::iter::repeat_n)]
pub fn repeat_n<T: Copy>(item: T, count: usize) -> RepeatN<T> {
    iterator((item, count))
}

#[library(core::iter::successors)]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, successor: F) -> Successors<T, F> {
    iterator((first, successor))
}
