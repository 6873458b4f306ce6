//! Takes an f32 to f64 and back. Subnormals go through their bits, because a device may flush them in conversions.
//!
//! An f64 function that is within an ulp cannot be on the wrong side of a tie between two f32s, since the tie is an f64
//! itself. So rounding its result is correct unless that result is the tie.

use vulp::prelude::*;

use super::words::{EXTRA_BITS, is_below};
use crate::format::{Format, nearest};

const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
const LEAST_SUBNORMAL: f64 = f32::from_bits(1) as f64;

/// `x as f64`.
#[device]
pub(crate) fn widen(x: f32) -> f64 {
    let sign = x.to_bits() & f32::SIGN_BIT;
    let magnitude = x.to_bits() & !f32::SIGN_BIT;
    let subnormal = (magnitude as i32 as f64 * LEAST_SUBNORMAL).to_bits() | (sign as u64) << 32;
    if magnitude < 1 << 23 { f64::from_bits(subnormal) } else { x as f64 }
}

/// `x as f32`.
#[device]
pub(crate) fn narrow(x: f64) -> f32 {
    let (_, count) = nearest(x.abs() * const { 1.0 / LEAST_SUBNORMAL });
    let subnormal = count as u32 | (x.to_bits() >> 32) as u32 & f32::SIGN_BIT;
    if is_below(x, LEAST_NORMAL) { f32::from_bits(subnormal) } else { x as f32 }
}

/// Truncates, and sets the last bit if anything was lost. That rounds to a shorter float as x itself would.
#[device]
pub(super) fn narrow_to_odd(x: f64) -> f32 {
    let rounded = narrow(x);
    let kept = widen(rounded).abs();
    let exact = x.abs();
    let truncated = rounded.to_bits() - (kept > exact) as u32;
    f32::from_bits(truncated | (kept != exact) as u32)
}

/// The f32 nearest a function's value, given its f64 result and its [hard cases](super::hard_cases).
///
/// At one of those the result is next to a tie, and the value is known to be nearer the odd f32.
#[device]
pub(super) fn narrow_correctly<const N: usize>(result: f64, argument: f32, hard_cases: [u32; N]) -> f32 {
    let mut is_hard = false;
    for k in 0..N {
        is_hard |= argument.to_bits() == hard_cases[k];
    }
    let odd = f64::from_bits((result.to_bits() >> EXTRA_BITS | 1) << EXTRA_BITS);
    narrow(if is_hard { odd } else { result })
}

/// Whether x is half way between two f32s.
#[device]
pub(super) fn is_tie(x: f64) -> bool {
    let field = (x.to_bits() >> 52) as i32 & 0x7ff;
    // The bit that is worth half an ulp of the f32, which is higher if that is subnormal.
    let half_index = EXTRA_BITS as i32 - 1 + (1023 - 126 - field).max(0);
    (x.to_bits() | 1 << 52).trailing_zeros() as i32 == half_index && x.is_finite()
}

/// The next f64 from a `tie`, away from zero if `excess` is positive and toward it if negative.
#[device]
pub(super) fn break_tie(tie: f64, excess: f64) -> f64 {
    f64::from_bits(tie.to_bits() + (excess > 0.0) as u64 - (excess < 0.0) as u64)
}
