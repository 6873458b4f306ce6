//! The selectors for the standard library's traits, and for the conversions of [`Float`].

#![allow(clippy::wrong_self_convention, reason = "the names are those of the originals, and `self` only selects")]

use std::marker::PhantomData;

use super::Float;
use super::{AnyFloat, ByReference, ByValue, Called, OfPrelude, Preferred, Val, Value, constant, deref, ops, read};
use crate::types::Number;

/// The selector for `x.clone()`.
pub trait CloneMethods: Value + Clone {
    /// Only for a `Copy` type, since any other `clone` may do more than copy.
    #[track_caller]
    fn clone_in_kernel(self: &&Self, value: Val<&'static Self>) -> Called<Self, (), OfPrelude<ByReference>>
    where
        Self: Copy,
    {
        Called::new(read(deref(value)))
    }
}

impl<T: Value + Clone> CloneMethods for T {}

/// The selector for `x.into()`.
pub trait IntoMethods: Value + Sized {
    #[track_caller]
    fn into_in_kernel<U: ops::From<Self>>(&self, value: Val<Self>) -> Called<U, (), OfPrelude<ByValue>> {
        Called::new(ops::From::from(value))
    }
}

impl<T: Value> IntoMethods for T {}

/// The selectors for the methods that integers have from `Ord`.
pub trait OrdMethods: Number + Ord {
    #[track_caller]
    fn min_in_kernel(&self, a: Val<Self>, b: Val<Self>) -> Called<Self, (), Preferred<ByValue>> {
        Called::new(a.min(b))
    }

    #[track_caller]
    fn max_in_kernel(&self, a: Val<Self>, b: Val<Self>) -> Called<Self, (), Preferred<ByValue>> {
        Called::new(a.max(b))
    }

    #[track_caller]
    fn clamp_in_kernel(&self, x: Val<Self>, min: Val<Self>, max: Val<Self>) -> Called<Self, (), Preferred<ByValue>> {
        Called::new(x.clamp(min, max))
    }
}

impl<T: Number + Ord> OrdMethods for T {}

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
    [T: Into<U>, U: ops::From<T>], <T as Into<U>>::into, ops::From::from(value);

    clone_in_kernel_by_path(value: &'static T) -> T,
    [T: Value + Copy], <T as Clone>::clone, read(deref(value));

    // It has no arguments, so the host computes it.
    default_in_kernel_by_path() -> T,
    [T: Value + Default], <T as Default>::default, constant(&T::default());

    min_in_kernel_by_path(a: T, b: T) -> T, [T: Number + Ord], <T as Ord>::min, a.min(b);
    max_in_kernel_by_path(a: T, b: T) -> T, [T: Number + Ord], <T as Ord>::max, a.max(b);

    clamp_in_kernel_by_path(x: T, min: T, max: T) -> T,
    [T: Number + Ord], <T as Ord>::clamp, x.clamp(min, max);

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
