//! The element types of NumPy and WGSL, in which the command reads, computes and writes.

use std::fmt;

use clap::ValueEnum;
use half::{bf16, f16};

use super::{Class, Encoding, Exact};

/// The type of an array's elements.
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

    /// The size of `count` elements. It saturates.
    pub(crate) fn bytes_for(self, count: u64) -> u64 {
        count.saturating_mul(self.bytes() as u64)
    }

    pub(crate) fn is_float(self) -> bool {
        self.class() == Class::Float
    }

    /// Whether it is an unsigned integer, which `bool` is not.
    pub(crate) fn is_unsigned(self) -> bool {
        self.class() == Class::Unsigned && self != Self::Bool
    }

    /// Whether they are the same but for a sign.
    pub(crate) fn is_like(self, other: Self) -> bool {
        self == other || (!self.is_float() && !other.is_float() && self.width() == other.width())
    }

    /// The number that `bits` stands for. Those above the type's size must be clear.
    pub(crate) fn decode(self, bits: u64) -> Exact {
        let unused = 64 - self.width();
        match self.class() {
            Class::Float => Exact::Float(self.to_f64(bits)),
            Class::Signed => Exact::Integer(((bits << unused) as i64 >> unused).into()),
            _ if self == Self::Bool => Exact::Integer((bits != 0).into()),
            _ => Exact::Integer(bits.into()),
        }
    }

    /// The bits of `value`, if it fits with no rounding.
    pub(crate) fn encode_exactly(self, value: Exact) -> Option<u64> {
        self.encode(value).filter(|&bits| self.decode(bits).is_same_as(value))
    }
}

impl Encoding for ElementType {
    fn class(self) -> Class {
        match self {
            Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => Class::Float,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Class::Signed,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::Bool => Class::Unsigned,
        }
    }

    fn width(self) -> u32 {
        if self == Self::Bool { 1 } else { 8 * self.bytes() as u32 }
    }

    fn round(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(rounded_to_odd(value)).to_bits().into(),
            Self::Bf16 => bf16::from_f32(rounded_to_odd(value)).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_raw(bits).into(),
            Self::Bf16 => bf16::from_raw(bits).into(),
            Self::F32 => f32::from_raw(bits).into(),
            _ => f64::from_raw(bits),
        }
    }
}

/// An f32 that rounds to 16 bits as `value` does. `half`'s own `from_f64` rounds twice.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let overshot = f64::from(nearest).abs() > value.abs();
    let inexact = f64::from(nearest) != value;
    let truncated = nearest.to_bits() - u32::from(overshot);
    f32::from_bits(truncated | u32::from(inexact))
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
}

macro_rules! numbers {
    ($($($ty:ty),+ => $saved:ty, |$bits:ident| $from_bits:expr;)*) => {$($(
        impl Number for $ty {
            type Saved = $saved;

            fn from_raw($bits: u64) -> Self {
                $from_bits
            }
        }
    )+)*};
}

numbers! {
    f16, f32, f64 => Self, |bits| Self::from_bits(bits as _);
    bf16 => f32, |bits| Self::from_bits(bits as _);
    i8, i16, i32, i64, u8, u16, u32, u64 => Self, |bits| bits as Self;
    bool => Self, |bits| bits != 0;
}
