//! What the tests of f32 and f64 share.

#![allow(dead_code, reason = "each test file uses a part")]

use std::fmt::LowerExp;
use std::ops::{Add, Mul, Neg, Rem};

use fastrand::Rng;

/// f32 or f64.
pub(crate) trait Float:
    Copy + LowerExp + Into<f64> + Add<Output = Self> + Mul<Output = Self> + Rem<Output = Self> + Neg<Output = Self>
{
    const FRACTION_BITS: i32;
    /// The exponent of the largest float, and the bias of the exponent field.
    const MAX_EXPONENT: i32;
    /// The exponent of the smallest subnormal.
    const MIN_EXPONENT: i32 = 1 - Self::MAX_EXPONENT - Self::FRACTION_BITS;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn round_from(x: f64) -> Self;
    fn fused(self, b: Self, c: Self) -> Self;

    /// Equal in every bit, or both NaN.
    fn same(self, other: Self) -> bool {
        self.bits() == other.bits() || (self.into().is_nan() && other.into().is_nan())
    }

    /// The float that many steps further from zero.
    fn step(self, steps: i64) -> Self {
        Self::with_bits(self.bits().wrapping_add_signed(steps))
    }

    /// (1 + fraction·ulp)·2^exponent, with the exponent clamped to the type's range and a subnormal truncated.
    fn compose(exponent: i32, fraction: u64) -> Self {
        let field = exponent.clamp(Self::MIN_EXPONENT, Self::MAX_EXPONENT) + Self::MAX_EXPONENT;
        Self::with_bits(if field > 0 {
            ((field as u64) << Self::FRACTION_BITS) | fraction
        } else {
            ((1 << Self::FRACTION_BITS) | fraction) >> (1 - field)
        })
    }

    /// A float of either sign. Most have long runs of zeros or ones, which is what makes ties and long carries.
    fn random(rng: &mut Rng, exponent: i32) -> Self {
        let mut position = || rng.i32(0..=Self::FRACTION_BITS);
        let (i, j) = (position(), position());
        let fraction = match rng.u8(0..6) {
            0 => rng.u64(..) << i,
            1 => (1 << i) | (1 << j),
            2 => (u64::MAX << i) ^ (u64::MAX << j),
            3 => !(rng.u64(..) & ((1 << i) - 1)),
            _ => rng.u64(..),
        };
        let x = Self::compose(exponent, fraction & ((1 << Self::FRACTION_BITS) - 1));
        if rng.bool() { x } else { -x }
    }

    fn random_exponent(rng: &mut Rng) -> i32 {
        rng.i32(Self::MIN_EXPONENT..=Self::MAX_EXPONENT)
    }

    /// Special values, and the ends and middle of the binades where something changes, in both signs.
    fn edges() -> Vec<Self> {
        let (least, most, width) = (Self::MIN_EXPONENT, Self::MAX_EXPONENT, Self::FRACTION_BITS);
        let exponents = [least, least + 1, -most, 1 - most, least / 2, -width - 1, -1, 0, 1, width, most / 2 + 1, most];
        let fractions = [0, 1, 1 << (width - 1), (1 << width) - 1];
        let finite = exponents.into_iter().flat_map(|e| fractions.map(|fraction| Self::compose(e, fraction)));
        finite.chain([0.0, f64::INFINITY, f64::NAN].map(Self::round_from)).flat_map(|x| [x, -x]).collect()
    }
}

macro_rules! float {
    ($float:ty) => {
        impl Float for $float {
            const FRACTION_BITS: i32 = <$float>::MANTISSA_DIGITS as i32 - 1;
            const MAX_EXPONENT: i32 = <$float>::MAX_EXP - 1;

            fn bits(self) -> u64 {
                self.to_bits() as _
            }

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn round_from(x: f64) -> Self {
                x as _
            }

            fn fused(self, b: Self, c: Self) -> Self {
                self.mul_add(b, c)
            }
        }
    };
}

float!(f32);
float!(f64);
