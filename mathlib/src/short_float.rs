//! f16 and bf16, held as their bits in a `u32`. Nothing here depends on whether the device flushes subnormals.

use vulp::prelude::*;

use crate::fma::sum_to_odd;
use crate::format::Format;

const INFINITY_F16: u32 = 0x7c00;
/// How many more bits of fraction an f32 has than an f16.
const EXTRA_BITS: u32 = 13;
/// The difference between their exponents' biases, in an f32's exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// The floats in [1/2, 1) are as far apart as f16's subnormals, 2^−24.
const SUBNORMAL_BASE: f32 = 0.5;

/// Exact.
#[device]
pub(crate) fn f16_to_f32(bits: u32) -> f32 {
    let magnitude = bits & 0x7fff;
    let widened = if magnitude >= INFINITY_F16 {
        magnitude << EXTRA_BITS | f32::INFINITY_BITS
    } else if magnitude < 1 << 10 {
        (f32::from_bits(SUBNORMAL_BASE.to_bits() + magnitude) - SUBNORMAL_BASE).to_bits()
    } else {
        (magnitude << EXTRA_BITS) + REBIAS
    };
    f32::from_bits(widened | (bits >> 15) << 31)
}

/// `bits` without its last `count`, rounded to the nearest, and to even from halfway.
#[device]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

/// Correctly rounded. A subnormal result is rounded by a float addition, and any other on its bits.
#[device]
pub(crate) fn f32_to_f16(x: f32) -> u32 {
    let magnitude = x.to_bits() & 0x7fff_ffff;
    let narrowed = if magnitude > f32::INFINITY_BITS {
        INFINITY_F16 | 1 << 9
    } else if magnitude < REBIAS + (1 << 23) {
        (f32::from_bits(magnitude) + SUBNORMAL_BASE).to_bits() - SUBNORMAL_BASE.to_bits()
    } else {
        round_off(magnitude - REBIAS, EXTRA_BITS).min(INFINITY_F16)
    };
    narrowed | (x.to_bits() >> 31) << 15
}

/// Exact.
#[device]
pub(crate) fn bf16_to_f32(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// Correctly rounded.
#[device]
pub(crate) fn f32_to_bf16(x: f32) -> u32 {
    // Outside the `if`, so that this needs no branch.
    let rounded = round_off(x.to_bits(), 16);
    if x.is_nan() { x.to_bits() >> 16 | 1 << 6 } else { rounded }
}

/// a·b + c, truncated, with its last bit set if anything was lost. It then rounds to fewer bits as the exact sum would.
#[device]
pub(crate) fn fma_to_odd(a: f32, b: f32, c: f32) -> f64 {
    sum_to_odd(f64::from(a) * f64::from(b), f64::from(c))
}
