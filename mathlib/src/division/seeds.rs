//! First guesses at 1/x and 1/√x, from the device's f32 instructions.
//!
//! Vulkan promises its f64 ones no more precision or range, and a GPU builds them from the f32 ones anyway. So an f64
//! is taken to an f32 and back by its high word, which needs no f64 instruction.

use vulp::prelude::*;

use crate::format::{Format, high_word};
use crate::hardware::{estimate_quotient, estimate_reciprocal_root};

/// A float that has such guesses. Each is within 2^−18 of its value, relatively.
#[device]
pub trait Seeds: Format {
    /// It is anything at all unless both x and 1/x are well inside the normal range.
    fn seed_reciprocal(self) -> Self;
    /// For a positive normal x.
    fn seed_reciprocal_root(self) -> Self;
}

#[device]
impl Seeds for f32 {
    fn seed_reciprocal(self) -> Self {
        estimate_quotient(1.0, self)
    }

    fn seed_reciprocal_root(self) -> Self {
        estimate_reciprocal_root(self)
    }
}

/// The bits of the fraction in an f64's high word.
const FRACTION_BITS: u32 = 20;
/// An f32 has so many more.
const EXTRA_BITS: u32 = 3;
/// The high word of 1.
const ONE: u32 = 1023 << FRACTION_BITS;
/// What turns the bias of an f32's exponent into that of an f64's, in the high word.
const REBIAS: u32 = (1023 - 127) << FRACTION_BITS;

#[device]
impl Seeds for f64 {
    fn seed_reciprocal(self) -> Self {
        // The sign goes with the exponent, since subtracting its bit sets it.
        let scale = high_word(self).wrapping_sub(ONE) & (u32::MAX << FRACTION_BITS);
        widened(estimate_quotient(1.0, narrowed(self, scale)), scale)
    }

    fn seed_reciprocal_root(self) -> Self {
        let even_scale = high_word(self).wrapping_sub(ONE) & (u32::MAX << (FRACTION_BITS + 1));
        widened(estimate_reciprocal_root(narrowed(self, even_scale)), (even_scale as i32 >> 1) as u32)
    }
}

/// The first 21 bits of x, with `scale` taken off its high word. That must leave it near 1.
#[device]
fn narrowed(x: f64, scale: u32) -> f32 {
    f32::from_bits(high_word(x).wrapping_sub(scale).wrapping_sub(REBIAS) << EXTRA_BITS)
}

/// The first 21 bits of a positive x, with `scale` taken off the high word of the result.
#[device]
fn widened(x: f32, scale: u32) -> f64 {
    let high = ((x.to_bits() >> EXTRA_BITS) + REBIAS).wrapping_sub(scale);
    f64::from_bits(u64::from(high) << 32)
}
