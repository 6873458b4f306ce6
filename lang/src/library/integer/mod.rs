//! The methods of integers that are more than an op or two. The others are in `trace::methods`.
//!
//! Each has one body for all widths. A test of `T::BITS` or `T::IS_SIGNED` is folded away.

mod arithmetic;
mod bits;
mod roots;
mod signs;

use std::num::TryFromIntError;

pub use self::arithmetic::Arithmetic;
pub use self::bits::BitMethods;
pub use self::roots::Roots;
pub use self::signs::{OfSigned, OfUnsigned};
use crate::trace::ops::Primitive;
use crate::trace::{Constant, Form, Owned, Value};
use crate::types::{Data, Euclidean, Integer};

/// Declares methods that nothing calls.
macro_rules! signatures {
    ($($($name:ident)+: $parameters:tt -> $result:ty;)*) => {$($(
        fn $name $parameters -> $result {
            unreachable!("the host has the standard library")
        }
    )+)*};
}

/// An integer type that is named, and so has inherent methods on the host.
///
/// The proof of a call needs the host to have the method, so this declares those that the library calls on a `T`.
pub trait Whole: Integer + Euclidean + Primitive {
    /// The two integers of this width.
    type WithSign: Whole;
    type WithoutSign: Whole;

    const ZERO: Self;
    const ONE: Self;
    const MIN: Self;
    const MAX: Self;
    const BITS: u32;

    signatures! {
        swap_bytes wrapping_neg isqrt: (self) -> Self;
        leading_zeros trailing_zeros count_ones ilog2: (self) -> u32;
        ilog: (self, _: Self) -> u32;
        wrapping_add wrapping_sub wrapping_mul div_euclid rem_euclid: (self, _: Self) -> Self;
        wrapping_shl wrapping_shr rotate_left: (self, _: u32) -> Self;
        overflowing_add overflowing_sub overflowing_mul overflowing_div: (self, _: Self) -> (Self, bool);
        overflowing_neg overflowing_abs: (self) -> (Self, bool);
        overflowing_pow: (self, _: u32) -> (Self, bool);
        overflowing_add_signed: (self, _: Self::WithSign) -> (Self, bool);
        overflowing_add_unsigned overflowing_sub_unsigned: (self, _: Self::WithoutSign) -> (Self, bool);
    }
}

macro_rules! wholes {
    ($($signed:ty, $unsigned:ty;)*) => {$(
        wholes!(@one $signed, $signed, $unsigned);
        wholes!(@one $unsigned, $signed, $unsigned);
    )*};
    (@one $ty:ty, $signed:ty, $unsigned:ty) => {
        impl Whole for $ty {
            type WithSign = $signed;
            type WithoutSign = $unsigned;

            const ZERO: Self = 0;
            const ONE: Self = 1;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
            const BITS: u32 = <$ty>::BITS;
        }
    };
}

wholes!(i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;);

/// The error of `try_from`, which has no fields that a kernel can see.
fn out_of_range() -> TryFromIntError {
    u8::try_from(-1).expect_err("no `u8` is negative")
}

impl Owned for TryFromIntError {}

impl Value for TryFromIntError {
    fn __form() -> Form {
        Form::empty()
    }

    fn __constant(&self) -> Constant {
        Constant::of_fields(Vec::new())
    }

    fn __dummy() -> Self {
        out_of_range()
    }
}

impl Data for TryFromIntError {
    fn __flatten(&self, _: &mut impl FnMut(u64)) {}

    fn __unflatten(_: &mut impl FnMut() -> u64) -> Self {
        out_of_range()
    }
}
