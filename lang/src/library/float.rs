//! The methods of floats that step through them or tell their kind.
//!
//! `Float` does not have these, so a trait of the user's may give their names to a type parameter.

use std::num::FpCategory;

use vulp_macros::library;

use super::integer::Whole;
use crate::trace::ops::Primitive;
use crate::trace::{Float, OfNumber};

// All but `midpoint` look only at bits, which no driver flushes.
#[library(FloatBits, OfNumber<T>)]
impl<T: Float<Bits: Whole> + Primitive> T {
    fn is_subnormal(self) -> bool {
        let magnitude = magnitude(self);
        magnitude != <T::Bits as Whole>::ZERO && magnitude < T::MIN_POSITIVE.to_bits()
    }

    fn classify(self) -> FpCategory {
        let magnitude = magnitude(self);
        let infinity = T::INFINITY.to_bits();
        if magnitude > infinity {
            FpCategory::Nan
        } else if magnitude == infinity {
            FpCategory::Infinite
        } else if magnitude >= T::MIN_POSITIVE.to_bits() {
            FpCategory::Normal
        } else if magnitude == <T::Bits as Whole>::ZERO {
            FpCategory::Zero
        } else {
            FpCategory::Subnormal
        }
    }

    fn next_up(self) -> T {
        step_towards(self, T::INFINITY)
    }

    fn next_down(self) -> T {
        step_towards(self, T::NEG_INFINITY)
    }

    // It rounds once: a sum that is rounded halves exactly, and so do numbers whose sum overflows.
    fn midpoint(self, other: T) -> T {
        let half = T::from_f32(0.5);
        let sum = self + other;
        if sum.is_finite() { sum * half } else { self * half + other * half }
    }
}

/// The bits without the sign.
#[library]
fn magnitude<T: Float<Bits: Whole>>(value: T) -> T::Bits {
    value.to_bits() & (<T::Bits as Whole>::MAX >> 1_u32)
}

/// The neighbour of `value` on the side of `infinity`. That and a NaN stay as they are.
#[library]
fn step_towards<T: Float<Bits: Whole>>(value: T, infinity: T) -> T {
    let one = <T::Bits as Whole>::ONE;
    let bits = value.to_bits();
    let end = infinity.to_bits();
    let end_sign = end ^ magnitude(infinity);
    let next = if magnitude(value) > magnitude(infinity) || bits == end {
        bits
    } else if magnitude(value) < one {
        end_sign | one
    } else if bits ^ magnitude(value) == end_sign {
        bits + one
    } else {
        bits - one
    };
    T::from_bits(next)
}
