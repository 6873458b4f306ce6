//! The selectors for the standard library's traits, and for the conversions of [`Float`].

#![allow(clippy::wrong_self_convention, reason = "the names are those of the originals, and `self` only selects")]

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::ops::{Order, TotalOrder};
use super::{AnyFloat, ByReference, ByValue, Called, OfPrelude, Preferred, Val, Value, constant, deref, ops, read};
use super::{Float, Iterate, Pointee, cloned_iterator};

/// A type whose clone is known to be a copy. `How` only keeps the `impl`s apart.
#[diagnostic::on_unimplemented(
    message = "kernels can clone only what is `Copy` and iterators over that, and `{Self}` is neither",
    note = "any other `clone` may do more than copy"
)]
pub trait ClonesByCopying<How>: Sized {
    #[track_caller]
    fn copy(place: Val<Self>) -> Val<Self> {
        read(place)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> ClonesByCopying<()> for T {}

#[diagnostic::do_not_recommend]
impl<I: Iterate<Item: Copy>> ClonesByCopying<((),)> for I {
    fn copy(place: Val<I>) -> Val<I> {
        cloned_iterator(place)
    }
}

/// The selector for `x.clone()`.
pub trait CloneMethods: Value + Clone {
    #[track_caller]
    fn clone_in_kernel<How>(self: &&Self, value: Val<&'static Self>) -> Called<Self, (), OfPrelude<ByReference>>
    where
        Self: ClonesByCopying<How>,
    {
        Called::new(<Self as ClonesByCopying<How>>::copy(deref(value)))
    }
}

impl<T: Value + Clone> CloneMethods for T {}

/// The selector for `x.into()`.
pub trait IntoMethods: Value + Sized {
    #[track_caller]
    fn into_in_kernel<U>(&self, value: Val<Self>) -> Called<U, (), OfPrelude<ByValue>>
    where
        Self: ops::Into<U>,
    {
        Called::new(ops::Into::__into(value))
    }
}

impl<T: Value> IntoMethods for T {}

/// The selector for `x.partial_cmp(y)`.
pub trait PartialOrdMethods: Order + PartialOrd + 'static {
    #[track_caller]
    fn partial_cmp_in_kernel(
        self: &&Self,
        a: Val<&'static Self>,
        b: Val<&'static Self>,
    ) -> Called<Option<Ordering>, (), OfPrelude<ByReference>> {
        Called::new(Self::__partial_cmp(deref(a), deref(b)))
    }
}

impl<T: Order + PartialOrd + ?Sized + 'static> PartialOrdMethods for T {}

/// The selector for `x.cmp(y)`.
pub trait OrdMethods: TotalOrder + Ord + 'static {
    #[track_caller]
    fn cmp_in_kernel(
        self: &&Self,
        a: Val<&'static Self>,
        b: Val<&'static Self>,
    ) -> Called<Ordering, (), OfPrelude<ByReference>> {
        Called::new(Self::__cmp(deref(a), deref(b)))
    }
}

impl<T: TotalOrder + Ord + ?Sized + 'static> OrdMethods for T {}

/// Declares the selectors for `min`, `max` and `clamp` from `Ord`, of a receiver that is a `T` in this mode.
macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident $mode:ident, $this:ty;)*) => {$(
        $(#[$doc])*
        pub trait $name<T: TotalOrder + Value>: Sized {
            #[track_caller]
            fn min_in_kernel(self: $this, a: Val<T>, b: Val<T>) -> Called<T, (), OfPrelude<$mode>> {
                Called::new(T::__min(a, b))
            }

            #[track_caller]
            fn max_in_kernel(self: $this, a: Val<T>, b: Val<T>) -> Called<T, (), OfPrelude<$mode>> {
                Called::new(T::__max(a, b))
            }

            #[track_caller]
            fn clamp_in_kernel(self: $this, x: Val<T>, min: Val<T>, max: Val<T>) -> Called<T, (), OfPrelude<$mode>> {
                Called::new(T::__clamp(x, min, max))
            }
        }
    )*};
}

extremes! {
    /// Those of a reference, which give a reference.
    BorrowedExtremes ByReference, &Self;
    /// Those of a value. They take `&mut self`, so that Rust tries them after the former.
    Extremes ByValue, &mut Self;
}

impl<T: TotalOrder + Ord + Pointee + ?Sized> BorrowedExtremes<&'static T> for &&T {}
impl<T: TotalOrder + Ord + Value> Extremes<T> for &T {}

/// Each row is a selector, its parameters, its bounds, the original, and the twin's body.
macro_rules! standard_functions {
    ($(
        $name:ident $(<$other:ident>)? ($($parameter:ident: $traced:ty),*) -> $result:ty,
        [$($bounds:tt)*], $original:expr, $body:expr;
    )*) => {
        /// The selectors for calls by path. They take `&mut self`, so that any function with `#[device]` comes first.
        pub trait StandardFunctions<T> {$(
            #[track_caller]
            fn $name<H $(, $other)?>(
                &mut self,
                host: H,
                $($parameter: Val<$traced>),*
            ) -> Called<$result, (), Preferred<ByValue>, impl Sized + use<Self, T, H $(, $other)?>>
            where
                $($bounds)*
            {
                Called::instead_of(host, $original, $body)
            }
        )*}
    };
}

standard_functions! {
    from_in_kernel_by_path<U>(value: U) -> T,
    [T: ops::From<U> + From<U>], <T as From<U>>::from, ops::From::from(value);

    into_in_kernel_by_path<U>(value: T) -> U,
    [T: Into<U> + ops::Into<U>], <T as Into<U>>::into, ops::Into::__into(value);

    clone_in_kernel_by_path(value: &'static T) -> T,
    [T: Value + Copy], <T as Clone>::clone, read(deref(value));

    // It has no arguments, so the host computes it.
    default_in_kernel_by_path() -> T,
    [T: Value + Default], <T as Default>::default, constant(&T::default());

    min_in_kernel_by_path(a: T, b: T) -> T, [T: TotalOrder + Ord + Value], <T as Ord>::min, T::__min(a, b);
    max_in_kernel_by_path(a: T, b: T) -> T, [T: TotalOrder + Ord + Value], <T as Ord>::max, T::__max(a, b);

    clamp_in_kernel_by_path(x: T, min: T, max: T) -> T,
    [T: TotalOrder + Ord + Value], <T as Ord>::clamp, T::__clamp(x, min, max);

    cmp_in_kernel_by_path(a: &'static T, b: &'static T) -> Ordering,
    [T: TotalOrder + Ord], <T as Ord>::cmp, T::__cmp(deref(a), deref(b));

    partial_cmp_in_kernel_by_path(a: &'static T, b: &'static T) -> Option<Ordering>,
    [T: Order + PartialOrd], <T as PartialOrd>::partial_cmp, T::__partial_cmp(deref(a), deref(b));

    from_f32_in_kernel_by_path(x: f32) -> T, [T: Float], <T as Float>::from_f32, x.cast_to();
    from_f64_in_kernel_by_path(x: f64) -> T, [T: Float], <T as Float>::from_f64, x.cast_to();
    to_f32_in_kernel_by_path(x: T) -> f32, [T: Float], <T as Float>::to_f32, x.cast_to();
    to_f64_in_kernel_by_path(x: T) -> f64, [T: Float], <T as Float>::to_f64, x.cast_to();
}

/// The receiver of the selectors for a path that names the trait, such as `From::from`.
pub struct AnyType<T>(PhantomData<T>);

/// Leaves `T` to inference.
pub fn any_type<T>() -> AnyType<T> {
    AnyType(PhantomData)
}

impl<T: Value> StandardFunctions<T> for T {}
impl<T> StandardFunctions<T> for AnyFloat<T> {}
impl<T> StandardFunctions<T> for AnyType<T> {}
