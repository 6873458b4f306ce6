//! The types that the command reads, computes in and writes. An element of any of them travels as its bits in a `u64`.

use std::fmt;

use clap::ValueEnum;
use half::{bf16, f16};

use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ElementType {
    F16,
    Bf16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Bool,
}

/// Evaluates `$body` with `$T` as the Rust type of the [`ElementType`] `$ty`.
macro_rules! with_type {
    ($ty:expr, $T:ident => $body:expr) => {
        $crate::number::with_type!(@each $ty, $T, $body, F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64, I8 i8, I16 i16,
            I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, Bool bool)
    };
    (@each $ty:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $ty {
            $($crate::number::ElementType::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}

pub(crate) use with_type;

impl ElementType {
    /// By the name that Rust and WGSL have for it.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }

    pub(crate) fn bytes(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether they are the same but for a sign.
    pub(crate) fn is_like(self, other: Self) -> bool {
        let is_integer = |ty: Self| !ty.is_float() && ty != Self::Bool;
        self == other || (is_integer(self) && is_integer(other) && self.bytes() == other.bytes())
    }

    pub(crate) fn value_of(self, bits: u64) -> Value {
        with_type!(self, T => T::from_raw(bits).value())
    }

    /// The bits of `value`, if it fits. A float type rounds it, but not to infinity. Any other must hold it exactly.
    pub(crate) fn bits_of(self, value: Value) -> Option<u64> {
        let bits = with_type!(self, T => T::nearest(value)?.raw());
        match self.value_of(bits) {
            Value::Float(rounded) if !value.survives_as(rounded) => None,
            _ => Some(bits),
        }
    }

    /// The bits of a number that is written out. A float is rounded, but not to infinity.
    pub(crate) fn parse(self, text: &str) -> Option<u64> {
        let value = match self {
            // Through f64 it would round twice.
            Self::F32 => Value::Float(text.parse::<f32>().ok()?.into()),
            Self::Bool if matches!(text, "true" | "false") => Value::Integer((text == "true").into()),
            _ if self.is_float() => Value::Float(text.parse().ok()?),
            _ => Value::Integer(text.parse().ok()?),
        };
        let bits = with_type!(self, T => T::nearest(value)?.raw());
        let overflows = is_written_finite(text) && matches!(self.value_of(bits), Value::Float(x) if x.is_infinite());
        (!overflows).then_some(bits)
    }
}

/// Whether an item of a list is a finite number, however large.
pub(crate) fn is_written_finite(item: &str) -> bool {
    item.contains(|character: char| character.is_ascii_digit())
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// The Rust type of an [`ElementType`].
pub(crate) trait Number: vulp::Element + fmt::Debug {
    /// What a `.npy` file holds it as. NumPy has no bf16.
    type Saved: npyz::AutoSerialize + From<Self>;

    /// From its bits. Those above its width do not count.
    fn from_raw(bits: u64) -> Self;

    fn raw(self) -> u64;

    fn value(self) -> Value;

    /// A float is rounded, and an integer must be exact.
    fn nearest(value: Value) -> Option<Self>;
}

macro_rules! float {
    ($ty:ty, $bits:ty, $saved:ty, $from_f64:expr) => {
        impl Number for $ty {
            type Saved = $saved;

            fn from_raw(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            fn raw(self) -> u64 {
                self.to_bits().into()
            }

            fn value(self) -> Value {
                Value::Float(self.into())
            }

            fn nearest(value: Value) -> Option<Self> {
                Some(value.for_float_of(<$bits>::BITS)).map($from_f64)
            }
        }
    };
}

float!(f16, u16, f16, |value| f16::from_f32(rounded_to_odd(value)));
float!(bf16, u16, f32, |value| bf16::from_f32(rounded_to_odd(value)));
float!(f32, u32, f32, |value| value as f32);
float!(f64, u64, f64, f64::from);

macro_rules! integers {
    ($($ty:ty: $bits:ty),*) => {$(
        impl Number for $ty {
            type Saved = Self;

            fn from_raw(bits: u64) -> Self {
                bits as Self
            }

            fn raw(self) -> u64 {
                (self as $bits).into()
            }

            fn value(self) -> Value {
                Value::Integer(self.into())
            }

            fn nearest(value: Value) -> Option<Self> {
                value.integer()?.try_into().ok()
            }
        }
    )*};
}

integers!(i8: u8, i16: u16, i32: u32, i64: u64, u8: u8, u16: u16, u32: u32, u64: u64);

impl Number for bool {
    type Saved = Self;

    fn from_raw(bits: u64) -> Self {
        bits != 0
    }

    fn raw(self) -> u64 {
        self.into()
    }

    fn value(self) -> Value {
        Value::Integer(self.into())
    }

    fn nearest(value: Value) -> Option<Self> {
        value.integer().filter(|value| matches!(value, 0 | 1)).map(|value| value == 1)
    }
}

/// An f32 that rounds to 16 bits as `value` does. `half`'s own `from_f64` rounds twice.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let overshot = f64::from(nearest).abs() > value.abs();
    let inexact = f64::from(nearest) != value;
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | u32::from(inexact))
}

/// The number whose little-endian bytes these are. There are at most eight.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
