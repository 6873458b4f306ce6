//! How a twin finds a method or an associated function.
//!
//! `x.f(a)` becomes `methods(x).f_in_kernel(receiver(x), a)`, and `T::f(a)` becomes `T::__methods().f_in_kernel(a)`.
//! Rust's own search then takes the first of these, in the order that it does for the original:
//!
//! 1. A method of [`Methods<T>`]. Those stand for the inherent methods of numbers and slices.
//! 2. A `&self` method of `T`, to which that dereferences. `#[device]` puts one beside each method of an `impl` or trait,
//!    so it is visible and in scope exactly where the original is.
//! 3. A `&mut self` method of the traits here, which stand for the standard library's and vulp's.

#![allow(clippy::wrong_self_convention, reason = "the names are those of the originals, and `self` only finds them")]

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};

use super::{Ref, Val, constant, ops, read, refer};
use crate::types::{Data, Number};

/// The traits that a twin needs in scope.
pub mod implicit {
    pub use super::super::NotBorrowed as _;
    pub use super::super::ops::LeftFirst as _;
    pub use super::{NumberMethods as _, Owner as _, ValueMethods as _};
}

/// It holds a `T` of zeros, which is there only to have methods called on it.
pub struct Methods<T: ?Sized>(OnceCell<Box<T>>);

impl<T: Data> Deref for Methods<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_or_init(|| Box::new(blank()))
    }
}

impl<T: Data> DerefMut for Methods<T> {
    fn deref_mut(&mut self) -> &mut T {
        let _: &T = self;
        self.0.get_mut().expect("dereferencing filled it")
    }
}

/// The `self` of a twin.
pub fn blank<T: Data>() -> T {
    T::__unflatten(&mut || 0)
}

pub fn methods<T: ?Sized>(_: Val<T>) -> Methods<T> {
    T::__methods()
}

/// A trait, so that `Vector::__methods()` can leave out the type's arguments as `Vector::splat(x)` does.
pub trait Owner {
    fn __methods() -> Methods<Self> {
        Methods(OnceCell::new())
    }
}

impl<T: ?Sized> Owner for T {}

/// Rust's auto-ref.
pub trait Receiver<As: ?Sized> {
    #[track_caller]
    fn pass(place: Val<Self>) -> Val<As>;
}

impl<T: ?Sized> Receiver<T> for T {
    fn pass(place: Val<T>) -> Val<T> {
        read(place)
    }
}

impl<T: ?Sized> Receiver<Ref<T>> for T {
    fn pass(place: Val<T>) -> Val<Ref<T>> {
        refer(place)
    }
}

/// Reads or borrows `place`, whichever the method asks for. That is before its other arguments are evaluated.
#[track_caller]
pub fn receiver<T: Receiver<As> + ?Sized, As: ?Sized>(place: Val<T>) -> Val<As> {
    T::pass(place)
}

macro_rules! number_methods {
    ($($name:ident($x:ident: $from:ty) -> $to:ty $body:block)*) => {
        pub trait NumberMethods: Number {$(
            #[track_caller]
            fn $name(&mut self, $x: Val<$from>) -> Val<$to> $body
        )*}
    };
}

number_methods! {
    abs_in_kernel(x: Self) -> Self { x.abs() }
    signum_in_kernel(x: Self) -> Self { x.signum() }
    from_f32_in_kernel(x: f32) -> Self { x.cast_to() }
    from_f64_in_kernel(x: f64) -> Self { x.cast_to() }
    to_f32_in_kernel(x: Self) -> f32 { x.cast_to() }
    to_f64_in_kernel(x: Self) -> f64 { x.cast_to() }
}

impl<T: Number> NumberMethods for T {}

pub trait ValueMethods: Data + Sized {
    #[track_caller]
    fn from_in_kernel<U>(&mut self, value: Val<U>) -> Val<Self>
    where
        Self: ops::From<U> + From<U>,
    {
        ops::From::from(value)
    }

    #[track_caller]
    fn into_in_kernel<U: ops::From<Self>>(&mut self, value: Val<Self>) -> Val<U>
    where
        Self: Into<U>,
    {
        ops::From::from(value)
    }

    /// Any other `clone` may do more than copy.
    #[track_caller]
    fn clone_in_kernel(&mut self, value: Val<Ref<Self>>) -> Val<Self>
    where
        Self: Copy,
    {
        read(value.pointee())
    }

    fn default_in_kernel(&mut self) -> Val<Self>
    where
        Self: Default,
    {
        default()
    }
}

impl<T: Data> ValueMethods for T {}

/// `Default::default()`. It has no arguments, so the host computes it.
pub fn default<T: Data + Default>() -> Val<T> {
    constant(&T::default())
}
