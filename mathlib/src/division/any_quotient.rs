//! The rare path of a division: zeros, infinities, NaN, subnormals, overflow and near ties. It works on the bits.

use vulp::prelude::*;

use crate::format::{Cast, Format, Word, is_zero, normalize};

/// Whether a is ±0, and b is neither NaN nor tiny. Data is full of zeros, so they have a short cut.
#[device]
pub(crate) fn has_zero_dividend<T: Format>(a: T, b: T) -> bool {
    is_zero(a) & (b.abs() >= T::MIN_POSITIVE)
}

/// a/b where it [has a zero dividend](has_zero_dividend()).
#[device]
pub(crate) fn signed_zero<T: Format>(a: T, b: T) -> T {
    T::from_bits(a.to_bits() ^ (b.to_bits() & T::SIGN_BIT))
}

/// A number from 1 to 2. It is the significand of x, unless that is zero, infinite or NaN.
#[device]
pub(crate) fn significand<T: Format>(x: T) -> T {
    T::from_bits(normalize(x).0 & T::FRACTION_MASK | T::ONE_BITS)
}

/// a/b correctly rounded, where `near` is one of the two floats around the quotient of their [`significand()`]s.
#[device]
pub(crate) fn from_significands<T: Format>(a: T, b: T, near: T) -> T {
    let (a_bits, a_exponent) = normalize(a);
    let (b_bits, b_exponent) = normalize(b);
    let x = whole_significand::<T>(a_bits);
    let y = whole_significand::<T>(b_bits);
    let is_below_one = x < y;

    // The remainder is less than y in magnitude, so its low bits are all of it.
    let mut digits = whole_significand::<T>(near.to_bits());
    let dividend = x << (T::FRACTION_BITS + u32::from(is_below_one));
    let mut remainder = dividend.wrapping_sub(digits.wrapping_mul(y));
    if remainder >= T::SIGN_BIT {
        digits -= T::Bits::ONE;
        remainder = remainder.wrapping_add(y);
    }
    // The next bit, and whether any later one is set. No quotient is a tie.
    let next_bit = if remainder + remainder > y { 2 } else { 0 };
    let extended = digits << 2_u32 | T::Bits::from_i32(next_bit + i32::from(remainder != T::Bits::ZERO));
    let finite = round::<T>(extended, a_exponent - b_exponent - i32::from(is_below_one));

    let is_special = is_special::<T>(a_bits) | is_special::<T>(b_bits);
    let magnitude = if is_special { special_quotient::<T>(a_bits, b_bits) } else { finite };
    T::from_bits((a.to_bits() ^ b.to_bits()) & T::SIGN_BIT | magnitude)
}

/// The significand of the normal number with these bits, as an integer.
#[device]
fn whole_significand<T: Format>(bits: T::Bits) -> T::Bits {
    bits & T::FRACTION_MASK | T::Bits::ONE << T::FRACTION_BITS
}

/// The bits of the float nearest a number with this `exponent`, whose significand is `extended` by two bits.
#[device]
fn round<T: Format>(extended: T::Bits, exponent: i32) -> T::Bits {
    let field = exponent + T::BIAS;
    let dropped = T::Bits::from_i32((3 - field).max(2).min(const { T::PRECISION + 3 }));
    let just_under_half = (T::Bits::ONE << (dropped - T::Bits::ONE).to_i32() as u32) - T::Bits::ONE;
    let is_odd = (extended >> dropped) & T::Bits::ONE;
    let rounded = (extended + just_under_half + is_odd) >> dropped;

    // The leading 1 of a normal number adds to the field, and so does a carry.
    let base = T::Bits::from_i32((field - 1).max(0).min(const { 2 * T::BIAS })) << T::FRACTION_BITS;
    if base + rounded < T::INFINITY_BITS { base + rounded } else { T::INFINITY_BITS }
}

/// Whether the bits of a magnitude are those of zero, infinity or NaN.
#[device]
fn is_special<T: Format>(bits: T::Bits) -> bool {
    bits.wrapping_sub(T::Bits::ONE) >= T::INFINITY_BITS - T::Bits::ONE
}

/// The bits of the quotient of two magnitudes, of which one [is special](is_special()).
#[device]
fn special_quotient<T: Format>(a: T::Bits, b: T::Bits) -> T::Bits {
    let is_nan = (a == b) | (a > T::INFINITY_BITS) | (b > T::INFINITY_BITS);
    let unless_nan = if a > b { T::INFINITY_BITS } else { T::Bits::ZERO };
    if is_nan { T::NAN.to_bits() } else { unless_nan }
}
