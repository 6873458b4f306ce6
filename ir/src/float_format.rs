//! The float formats that Rust lacks, and rounding to any format in any direction.

use self::Specials::*;

/// IEEE 754's rounding directions, numbered as in MLIR.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// To the nearest value, and ties to the even one. Ops round so by default.
    NearestEven,
    /// Toward −∞.
    Downward,
    /// Toward +∞.
    Upward,
    /// Toward zero.
    TowardZero,
    /// To the nearest value, and ties away from zero.
    NearestAway,
}

impl Rounding {
    /// Every direction, in the order of their numbers.
    pub const ALL: [Self; 5] = [Self::NearestEven, Self::Downward, Self::Upward, Self::TowardZero, Self::NearestAway];
}

/// How a format encodes infinities and NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Specials {
    /// The top exponent holds the infinities and NaNs.
    Ieee,
    /// No infinity. A magnitude of all ones is NaN.
    Finite,
    /// No infinity and no −0, whose bits are NaN.
    UnsignedZero,
    /// Powers of two alone: no sign, zero or infinity. All ones is NaN.
    Scale,
}

/// The layout of a binary float that is narrower than f64: a sign, an exponent and a fraction, from the top bit down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFormat {
    /// The whole width.
    pub bits: u8,
    /// The width of the fraction, without the implied leading 1.
    pub fraction_bits: u8,
    /// What is added to an exponent to store it.
    pub bias: u8,
    /// Which bits stand for infinities and NaNs.
    pub specials: Specials,
}

const fn format(bits: u8, fraction_bits: u8, bias: u8, specials: Specials) -> FloatFormat {
    FloatFormat { bits, fraction_bits, bias, specials }
}

/// `exponent` must be that of a normal f64.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl FloatFormat {
    pub(crate) const F32: Self = format(32, 23, 127, Ieee);
    pub(crate) const F16: Self = format(16, 10, 15, Ieee);
    pub(crate) const BF16: Self = format(16, 7, 127, Ieee);

    /// The 8-bit formats, by their names in MLIR.
    pub(crate) const EIGHT_BIT: [(&str, Self); 8] = [
        ("f8E5M2", format(8, 2, 15, Ieee)),
        ("f8E4M3", format(8, 3, 7, Ieee)),
        ("f8E3M4", format(8, 4, 3, Ieee)),
        ("f8E4M3FN", format(8, 3, 7, Finite)),
        ("f8E5M2FNUZ", format(8, 2, 16, UnsignedZero)),
        ("f8E4M3FNUZ", format(8, 3, 8, UnsignedZero)),
        ("f8E4M3B11FNUZ", format(8, 3, 11, UnsignedZero)),
        // Its own bias is 127. With 128 and a code taken off afterwards, it rounds like a format that has a zero.
        ("f8E8M0FNU", format(8, 0, 128, Scale)),
    ];

    /// The mask of the sign, or 0 if the format has none.
    pub fn sign_bit(self) -> u64 {
        if self.specials == Scale { 0 } else { 1 << (self.bits - 1) }
    }

    /// The bits of the largest finite magnitude. The next ones up are what an overflow gives: infinity or NaN.
    pub fn largest(self) -> u64 {
        match self.specials {
            Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
            Finite => self.sign_bit() - 2,
            UnsignedZero => self.sign_bit() - 1,
            Scale => (1 << self.bits) - 1,
        }
    }

    /// The bits of a quiet NaN.
    pub fn nan(self) -> u64 {
        match self.specials {
            Ieee => (self.largest() + 1) | 1 << (self.fraction_bits - 1),
            Finite | UnsignedZero => self.largest() + 1,
            Scale => self.largest(),
        }
    }

    /// The smallest positive value that is not subnormal.
    pub(crate) fn smallest_normal(self) -> f64 {
        power_of_two(1 - i32::from(self.bias))
    }

    /// The number that `bits` stand for.
    pub fn value(self, bits: u64) -> f64 {
        let magnitude = (bits & !self.sign_bit()) + u64::from(self.specials == Scale);
        let value = if self.specials == Ieee && magnitude == self.largest() + 1 {
            f64::INFINITY
        } else if magnitude > self.largest() || bits == self.nan() {
            f64::NAN
        } else {
            // A subnormal has the exponent of the smallest normal, and no leading 1.
            let exponent = (magnitude >> self.fraction_bits).max(1);
            let significand = magnitude - ((exponent - 1) << self.fraction_bits);
            significand as f64 * power_of_two(exponent as i32 - i32::from(self.bias) - i32::from(self.fraction_bits))
        };
        value.copysign(if bits & self.sign_bit() == 0 { 1.0 } else { -1.0 })
    }

    /// The bits of `value`, rounded to this format.
    pub(crate) fn round(self, value: f64, rounding: Rounding) -> u64 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        if value.is_nan() || (self.specials == Scale && value < 0.0) {
            return self.nan() | sign;
        }
        let magnitude = if value.is_infinite() { self.largest() + 1 } else { self.round_finite(value, rounding) };
        match self.specials {
            Scale => magnitude.max(1) - 1,
            UnsignedZero if magnitude == 0 => 0,
            _ => magnitude | sign,
        }
    }

    /// The bits of the rounded magnitude. If it overflows, they are one more than [`largest`](Self::largest).
    fn round_finite(self, value: f64, rounding: Rounding) -> u64 {
        let bias = i32::from(self.bias);
        let fraction_bits = i32::from(self.fraction_bits);
        // The cap is past every format's range, and keeps the scaling below within f64's.
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - bias, 256);
        // In units of the last bit of the fraction.
        let scaled = value.abs().min(power_of_two(256)) * power_of_two(fraction_bits - exponent);

        let inward = if value < 0.0 { Rounding::Upward } else { Rounding::Downward };
        let truncates = rounding == Rounding::TowardZero || rounding == inward;
        let significand = match rounding {
            Rounding::NearestEven => scaled.round_ties_even(),
            Rounding::NearestAway => scaled.round(),
            _ if truncates => scaled.floor(),
            _ => scaled.ceil(),
        };

        // The leading 1 adds to the exponent, and so does a carry out of the fraction.
        let magnitude = (((exponent + bias - 1) as u64) << fraction_bits) + significand as u64;
        magnitude.min(self.largest() + u64::from(!truncates))
    }
}
