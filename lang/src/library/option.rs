//! The methods of `Option`.

use std::option::{Iter, IterMut};

use vulp_macros::library;

use super::intrinsics::{check_saying, output, output_mut};
use crate::trace::Preferred;

#[library(OptionMethods, Preferred<_>)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(*self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(*self, None)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Some(value) = self { test(value) } else { false }
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Some(value) = self { test(value) } else { true }
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn iter(&self) -> Iter<'_, T> {
        self.into_iter()
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.into_iter()
    }

    fn expect(self, message: &str) -> T {
        check_saying(matches!(self, Some(_)), message);
        *output(&self)
    }

    fn unwrap(self) -> T {
        assert!(matches!(self, Some(_)), "called `Option::unwrap()` on a `None` value");
        *output(&self)
    }

    fn unwrap_or(self, fallback: T) -> T {
        if let Some(value) = self { value } else { fallback }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, fallback: F) -> T {
        if let Some(value) = self { value } else { fallback() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Some(value) = self { value } else { T::default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Option<U> {
        if let Some(value) = self { Some(function(value)) } else { None }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, fallback: U, function: F) -> U {
        if let Some(value) = self { function(value) } else { fallback }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, fallback: D, function: F) -> U {
        if let Some(value) = self { function(value) } else { fallback() }
    }

    fn inspect<F: FnOnce(&T)>(self, action: F) -> Self {
        if let Some(value) = &self {
            action(value);
        }
        self
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        if let Some(_) = self { other } else { None }
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        if let Some(value) = self { function(value) } else { None }
    }

    fn filter<P: FnOnce(&T) -> bool>(self, keeps: P) -> Self {
        if matches!(&self, Some(value) if keeps(value)) { self } else { None }
    }

    fn or(self, other: Self) -> Self {
        if let Some(_) = self { self } else { other }
    }

    fn or_else<F: FnOnce() -> Self>(self, other: F) -> Self {
        if let Some(_) = self { self } else { other() }
    }

    fn xor(self, other: Self) -> Self {
        match (self, other) {
            (None, _) => other,
            (_, None) => self,
            _ => None,
        }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        output_mut(self)
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        if let None = *self {
            *self = Some(value);
        }
        output_mut(self)
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        if let None = *self {
            *self = Some(make());
        }
        output_mut(self)
    }

    fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert(T::default())
    }

    fn take(&mut self) -> Self {
        let old = *self;
        *self = None;
        old
    }

    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, takes: P) -> Self {
        if matches!(self, Some(value) if takes(value)) { self.take() } else { None }
    }

    fn replace(&mut self, value: T) -> Self {
        let old = *self;
        *self = Some(value);
        old
    }
}

#[library(OptionOfReference, Preferred<_>)]
impl<T: Copy> Option<&T> {
    fn copied(self) -> Option<T> {
        Some(*self?)
    }

    fn cloned(self) -> Option<T> {
        Some(*self?)
    }
}

#[library(OptionOfMutable, Preferred<_>)]
impl<T: Copy> Option<&mut T> {
    fn copied(self) -> Option<T> {
        Some(*self?)
    }

    fn cloned(self) -> Option<T> {
        Some(*self?)
    }
}

#[library(OptionOfOption, Preferred<_>)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[library(OptionOfPair, Preferred<_>)]
impl<T, U> Option<(T, U)> {
    fn unzip(self) -> (Option<T>, Option<U>) {
        if let Some((first, second)) = self { (Some(first), Some(second)) } else { (None, None) }
    }
}

#[library(OptionOfResult, Preferred<_>)]
impl<T, E> Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> {
        if let Some(result) = self { Ok(Some(result?)) } else { Ok(None) }
    }
}
