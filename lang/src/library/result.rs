//! The methods of `Result`. A failure does not show the value that was not expected, which may be no data.

use std::result::{Iter, IterMut};

use vulp_macros::library;

use super::intrinsics::{check_saying, output};
use crate::trace::Preferred;

#[library(ResultMethods, Preferred<_>)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(*self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(*self, Err(_))
    }

    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Ok(value) = self { test(value) } else { false }
    }

    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        if let Err(error) = self { test(error) } else { false }
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, fallback: D, function: F) -> U {
        match self {
            Ok(value) => function(value),
            Err(error) => fallback(error),
        }
    }

    fn map_err<F, O: FnOnce(E) -> F>(self, function: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(function(error)),
        }
    }

    fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, other: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => other(error),
        }
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, fallback: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => fallback(error),
        }
    }

    fn unwrap_or(self, fallback: T) -> T {
        if let Ok(value) = self { value } else { fallback }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Ok(value) = self { value } else { T::default() }
    }

    fn expect(self, message: &str) -> T {
        check_saying(matches!(self, Ok(_)), message);
        *output(&self)
    }

    fn unwrap(self) -> T {
        assert!(matches!(self, Ok(_)), "called `Result::unwrap()` on an `Err` value");
        *output(&self)
    }

    fn expect_err(self, message: &str) -> E {
        check_saying(matches!(self, Err(_)), message);
        *output(&self.err())
    }

    fn unwrap_err(self) -> E {
        assert!(matches!(self, Err(_)), "called `Result::unwrap_err()` on an `Ok` value");
        *output(&self.err())
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Result<U, E> {
        Ok(function(self?))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, fallback: U, function: F) -> U {
        if let Ok(value) = self { function(value) } else { fallback }
    }

    fn inspect<F: FnOnce(&T)>(self, action: F) -> Self {
        if let Ok(value) = &self {
            action(value);
        }
        self
    }

    fn inspect_err<F: FnOnce(&E)>(self, action: F) -> Self {
        if let Err(error) = &self {
            action(error);
        }
        self
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self?;
        other
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, function: F) -> Result<U, E> {
        function(self?)
    }

    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        if let Ok(value) = self { Ok(value) } else { other }
    }

    fn iter(&self) -> Iter<'_, T> {
        self.into_iter()
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.into_iter()
    }
}

#[library(ResultOfReference, Preferred<_>)]
impl<T: Copy, E> Result<&T, E> {
    fn copied(self) -> Result<T, E> {
        Ok(*self?)
    }

    fn cloned(self) -> Result<T, E> {
        Ok(*self?)
    }
}

#[library(ResultOfMutable, Preferred<_>)]
impl<T: Copy, E> Result<&mut T, E> {
    fn copied(self) -> Result<T, E> {
        Ok(*self?)
    }

    fn cloned(self) -> Result<T, E> {
        Ok(*self?)
    }
}

#[library(ResultOfResult, Preferred<_>)]
impl<T, E> Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> {
        self?
    }
}

#[library(ResultOfOption, Preferred<_>)]
impl<T, E> Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> {
        match self {
            Ok(option) => Some(Ok(option?)),
            Err(error) => Some(Err(error)),
        }
    }
}
