//! The bits of floats that make hard cases. `vulp-mathlib`'s tests include this file too.

use fastrand::Rng;

/// A binary format of IEEE 754's kind.
#[derive(Clone, Copy)]
pub(crate) struct Patterns {
    pub fraction_bits: i32,
    /// The exponent of the largest float, and the bias of the exponent field.
    pub max_exponent: i32,
}

impl Patterns {
    /// The exponent of the smallest subnormal.
    pub(crate) const fn min_exponent(self) -> i32 {
        1 - self.max_exponent - self.fraction_bits
    }

    /// The bits of (1 + fraction·ulp)·2^exponent, with the exponent clamped to the range and a subnormal truncated.
    pub(crate) fn compose(self, exponent: i32, fraction: u64) -> u64 {
        let field = exponent.clamp(self.min_exponent(), self.max_exponent) + self.max_exponent;
        if field > 0 {
            ((field as u64) << self.fraction_bits) | fraction
        } else {
            ((1 << self.fraction_bits) | fraction) >> (1 - field)
        }
    }

    /// A random fraction field. Most have long runs of zeros or ones, which is what makes ties and long carries.
    pub(crate) fn fraction(self, rng: &mut Rng) -> u64 {
        let i = rng.i32(0..=self.fraction_bits);
        let j = rng.i32(0..=self.fraction_bits);
        let bits = match rng.u8(0..6) {
            0 => rng.u64(..) << i,
            1 => (1 << i) | (1 << j),
            2 => (u64::MAX << i) ^ (u64::MAX << j),
            3 => !(rng.u64(..) & ((1 << i) - 1)),
            _ => rng.u64(..),
        };
        bits & ((1 << self.fraction_bits) - 1)
    }

    /// The ends and middle of the binades where something changes.
    pub(crate) fn edges(self) -> impl Iterator<Item = u64> {
        let least = self.min_exponent();
        let most = self.max_exponent;
        let width = self.fraction_bits;
        let exponents = [least, least + 1, -most, 1 - most, least / 2, -width - 1, -1, 0, 1, width, most / 2 + 1, most];
        let fractions = [0, 1, 1 << (width - 1), (1 << width) - 1];
        exponents.into_iter().flat_map(move |exponent| fractions.map(|fraction| self.compose(exponent, fraction)))
    }
}
