//! Takes an f32 to f64 and back. Subnormals go through their bits, because a device may flush them in conversions.

use vulp::prelude::*;

use crate::pair::nearest_f64;

const SIGN: u32 = 1 << 31;
const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
const LEAST_SUBNORMAL: f64 = f32::from_bits(1) as f64;

#[device]
pub(super) fn widen(x: f32) -> f64 {
    let (sign, magnitude) = (x.to_bits() & SIGN, x.to_bits() & !SIGN);
    let subnormal = (magnitude as i32 as f64 * LEAST_SUBNORMAL).to_bits() | (sign as u64) << 32;
    if magnitude < 1 << 23 { f64::from_bits(subnormal) } else { x as f64 }
}

#[device]
pub(super) fn narrow(x: f64) -> f32 {
    let (_, count) = nearest_f64(x.abs() * const { 1.0 / LEAST_SUBNORMAL });
    let subnormal = count as u32 | (x.to_bits() >> 32) as u32 & SIGN;
    if x.abs() < LEAST_NORMAL { f32::from_bits(subnormal) } else { x as f32 }
}
