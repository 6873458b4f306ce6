//! Logarithms and square roots, rounded down.

use vulp_macros::library;

use super::Whole;
use crate::trace::OfNumber;

#[library(Roots, OfNumber<T>)]
impl<T: Whole> T {
    fn ilog2(self) -> u32 {
        assert!(self > T::ZERO, "argument of integer logarithm must be positive");
        (T::BITS - 1).wrapping_sub(self.leading_zeros())
    }

    fn ilog10(self) -> u32 {
        self.ilog(small(10))
    }

    fn ilog(self, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        assert!(self > T::ZERO, "argument of integer logarithm must be positive");
        // The loop must end after a failure too.
        let base = if base > T::ONE { base } else { small(2) };
        let limit = self / base;
        let mut power = T::ONE;
        let mut exponent = 0;
        while power <= limit {
            power *= base;
            exponent += 1;
        }
        exponent
    }

    fn checked_ilog2(self) -> Option<u32> {
        if self > T::ZERO { Some(self.ilog2()) } else { None }
    }

    fn checked_ilog10(self) -> Option<u32> {
        if self > T::ZERO { Some(self.ilog(small(10))) } else { None }
    }

    fn checked_ilog(self, base: T) -> Option<u32> {
        if self > T::ZERO && base > T::ONE { Some(self.ilog(base)) } else { None }
    }

    fn isqrt(self) -> T {
        assert!(self >= T::ZERO, "argument of integer square root cannot be negative");
        // It has half the bits. Each is set, from the top down, if the square stays small enough.
        let mut root = 0_u32;
        for bit in (0..T::BITS / 2).rev() {
            let larger = root | 1 << bit;
            let wide = larger as T::WithoutSign;
            if wide * wide <= self as T::WithoutSign {
                root = larger;
            }
        }
        root as T
    }
}

/// A literal, as a `T`.
#[library]
fn small<T: Whole>(value: u8) -> T {
    value as T
}
