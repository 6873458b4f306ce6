//! Conversions between f64, f32 and unsigned integers. The compiler sees to signs of integers, and to ranges.

use vulp::prelude::*;

use super::{BIAS, INFINITY, SIGN, round, split};
use crate::format::{Format, power_of_two};

/// The difference between the biases of f64 and f32.
const REBIAS: i32 = BIAS - 127;

/// The f64 that equals the f32 with these bits.
#[device]
pub fn from_f32(bits: u32) -> u64 {
    let magnitude = bits & (u32::MAX >> 1);
    // What normalizes a subnormal. It is 24 for zero.
    let shift = (magnitude.leading_zeros() as i32 - 8).max(0);
    let offset = if magnitude >= f32::INFINITY_BITS { 2 * REBIAS } else { REBIAS - shift };
    let widened = (((magnitude << shift) as u64) << 29) + ((offset as u64) << 52);
    ((bits ^ magnitude) as u64) << 32 | if shift == 24 { 0 } else { widened }
}

/// The bits of the nearest f32.
#[device]
pub fn to_f32(bits: u64) -> u32 {
    let (significand, field) = split(bits & !SIGN);
    // 30 bits and a sticky one.
    let short = (significand >> 22) as u32 | (significand as u32 & ((1 << 22) - 1) != 0) as u32;
    // A subnormal result has fewer bits.
    let count = (REBIAS + 1 - field).clamp(0, 31) as u32;
    let kept = short >> count | (short & !(u32::MAX << count) != 0) as u32;
    let rounded = (kept + 0x3f + (kept >> 7 & 1)) >> 7;
    let magnitude = ((((field - REBIAS).clamp(1, 255) - 1) as u32) << 23) + rounded;

    let sign = (bits >> 63 << 31) as u32;
    sign | if bits & !SIGN > INFINITY { f32::INFINITY_BITS | 1 << 22 } else { magnitude.min(f32::INFINITY_BITS) }
}

/// The nearest f64.
#[device]
pub fn from_integer(n: u64) -> u64 {
    let zeros = n.leading_zeros();
    let top = n.wrapping_shl(zeros);
    if n == 0 { 0 } else { round(top >> 1 | top & 1, BIAS + 63 - zeros as i32) }
}

/// The bits of the nearest f32. The device rounds the top 30 bits, with a sticky one.
#[device]
pub fn integer_to_f32(n: u64) -> u32 {
    let zeros = n.leading_zeros();
    let top = n.wrapping_shl(zeros);
    let short = (top >> 33) as i32 | (top << 31 != 0) as i32;
    (short as f32 * power_of_two::<f32>(33 - zeros as i32)).to_bits()
}

/// The magnitude, truncated. It must be below 2^64.
#[device]
pub fn to_integer(bits: u64) -> u64 {
    let (significand, field) = split(bits & !SIGN);
    if field < BIAS { 0 } else { (significand << 11).wrapping_shr((BIAS + 63 - field) as u32) }
}
