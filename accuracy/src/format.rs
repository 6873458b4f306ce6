//! The float types. A value of any of them is held as the f64 that it equals.

use std::fmt;

use half::{bf16, f16};

use crate::patterns::Patterns;

/// A type in which functions can be measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatType {
    /// IEEE 754's binary16.
    F16,
    /// The top half of an f32.
    Bf16,
    /// IEEE 754's binary32.
    F32,
    /// IEEE 754's binary64.
    F64,
}

impl FloatType {
    /// Every type, the shortest first.
    pub const ALL: &[Self] = &[Self::F16, Self::Bf16, Self::F32, Self::F64];

    #[inline]
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub(crate) fn fraction_bits(self) -> i32 {
        match self {
            Self::F16 => 10,
            Self::Bf16 => 7,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    /// The exponent of the largest float, and the bias of the exponent field.
    pub(crate) fn max_exponent(self) -> i32 {
        (1 << (self.bits() as i32 - self.fraction_bits() - 2)) - 1
    }

    /// The exponent of the smallest subnormal.
    pub(crate) fn min_exponent(self) -> i32 {
        self.patterns().min_exponent()
    }

    /// The float with the low bits of `bits`.
    #[inline]
    pub(crate) fn value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of `x`, or of a float next to it.
    pub(crate) fn bits_near(self, x: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f64(x).to_bits().into(),
            Self::Bf16 => bf16::from_f64(x).to_bits().into(),
            Self::F32 => (x as f32).to_bits().into(),
            Self::F64 => x.to_bits(),
        }
    }

    /// `x`, or a float of this type next to it.
    pub(crate) fn near(self, x: f64) -> f64 {
        self.value(self.bits_near(x))
    }

    /// The float that is `steps` further from zero than [`near`](Self::near) gives.
    pub(crate) fn step(self, x: f64, steps: i64) -> f64 {
        self.value(self.bits_near(x).wrapping_add_signed(steps))
    }

    pub(crate) fn patterns(self) -> Patterns {
        Patterns { fraction_bits: self.fraction_bits(), max_exponent: self.max_exponent() }
    }

    /// See [`Patterns::compose`].
    pub(crate) fn compose(self, exponent: i32, fraction: u64) -> f64 {
        self.value(self.patterns().compose(exponent, fraction))
    }
}

impl fmt::Display for FloatType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
