//! What generic code needs to know about the bits of f32 and f64, and the steps between a float and its exponent.
//!
//! [`unpack`] and [`pack`] let a function work on significands near 1, where nothing overflows or underflows. They give
//! the same results whether or not the device flushes subnormals.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use vulp::Number;
use vulp::prelude::*;

/// The exponent that [`unpack`] gives zero: so low that a product with zero is below every float.
pub const ZERO_EXPONENT: i32 = -4096;

/// `as`, which generic code cannot write.
#[device]
pub trait Cast: Copy {
    /// `n as Self`.
    fn from_i32(n: i32) -> Self;
    /// `self as i32`.
    fn to_i32(self) -> i32;
}

/// The unsigned integer that holds a float's bits. Each method means what the inherent one of its name means.
#[device]
pub trait Word:
    Number
    + Cast
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + Shr<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;

    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    /// That of the signed integer with the same bits.
    fn signed_signum(self) -> i32;
}

/// f32 or f64, with its layout.
pub trait Format: Float<Bits: Word> + Cast {
    /// The bits of a significand, with its leading 1.
    const PRECISION: i32;
    const FRACTION_BITS: u32 = Self::PRECISION as u32 - 1;
    /// The index of the sign bit.
    const SIGN_INDEX: u32 = 8 * size_of::<Self>() as u32 - 1;
    /// The bias of the exponent field, which is also the largest exponent.
    const BIAS: i32;

    const SIGN_BIT: Self::Bits;
    const FRACTION_MASK: Self::Bits;
    const ONE_BITS: Self::Bits;
    /// Also the mask of the exponent field.
    const INFINITY_BITS: Self::Bits;

    const HALF: Self;
    const TWO: Self;
    /// 1.5·2^`FRACTION_BITS`. The floats around it are the integers, so adding it rounds to one.
    const ROUNDER: Self;
}

macro_rules! layout {
    ($float:ty, $word:ty, $signed:ty) => {
        impl Format for $float {
            const PRECISION: i32 = Self::MANTISSA_DIGITS as i32;
            const BIAS: i32 = Self::MAX_EXP - 1;
            const SIGN_BIT: $word = 1 << Self::SIGN_INDEX;
            const FRACTION_MASK: $word = (1 << Self::FRACTION_BITS) - 1;
            const ONE_BITS: $word = Self::to_bits(1.0);
            const INFINITY_BITS: $word = Self::INFINITY.to_bits();
            const HALF: Self = 0.5;
            const TWO: Self = 2.0;
            const ROUNDER: Self = 1.5 / Self::EPSILON;
        }

        #[device]
        impl Word for $word {
            const ZERO: Self = 0;
            const ONE: Self = 1;

            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            fn wrapping_mul(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            fn signed_signum(self) -> i32 {
                (self as $signed).signum() as i32
            }
        }
    };
}

layout!(f32, u32, i32);
layout!(f64, u64, i64);

macro_rules! casts {
    ($($ty:ty)*) => {$(
        #[device]
        impl Cast for $ty {
            fn from_i32(n: i32) -> Self {
                n as $ty
            }

            fn to_i32(self) -> i32 {
                self as i32
            }
        }
    )*};
}

casts!(f32 f64 u32 u64);

/// 2^n, which must be a normal number.
#[device]
pub fn power_of_two<T: Format>(n: i32) -> T {
    T::from_bits(T::Bits::from_i32(n + T::BIAS) << T::FRACTION_BITS)
}

/// The integer nearest x, as a float and as its low 32 bits. |x| must be at most 2^22 in f32, and 2^51 in f64.
#[device]
pub(crate) fn nearest<T: Format>(x: T) -> (T, i32) {
    let shifted = x + T::ROUNDER;
    (shifted - T::ROUNDER, shifted.to_bits().to_i32().wrapping_sub(T::ROUNDER.to_bits().to_i32()))
}

/// The upper half of an f64's bits.
#[device]
pub(crate) fn high_word(x: f64) -> u32 {
    (x.to_bits() >> 32) as u32
}

/// Whether x is ±0. A float compare may take a subnormal for zero, and LLVM makes one of a plain test of the bits.
#[device]
pub(crate) fn is_zero<T: Format>(x: T) -> bool {
    T::from_bits(x.to_bits() ^ T::ONE_BITS).abs() == T::ONE
}

/// Whether x is zero, or so far from both ends of the range that a product of two such floats needs no scaling: it
/// stays below half the largest power of two, and its last bit is a normal number.
#[device]
pub(crate) fn is_moderate<T: Format>(x: T) -> bool {
    let least_exponent = const { T::PRECISION - 1 - T::BIAS / 2 };
    let limit_exponent = const { T::BIAS / 2 };
    // A float compare may take a subnormal for zero, so this compares bits. Zero wraps round to pass the lower bound.
    let magnitude = x.to_bits() & !T::SIGN_BIT;
    magnitude.wrapping_sub(T::Bits::ONE) >= power_of_two::<T>(least_exponent).to_bits() - T::Bits::ONE
        && magnitude < power_of_two::<T>(limit_exponent).to_bits()
}

/// The bits of |x|, but that a subnormal is scaled to be normal, and the exponent of x. A zero's exponent means nothing.
///
/// Compare these bits with zero, and not those of x. LLVM would turn that into a float compare, which may take a
/// subnormal for zero.
#[device]
pub(crate) fn normalize<T: Format>(x: T) -> (T::Bits, i32) {
    let magnitude = x.to_bits() & !T::SIGN_BIT;
    let is_subnormal = magnitude <= T::FRACTION_MASK;
    // Giving a subnormal the exponent of 1 and subtracting 1 scales it by 2^(BIAS − 1), with no subnormal operand.
    let normal = if is_subnormal { (T::from_bits(magnitude | T::ONE_BITS) - T::ONE).to_bits() } else { magnitude };
    let field = (normal >> T::FRACTION_BITS).to_i32();
    (normal, field - if is_subnormal { 2 * T::BIAS - 1 } else { T::BIAS })
}

/// (m, e) with x = m·2^e exactly and 1 ≤ |m| < 2.
///
/// A zero, an infinity or a NaN is its own m. Its e is [`ZERO_EXPONENT`] for zero, and otherwise one past the largest.
#[device]
pub fn unpack<T: Format>(x: T) -> (T, i32) {
    let (normal, exponent) = normalize(x);
    let significand = T::from_bits((x.to_bits() & T::SIGN_BIT) | T::ONE_BITS | (normal & T::FRACTION_MASK));
    let is_zero = normal == T::Bits::ZERO;
    let is_special = is_zero || normal >= T::INFINITY_BITS;
    (if is_special { x } else { significand }, if is_zero { ZERO_EXPONENT } else { exponent })
}

/// (high + low)·2^exponent correctly rounded, into the subnormals or to infinity if need be.
///
/// `high` must be normal or zero, and be high + low rounded to nearest.
#[device]
pub fn pack<T: Format>(high: T, low: T, exponent: i32) -> T {
    let magnitude = high.to_bits() & !T::SIGN_BIT;
    let fraction = magnitude & T::FRACTION_MASK;
    let field = (magnitude >> T::FRACTION_BITS).to_i32() + exponent;
    let packed = if magnitude == T::Bits::ZERO {
        magnitude
    } else if field >= const { 2 * T::BIAS + 1 } {
        T::INFINITY_BITS
    } else if field > 0 {
        (T::Bits::from_i32(field) << T::FRACTION_BITS) | fraction
    } else {
        let significand = fraction | (T::Bits::ONE << T::FRACTION_BITS);
        let shift = T::Bits::from_i32((1 - field).min(T::SIGN_INDEX as i32));
        // A second rounding goes wrong only on a tie that the first one made, and `low` tells which side that was on.
        let tie_up = if low == T::ZERO {
            (significand >> shift) & T::Bits::ONE
        } else {
            !(high.to_bits() ^ low.to_bits()) >> T::SIGN_INDEX
        };
        let just_under_half = !T::SIGN_BIT >> (T::Bits::from_i32(T::SIGN_INDEX as i32 + 1) - shift);
        (significand + just_under_half + tie_up) >> shift
    };
    T::from_bits((high.to_bits() & T::SIGN_BIT) | packed)
}
