//! Numbers on their way from text or a file to the type that a kernel takes.
//!
//! A number is first held [exactly](Exact), so that it is rounded only once. An [`Encoding`] then checks that it fits,
//! and gives its bits. An element of any type travels as its bits in a `u64`.

mod element;
mod exact;

use vulp::mlir::NumberType;

pub(crate) use self::element::{ElementType, Number, with_type};
pub(crate) use self::exact::Exact;

/// What a type's bits stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Float,
    Signed,
    Unsigned,
    /// An integer of MLIR's, which holds any value that fits as signed or as unsigned.
    Signless,
}

/// A type that numbers are converted to: one of NumPy's and WGSL's, or one of MLIR's.
pub(crate) trait Encoding: Copy {
    fn class(self) -> Class;

    /// How many bits a value has. A `bool` has one.
    fn width(self) -> u32;

    /// The bits of the nearest float of this type, which must be a float type.
    fn round(self, value: f64) -> u64;

    /// The value of a float of this type.
    fn to_f64(self, bits: u64) -> f64;

    /// The bits of `value`, if it fits. A float type rounds it, but not to infinity. Any other must hold it exactly.
    fn encode(self, value: Exact) -> Option<u64> {
        let half = 1_i128 << (self.width() - 1);
        let range = match self.class() {
            Class::Float => {
                let bits = self.round(value.for_float_of(self.width()));
                return value.survives_as(self.to_f64(bits)).then_some(bits);
            }
            Class::Signed => -half..half,
            Class::Unsigned => 0..2 * half,
            Class::Signless => -half..2 * half,
        };
        let integer = value.integer()?;
        range.contains(&integer).then_some((integer & (2 * half - 1)) as u64)
    }

    /// The bits of a number that is written out, if it [fits](Self::encode).
    fn parse(self, text: &str) -> Option<u64> {
        self.encode(match text {
            "true" | "false" if self.width() == 1 => Exact::Integer((text == "true").into()),
            _ if self.class() == Class::Float => Exact::Float(parse_float(text, self.width())?),
            _ => Exact::Integer(text.parse().ok()?),
        })
    }
}

/// Parses a float for a type of `width` bits. An infinity must be spelled as one: `1e999` is refused.
fn parse_float(text: &str, width: u32) -> Option<f64> {
    // Through f64, an f32 would round twice.
    let value: f64 = if width == 32 { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
    let has_digits = text.contains(char::is_numeric);
    (value.is_finite() == has_digits).then_some(value)
}

impl Encoding for NumberType {
    fn class(self) -> Class {
        if self.is_float() {
            Class::Float
        } else if is_index(self) {
            Class::Signed
        } else {
            Class::Signless
        }
    }

    fn width(self) -> u32 {
        self.bits()
    }

    fn round(self, value: f64) -> u64 {
        self.bits_of_f64(value).expect("a float type takes any value")
    }

    fn to_f64(self, bits: u64) -> f64 {
        NumberType::to_f64(self, bits)
    }
}

/// Whether it is MLIR's `index`.
pub(crate) fn is_index(ty: NumberType) -> bool {
    "index".parse().ok() == Some(ty)
}

/// The number whose little-endian bytes these are. There are at most eight.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
