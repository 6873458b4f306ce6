//! Numbers as arrays of bytes. The native order is the host's.

use vulp_macros::library;

use super::integer::Whole;
use super::intrinsics::{generate, reinterpret};
use crate::trace::OfNumber;
use crate::trace::ops::Primitive;
use crate::types::Number;

/// A number of `N` bytes.
pub trait Bytes<const N: usize>: Number + Primitive {
    /// The unsigned integer of that width.
    type Bits: Whole;
}

macro_rules! bytes {
    ($($count:literal, $bits:ty: $($ty:ty)*;)*) => {$($(
        impl Bytes<$count> for $ty {
            type Bits = $bits;
        }
    )*)*};
}

bytes! {
    1, u8: u8 i8;
    2, u16: u16 i16;
    4, u32: u32 i32 f32;
    8, u64: u64 i64 usize isize f64;
}

#[library(ByteMethods, OfNumber<T>)]
impl<T: Bytes<N>, const N: usize> T {
    fn to_le_bytes(self) -> [u8; N] {
        split::<T, N>(self, false)
    }

    fn to_be_bytes(self) -> [u8; N] {
        split::<T, N>(self, true)
    }

    fn to_ne_bytes(self) -> [u8; N] {
        split::<T, N>(self, cfg!(target_endian = "big"))
    }

    fn from_le_bytes(bytes: [u8; N]) -> T {
        join::<T, N>(bytes, false)
    }

    fn from_be_bytes(bytes: [u8; N]) -> T {
        join::<T, N>(bytes, true)
    }

    fn from_ne_bytes(bytes: [u8; N]) -> T {
        join::<T, N>(bytes, cfg!(target_endian = "big"))
    }
}

/// The number of bits below the byte at `index`, of `count`.
#[library]
fn shift_of(index: usize, count: usize, is_big_endian: bool) -> usize {
    8 * if is_big_endian { count - 1 - index } else { index }
}

#[library]
fn split<T: Bytes<N>, const N: usize>(value: T, is_big_endian: bool) -> [u8; N] {
    let bits = reinterpret::<T, T::Bits>(value);
    generate::<[u8; N], _>(|index| (bits >> shift_of(index, N, is_big_endian)) as u8)
}

#[library]
fn join<T: Bytes<N>, const N: usize>(bytes: [u8; N], is_big_endian: bool) -> T {
    let mut bits = <T::Bits as Whole>::ZERO;
    for index in 0..N {
        bits |= (bytes[index] as T::Bits) << shift_of(index, N, is_big_endian);
    }
    reinterpret::<T::Bits, T>(bits)
}
