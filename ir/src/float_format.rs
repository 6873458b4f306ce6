//! The float formats that Rust lacks, and rounding to any format in any direction.

/// IEEE 754's rounding directions, numbered as in MLIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
}

impl Rounding {
    pub const ALL: [Self; 5] = [Self::NearestEven, Self::Downward, Self::Upward, Self::TowardZero, Self::NearestAway];
}

/// Which patterns of bits are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Specials {
    /// The top exponent holds the infinities and NaNs.
    Ieee,
    /// No infinity. A magnitude of all ones is NaN.
    Finite,
    /// No infinity, and NaN takes the place of −0.
    UnsignedZero,
    /// Powers of two alone: no sign, zero or infinity. All ones is NaN.
    Scale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFormat {
    pub bits: u8,
    pub fraction_bits: u8,
    pub bias: u8,
    pub specials: Specials,
}

const fn format(bits: u8, fraction_bits: u8, bias: u8, specials: Specials) -> FloatFormat {
    FloatFormat { bits, fraction_bits, bias, specials }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl FloatFormat {
    pub const F32: Self = format(32, 23, 127, Specials::Ieee);
    pub const F16: Self = format(16, 10, 15, Specials::Ieee);
    pub const BF16: Self = format(16, 7, 127, Specials::Ieee);

    pub const EIGHT_BIT: [(&str, Self); 8] = [
        ("f8E5M2", format(8, 2, 15, Specials::Ieee)),
        ("f8E4M3", format(8, 3, 7, Specials::Ieee)),
        ("f8E3M4", format(8, 4, 3, Specials::Ieee)),
        ("f8E4M3FN", format(8, 3, 7, Specials::Finite)),
        ("f8E5M2FNUZ", format(8, 2, 16, Specials::UnsignedZero)),
        ("f8E4M3FNUZ", format(8, 3, 8, Specials::UnsignedZero)),
        ("f8E4M3B11FNUZ", format(8, 3, 11, Specials::UnsignedZero)),
        // Its own bias is 127. With 128 and a code taken off afterwards, it rounds like a format that has a zero.
        ("f8E8M0FNU", format(8, 0, 128, Specials::Scale)),
    ];

    /// 0 if it has no sign.
    pub fn sign_bit(self) -> u64 {
        if self.specials == Specials::Scale { 0 } else { 1 << (self.bits - 1) }
    }

    /// The magnitude of the largest finite value. The next one up is what an overflow gives: infinity or NaN.
    pub fn largest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
            Specials::Finite => self.sign_bit() - 2,
            Specials::UnsignedZero => self.sign_bit() - 1,
            Specials::Scale => (1 << self.bits) - 1,
        }
    }

    pub fn nan(self) -> u64 {
        match self.specials {
            Specials::Ieee => (self.largest() + 1) | 1 << (self.fraction_bits - 1),
            Specials::Finite | Specials::UnsignedZero => self.largest() + 1,
            Specials::Scale => self.largest(),
        }
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - i32::from(self.bias))
    }

    pub fn value(self, bits: u64) -> f64 {
        let magnitude = (bits & !self.sign_bit()) + u64::from(self.specials == Specials::Scale);
        let value = if self.specials == Specials::Ieee && magnitude == self.largest() + 1 {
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

    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        if value.is_nan() || (self.specials == Specials::Scale && value < 0.0) {
            return self.nan() | sign;
        }
        let magnitude = if value.is_infinite() { self.largest() + 1 } else { self.round_finite(value, rounding) };
        match self.specials {
            Specials::Scale => magnitude.max(1) - 1,
            Specials::UnsignedZero if magnitude == 0 => 0,
            _ => magnitude | sign,
        }
    }

    fn round_finite(self, value: f64, rounding: Rounding) -> u64 {
        let bias = i32::from(self.bias);
        let fraction_bits = i32::from(self.fraction_bits);
        // The cap is past every format's range, and keeps the scaling below within f64's.
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - bias, 256);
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
