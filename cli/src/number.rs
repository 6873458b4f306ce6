//! The types that the command computes in, and how their values are read and written.

use std::fmt;

use clap::ValueEnum;
use half::{bf16, f16};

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
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

/// A number from a file, of whatever type the file has.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stored {
    Float(f64),
    Integer(i128),
}

/// A type that results can have.
pub(crate) trait Output: vulp::Element + fmt::Debug {
    /// What a `.npy` file holds it as.
    type Saved: npyz::AutoSerialize + From<Self>;

    fn saved(self) -> Self::Saved {
        self.into()
    }

    /// The shortest text that reads back as the same value. A 16-bit float's reads back as the same f32 too.
    fn text(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

macro_rules! outputs {
    ($($ty:ty => $saved:ty),*) => {$(
        impl Output for $ty {
            type Saved = $saved;
        }
    )*};
}

// NumPy has no bf16.
outputs!(bool => bool, i8 => i8, i16 => i16, i32 => i32, i64 => i64, f16 => f16, bf16 => f32, f32 => f32, f64 => f64);
outputs!(u8 => u8, u16 => u16, u32 => u32, u64 => u64);

/// A type that inputs can have.
pub(crate) trait Number: Output {
    fn parse(text: &str) -> Option<Self>;

    /// A float is rounded to fit; an integer must be exact.
    fn convert(stored: Stored) -> Option<Self>;
}

macro_rules! numbers {
    ($($ty:ty),*: |$text:ident| $parse:expr, |$stored:ident| $convert:expr) => {$(
        impl Number for $ty {
            fn parse($text: &str) -> Option<Self> {
                $parse
            }

            fn convert($stored: Stored) -> Option<Self> {
                $convert
            }
        }
    )*};
}

numbers!(f32, f64: |text| text.parse().ok(), |stored| Some(match stored {
    Stored::Float(value) => value as Self,
    Stored::Integer(value) => value as Self,
}));

numbers!(f16, bf16: |text| Self::convert(Stored::Float(text.parse().ok()?)), |stored| {
    Some(Self::from_f32(rounded_to_odd(f64::convert(stored)?)))
});

numbers!(i8, i16, i32, i64: |text| text.parse().ok(), |stored| match stored {
    Stored::Float(value) => (value.fract() == 0.0).then(|| (value as i128).try_into().ok())?,
    Stored::Integer(value) => value.try_into().ok(),
});

/// An f32 that rounds to 16 bits as `value` does. `half`'s own `from_f64` rounds twice.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let (overshot, inexact) = (f64::from(nearest).abs() > value.abs(), f64::from(nearest) != value);
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | u32::from(inexact))
}
