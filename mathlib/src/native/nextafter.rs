//! The next float in a direction. It is exact, and counts on the bits.

use vulp::prelude::*;

use crate::short_float::{bf16_to_f32, f16_to_f32, f32_to_bf16, f32_to_f16};

macro_rules! step {
    ($name:ident, $word:ty, $signed:ty) => {
        /// The bits after `x` on the way to `y`, in a format with this sign bit. Neither is NaN.
        #[device]
        fn $name(x: $word, y: $word, sign: $word) -> $word {
            // As signed integers, floats are in order, and both zeros are 0.
            let from = if x & sign == 0 { x as $signed } else { -((x ^ sign) as $signed) };
            let to = if y & sign == 0 { y as $signed } else { -((y ^ sign) as $signed) };
            let next = if from < to { from + 1 } else { from - 1 };
            if from == to { y } else { next.unsigned_abs() | if next.min(from) < 0 { sign } else { 0 } }
        }
    };
}

step!(step_u64, u64, i64);
step!(step_u32, u32, i32);

/// The float after x on the way to y, or y if they are equal.
#[device]
pub(crate) fn nextafter_f64(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { f64::from_bits(step_u64(x.to_bits(), y.to_bits(), 1 << 63)) }
}

/// The float after x on the way to y, or y if they are equal.
#[device]
pub(crate) fn nextafter_f32(x: f32, y: f32) -> f32 {
    if x.is_nan() || y.is_nan() { f32::NAN } else { f32::from_bits(step_u32(x.to_bits(), y.to_bits(), 1 << 31)) }
}

/// The same for f16s, which are passed as f32s.
#[device]
pub(super) fn nextafter_f16(x: f32, y: f32) -> f32 {
    if x.is_nan() || y.is_nan() { f32::NAN } else { f16_to_f32(step_u32(f32_to_f16(x), f32_to_f16(y), 1 << 15)) }
}

/// The same for bf16s.
#[device]
pub(super) fn nextafter_bf16(x: f32, y: f32) -> f32 {
    if x.is_nan() || y.is_nan() { f32::NAN } else { bf16_to_f32(step_u32(f32_to_bf16(x), f32_to_bf16(y), 1 << 15)) }
}
