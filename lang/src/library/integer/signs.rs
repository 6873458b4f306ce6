//! The methods that only signed integers have, and those that only unsigned ones have.

use vulp_macros::library;

use super::Whole;
use super::arithmetic::{checked, saturated};
use crate::trace::OfNumber;
use crate::types::{Signed, Unsigned};

#[library(OfSigned, OfNumber<T>)]
impl<T: Whole + Signed> T {
    fn is_positive(self) -> bool {
        self > T::ZERO
    }

    fn is_negative(self) -> bool {
        self < T::ZERO
    }

    fn cast_unsigned(self) -> T::WithoutSign {
        self as T::WithoutSign
    }

    fn overflowing_abs(self) -> (T, bool) {
        (if self < T::ZERO { self.wrapping_neg() } else { self }, self == T::MIN)
    }

    fn checked_abs(self) -> Option<T> {
        checked(self.overflowing_abs())
    }

    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }

    fn saturating_neg(self) -> T {
        saturated(self.overflowing_neg(), false)
    }

    fn checked_isqrt(self) -> Option<T> {
        if self < T::ZERO { None } else { Some(self.isqrt()) }
    }

    fn overflowing_add_unsigned(self, other: T::WithoutSign) -> (T, bool) {
        let sum = self.wrapping_add(other as T);
        (sum, sum < self)
    }

    fn wrapping_add_unsigned(self, other: T::WithoutSign) -> T {
        self.wrapping_add(other as T)
    }

    fn checked_add_unsigned(self, other: T::WithoutSign) -> Option<T> {
        checked(self.overflowing_add_unsigned(other))
    }

    fn saturating_add_unsigned(self, other: T::WithoutSign) -> T {
        saturated(self.overflowing_add_unsigned(other), false)
    }

    fn overflowing_sub_unsigned(self, other: T::WithoutSign) -> (T, bool) {
        let difference = self.wrapping_sub(other as T);
        (difference, difference > self)
    }

    fn wrapping_sub_unsigned(self, other: T::WithoutSign) -> T {
        self.wrapping_sub(other as T)
    }

    fn checked_sub_unsigned(self, other: T::WithoutSign) -> Option<T> {
        checked(self.overflowing_sub_unsigned(other))
    }

    fn saturating_sub_unsigned(self, other: T::WithoutSign) -> T {
        saturated(self.overflowing_sub_unsigned(other), true)
    }
}

#[library(OfUnsigned, OfNumber<T>)]
impl<T: Whole + Unsigned> T {
    fn cast_signed(self) -> T::WithSign {
        self as T::WithSign
    }

    fn overflowing_add_signed(self, other: T::WithSign) -> (T, bool) {
        let sum = self.wrapping_add(other as T);
        (sum, (sum < self) != (other < <T::WithSign as Whole>::ZERO))
    }

    fn wrapping_add_signed(self, other: T::WithSign) -> T {
        self.wrapping_add(other as T)
    }

    fn checked_add_signed(self, other: T::WithSign) -> Option<T> {
        checked(self.overflowing_add_signed(other))
    }

    fn saturating_add_signed(self, other: T::WithSign) -> T {
        saturated(self.overflowing_add_signed(other), other < <T::WithSign as Whole>::ZERO)
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    // This sum and that of `next_multiple_of` overflow where the host's do.
    fn next_power_of_two(self) -> T {
        before_next_power(self) + T::ONE
    }

    fn checked_next_power_of_two(self) -> Option<T> {
        checked(before_next_power(self).overflowing_add(T::ONE))
    }

    fn next_multiple_of(self, step: T) -> T {
        self + gap_to_multiple(self, step)
    }

    fn checked_next_multiple_of(self, step: T) -> Option<T> {
        if step == T::ZERO { None } else { checked(self.overflowing_add(gap_to_multiple(self, step))) }
    }
}

/// One less than the least power of two that is not below `value`.
#[library]
fn before_next_power<T: Whole>(value: T) -> T {
    if value > T::ONE { T::MAX >> (value - T::ONE).leading_zeros() } else { T::ZERO }
}

/// How far `value` is below a multiple of `step`.
#[library]
fn gap_to_multiple<T: Whole>(value: T, step: T) -> T {
    let remainder = value % step;
    if remainder == T::ZERO { T::ZERO } else { step.wrapping_sub(remainder) }
}
