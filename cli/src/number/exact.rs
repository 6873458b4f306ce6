//! A number of any type, held without loss, and how it is rounded to an f64.

/// A number from a file or from the command line, before it is converted to a kernel's type.
#[derive(Clone, Copy)]
pub(crate) enum Exact {
    Float(f64),
    /// It has at most 64 bits besides its sign.
    Integer(i128),
    /// A finite `longdouble` other than zero.
    Wide(Wide),
}

/// ±`significand` · 2^`exponent`. The significand's top bit is set.
#[derive(Clone, Copy)]
pub(crate) struct Wide {
    is_negative: bool,
    significand: u64,
    exponent: i32,
}

#[derive(Clone, Copy)]
enum Rounding {
    /// Ties go to the even significand.
    Nearest,
    /// An inexact result gets an odd significand. Rounding that to a shorter float is the same as rounding only once.
    ToOdd,
}

impl Exact {
    /// ±`significand` · 2^`exponent`.
    pub(crate) fn scaled(is_negative: bool, significand: u64, exponent: i32) -> Self {
        if significand == 0 {
            return Self::Float(if is_negative { -0.0 } else { 0.0 });
        }
        let shift = significand.leading_zeros();
        Self::Wide(Wide { is_negative, significand: significand << shift, exponent: exponent - shift as i32 })
    }

    /// Rounding to odd never turns another number into zero.
    pub(crate) fn is_zero(self) -> bool {
        self.rounded(Rounding::ToOdd) == 0.0
    }

    /// The integer that it equals, if there is one of at most 64 bits.
    pub(super) fn integer(self) -> Option<i128> {
        match self {
            Self::Float(value) => (value.fract() == 0.0 && value.abs() < 2_f64.powi(64)).then_some(value as i128),
            Self::Integer(value) => Some(value),
            Self::Wide(Wide { is_negative, significand, exponent }) => {
                let shift = u32::try_from(-exponent).ok()?;
                if shift > significand.trailing_zeros() {
                    return None;
                }
                let magnitude = i128::from(significand >> shift);
                Some(if is_negative { -magnitude } else { magnitude })
            }
        }
    }

    /// An f64 that rounds to the same float of `width` bits as this number does.
    pub(super) fn for_float_of(self, width: u32) -> f64 {
        self.rounded(if width == 64 { Rounding::Nearest } else { Rounding::ToOdd })
    }

    /// Whether `rounded` may stand for it: a finite number must stay finite, and an infinity must not become NaN.
    pub(super) fn survives_as(self, rounded: f64) -> bool {
        match self {
            Self::Float(value) if !value.is_finite() => value.is_nan() || value == rounded,
            _ => rounded.is_finite(),
        }
    }

    /// Whether both are the same number, with the same sign if it is zero, or both are NaN.
    pub(super) fn is_same_as(self, other: Self) -> bool {
        let left = self.rounded(Rounding::ToOdd);
        let right = other.rounded(Rounding::ToOdd);
        (left.is_nan() && right.is_nan()) || (left.to_bits() == right.to_bits() && self.integer() == other.integer())
    }

    fn rounded(self, rounding: Rounding) -> f64 {
        match self {
            Self::Float(value) => value,
            Self::Integer(value) => Self::scaled(value < 0, value.unsigned_abs() as u64, 0).rounded(rounding),
            Self::Wide(wide) => wide.rounded(rounding),
        }
    }
}

impl Wide {
    fn rounded(self, rounding: Rounding) -> f64 {
        /// The exponent of the smallest subnormal f64.
        const LEAST: i32 = -1074;

        // An f64 keeps 53 of the 64 bits, or fewer if it is subnormal.
        let ulp_exponent = (self.exponent + 11).max(LEAST);
        let dropped = (ulp_exponent - self.exponent).min(65);
        let significand = u128::from(self.significand);
        let kept = significand >> dropped;
        let rest = significand - (kept << dropped);

        let half = 1 << (dropped - 1);
        let kept = match rounding {
            Rounding::Nearest => kept + u128::from(rest > half || (rest == half && kept % 2 == 1)),
            Rounding::ToOdd => kept | u128::from(rest != 0),
        };

        // The leading 1 adds to the exponent field, and so does a carry out of the significand.
        let bits = (((ulp_exponent - LEAST) as u128) << 52) + kept;
        let magnitude = f64::from_bits(bits.min(f64::INFINITY.to_bits().into()) as u64);
        if self.is_negative { -magnitude } else { magnitude }
    }
}
