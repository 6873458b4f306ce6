//! The trait that makes a kernel generic over `f32` and `f64`.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::marker::PhantomData;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

use super::{AnyFloat, ByValue, Called, Preferred, Val};
use crate::types::{Euclidean, Integer, Signed};

impl<T: Float> Euclidean for T {}

/// Declares `Float`, and implements each constant and method by the inherent one of `f32` and of `f64`.
macro_rules! float_trait {
    (
        constants: $($constant:ident)*;
        methods: $($method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*
    ) => {
        /// `f32` or `f64`, for kernels and device functions that work on both.
        ///
        /// Each method means what the inherent one of the same name means. Write a literal as `T::from_f64(0.5)`. The
        /// trait cannot be implemented outside vulp.
        #[vulp_macros::twins]
        pub trait Float:
            Signed + Debug + Display + Default + PartialOrd + Neg<Output = Self>
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Rem<Output = Self>
            + AddAssign + SubAssign + MulAssign + DivAssign + RemAssign
            + Sum + for<'a> Sum<&'a Self> + Product + for<'a> Product<&'a Self>
        {
            /// The unsigned integer of the same width.
            type Bits: Integer;

            /// 0.
            const ZERO: Self;
            /// 1.
            const ONE: Self;
            /// π.
            const PI: Self;
            $(#[doc = concat!("See [`f64::", stringify!($constant), "`].")] const $constant: Self;)*

            /// The nearest value to `value`.
            fn from_f64(value: f64) -> Self;
            /// The same value as an `f64`.
            fn to_f64(self) -> f64;
            /// `value as Self`.
            fn from_f32(value: f32) -> Self;
            /// `self as f32`.
            fn to_f32(self) -> f32;
            /// See [`f64::from_bits`].
            fn from_bits(bits: Self::Bits) -> Self;
            $(
                #[doc = concat!("See [`f64::", stringify!($method), "`].")]
                fn $method(self, $($argument: $ty),*) -> $result;
            )*

            #[doc(hidden)]
            fn __float_methods() -> AnyFloat<Self> {
                AnyFloat(PhantomData)
            }

            // No float has these two as inherent methods, so their selectors are in scope only where this trait is.
            #[doc(hidden)]
            #[track_caller]
            fn to_f32_in_kernel(&self, value: Val<Self>) -> Called<f32, (), Preferred<ByValue>> {
                Called::new(value.to_f32())
            }

            #[doc(hidden)]
            #[track_caller]
            fn to_f64_in_kernel(&self, value: Val<Self>) -> Called<f64, (), Preferred<ByValue>> {
                Called::new(value.to_f64())
            }
        }

        float_trait!(@impl f32 u32; $($constant)*; $($method($($argument: $ty),*) -> $result;)*);
        float_trait!(@impl f64 u64; $($constant)*; $($method($($argument: $ty),*) -> $result;)*);
    };
    (@impl $float:ident $bits:ty; $($constant:ident)*; $($method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        impl Float for $float {
            type Bits = $bits;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const PI: Self = std::$float::consts::PI;
            $(const $constant: Self = $float::$constant;)*

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn from_f32(value: f32) -> Self {
                value as _
            }

            #[inline]
            fn to_f32(self) -> f32 {
                self as _
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline]
            fn from_bits(bits: $bits) -> Self {
                $float::from_bits(bits)
            }

            $(
                #[inline]
                fn $method(self, $($argument: $ty),*) -> $result {
                    $float::$method(self, $($argument),*)
                }
            )*
        }
    };
}

float_trait! {
    constants: INFINITY NEG_INFINITY NAN EPSILON MIN MAX MIN_POSITIVE;
    methods:
    sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
    asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self;
    sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
    exp() -> Self; exp2() -> Self; exp_m1() -> Self;
    ln() -> Self; log2() -> Self; log10() -> Self; ln_1p() -> Self; log(base: Self) -> Self;
    powf(exponent: Self) -> Self; powi(exponent: i32) -> Self;
    sqrt() -> Self; cbrt() -> Self; hypot(other: Self) -> Self; recip() -> Self;
    mul_add(factor: Self, addend: Self) -> Self;
    floor() -> Self; ceil() -> Self; trunc() -> Self; round() -> Self; round_ties_even() -> Self; fract() -> Self;
    rem_euclid(divisor: Self) -> Self; div_euclid(divisor: Self) -> Self;
    abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self;
    min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
    to_degrees() -> Self; to_radians() -> Self; to_bits() -> Self::Bits;
    is_nan() -> bool; is_infinite() -> bool; is_finite() -> bool; is_normal() -> bool;
    is_sign_negative() -> bool; is_sign_positive() -> bool;
}
