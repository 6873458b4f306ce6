//! Arithmetic and conversions that say what to do about an overflow.

use std::num::TryFromIntError;

use vulp_macros::library;

use super::Whole;
use crate::library::intrinsics::only_value;
use crate::trace::OfNumber;

#[library(Arithmetic, OfNumber<T>)]
impl<T: Whole> T {
    fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self.wrapping_add(other);
        (sum, (sum < self) != (other < T::ZERO))
    }

    fn overflowing_sub(self, other: T) -> (T, bool) {
        let difference = self.wrapping_sub(other);
        (difference, (difference > self) != (other < T::ZERO))
    }

    fn overflowing_mul(self, other: T) -> (T, bool) {
        let product = self.wrapping_mul(other);
        if T::BITS <= 32 {
            (product, (self as i64).wrapping_mul(other as i64) != product as i64)
        } else {
            let is_negative = (self < T::ZERO) != (other < T::ZERO);
            let limit = if is_negative { T::MIN } else { T::MAX };
            (product, product_exceeds(magnitude(self), magnitude(other), magnitude(limit)))
        }
    }

    fn overflowing_div(self, divisor: T) -> (T, bool) {
        (self / safe_divisor(self, divisor), quotient_overflows(self, divisor))
    }

    fn overflowing_rem(self, divisor: T) -> (T, bool) {
        (self % safe_divisor(self, divisor), quotient_overflows(self, divisor))
    }

    fn overflowing_div_euclid(self, divisor: T) -> (T, bool) {
        (self.div_euclid(safe_divisor(self, divisor)), quotient_overflows(self, divisor))
    }

    fn overflowing_rem_euclid(self, divisor: T) -> (T, bool) {
        (self.rem_euclid(safe_divisor(self, divisor)), quotient_overflows(self, divisor))
    }

    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }

    fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let mut power = T::ONE;
        let mut square = self;
        let mut has_overflowed = false;
        // The last square is a factor of the power, so the power overflows if any square does.
        for bit in 0..32 - exponent.leading_zeros() {
            if bit > 0 {
                let (product, overflows) = square.overflowing_mul(square);
                square = product;
                has_overflowed |= overflows;
            }
            if exponent >> bit & 1 == 1 {
                let (product, overflows) = power.overflowing_mul(square);
                power = product;
                has_overflowed |= overflows;
            }
        }
        (power, has_overflowed)
    }

    fn checked_add(self, other: T) -> Option<T> {
        checked(self.overflowing_add(other))
    }

    fn checked_sub(self, other: T) -> Option<T> {
        checked(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: T) -> Option<T> {
        checked(self.overflowing_mul(other))
    }

    fn checked_div(self, divisor: T) -> Option<T> {
        if has_quotient(self, divisor) { Some(self / divisor) } else { None }
    }

    fn checked_rem(self, divisor: T) -> Option<T> {
        if has_quotient(self, divisor) { Some(self % divisor) } else { None }
    }

    fn checked_div_euclid(self, divisor: T) -> Option<T> {
        if has_quotient(self, divisor) { Some(self.div_euclid(divisor)) } else { None }
    }

    fn checked_rem_euclid(self, divisor: T) -> Option<T> {
        if has_quotient(self, divisor) { Some(self.rem_euclid(divisor)) } else { None }
    }

    fn checked_neg(self) -> Option<T> {
        checked(self.overflowing_neg())
    }

    fn checked_pow(self, exponent: u32) -> Option<T> {
        checked(self.overflowing_pow(exponent))
    }

    fn wrapping_div(self, divisor: T) -> T {
        self / safe_divisor(self, divisor)
    }

    fn wrapping_rem(self, divisor: T) -> T {
        self % safe_divisor(self, divisor)
    }

    fn wrapping_div_euclid(self, divisor: T) -> T {
        self.div_euclid(safe_divisor(self, divisor))
    }

    fn wrapping_rem_euclid(self, divisor: T) -> T {
        self.rem_euclid(safe_divisor(self, divisor))
    }

    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), (self < T::ZERO) != (other < T::ZERO))
    }

    fn saturating_div(self, divisor: T) -> T {
        saturated(self.overflowing_div(divisor), false)
    }

    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), self < T::ZERO && exponent & 1 == 1)
    }

    fn midpoint(self, other: T) -> T {
        // A sum is twice the bits that both have, and once those that one has.
        let differing = self ^ other;
        let floor = (self & other) + (differing >> 1_u32);
        // A negative half rounds up, towards zero.
        if floor < T::ZERO { floor + (differing & T::ONE) } else { floor }
    }

    fn try_from<U: Whole>(value: U) -> Result<T, TryFromIntError>
    where
        T: TryFrom<U, Error = TryFromIntError>,
    {
        converted::<U, T>(value)
    }

    fn try_into<U: Whole + TryFrom<T, Error = TryFromIntError>>(self) -> Result<U, TryFromIntError> {
        converted::<T, U>(self)
    }
}

/// The result of a `checked_` method, from that of its `overflowing_` one.
#[library]
pub(super) fn checked<T: Whole>((value, overflows): (T, bool)) -> Option<T> {
    if overflows { None } else { Some(value) }
}

/// The same for a `saturating_` method. `is_below` says at which end it would overflow.
#[library]
pub(super) fn saturated<T: Whole>((value, overflows): (T, bool), is_below: bool) -> T {
    let limit = if is_below { T::MIN } else { T::MAX };
    if overflows { limit } else { value }
}

#[library]
fn quotient_overflows<T: Whole>(dividend: T, divisor: T) -> bool {
    T::IS_SIGNED & (dividend == T::MIN) & (divisor == !T::ZERO)
}

#[library]
fn has_quotient<T: Whole>(dividend: T, divisor: T) -> bool {
    divisor != T::ZERO && !quotient_overflows(dividend, divisor)
}

/// 1 where the quotient would overflow, which gives what that and the remainder wrap to.
#[library]
fn safe_divisor<T: Whole>(dividend: T, divisor: T) -> T {
    if quotient_overflows(dividend, divisor) { T::ONE } else { divisor }
}

/// The absolute value of an integer of 64 bits.
#[library]
fn magnitude<T: Whole>(value: T) -> u64 {
    (if value < T::ZERO { value.wrapping_neg() } else { value }) as u64
}

/// Whether `a * b` is above `limit`. It needs no division, which is slow in 64 bits.
#[library]
fn product_exceeds(a: u64, b: u64, limit: u64) -> bool {
    let large = a.max(b);
    let small = a.min(b);
    // Unless both have a high word, this is the product without its low word.
    let factor = small as u32 as u64;
    let upper = (large >> 32) * factor + ((large as u32 as u64 * factor) >> 32);
    (small | upper) >> 32 != 0 || a.wrapping_mul(b) > limit
}

#[library]
fn converted<T: Whole, U: Whole>(value: T) -> Result<U, TryFromIntError> {
    let result = value as U;
    let is_same = result as T == value && (result < U::ZERO) == (value < T::ZERO);
    if is_same { Ok(result) } else { Err(only_value()) }
}
