//! Roots: an estimate that is a few ulp off, corrected by its remainder, which is one step of Newton's method.

mod cbrt;
mod coefficients;
mod hypot;
mod rsqrt;

use vulp::prelude::*;

pub use self::cbrt::{cbrt_at_edges, cbrt_in_pairs};
pub use self::hypot::{hypot_at_edges, hypot_in_pairs};
pub use self::rsqrt::{rsqrt_at_edges, rsqrt_in_pairs};
use super::rounding::two_to;
use crate::hardware::multiply_add;

/// The relative error of a correction: 64 roundings.
const CORRECTION_ERROR: f32 = two_to(-18);

/// The f32 nearest estimate + weight·correction, and whether it is sure.
///
/// A correction can only reach a tie if it is at least a quarter of an ulp. So all errors can be counted relative to
/// that or to the correction, whichever is larger, and an exact result is sure.
#[device]
fn round_corrected(estimate: f32, weight: f32, correction: f32) -> (f32, bool) {
    let result = multiply_add(correction, weight * const { 1.0 + CORRECTION_ERROR }, estimate);
    (result, result == multiply_add(correction, weight * const { 1.0 - CORRECTION_ERROR }, estimate))
}
