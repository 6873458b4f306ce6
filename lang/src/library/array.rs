//! The methods that arrays have besides those of slices.

use vulp_macros::library;

use super::intrinsics::{at, at_mut, generate};
use crate::trace::Preferred;

#[library(ArrayMethods, Preferred<_>)]
impl<T, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, mut function: F) -> [U; N] {
        generate::<[U; N], _>(|index| function(*at::<T, usize>(&self, index)))
    }

    fn each_ref(&self) -> [&T; N] {
        generate::<[&T; N], _>(|index| at::<T, usize>(self, index))
    }

    fn each_mut(&mut self) -> [&mut T; N] {
        generate::<[&mut T; N], _>(|index| at_mut::<T, usize>(self, index))
    }

    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}
