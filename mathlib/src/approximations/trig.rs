//! Sine and cosine.
//!
//! The error limits hold for |x| ≤ 2^20. Beyond that the error grows until the result means nothing, but for a finite x
//! it is always in [−1, 1].

use std::f32::consts::FRAC_2_PI;

use vulp::prelude::*;

use super::bounds::between;
use super::coefficients::{HALF_PI_PARTS, cos_tail, sin_tail};
use crate::format::Format;

/// The end of the polynomials' interval. Only an x past 2^20 leaves a larger remainder.
const LARGEST_REMAINDER: f32 = 0.83;

/// sin x, within 1.7 ulp for |x| ≤ 2^20.
///
/// Takes the nearest multiple of π/2 from |x| in three parts (Cody and Waite's method). The quadrant then chooses a
/// sign, and the polynomial for the sine or the cosine of what is left.
#[device]
pub fn sin_f32(x: f32) -> f32 {
    f32::from_bits(shifted_sine(x.abs(), 0).to_bits() ^ (x.to_bits() & f32::SIGN_BIT))
}

/// cos x by the method of [`sin_f32`], within 1.9 ulp for |x| ≤ 2^20.
#[device]
pub fn cos_f32(x: f32) -> f32 {
    shifted_sine(x, 1)
}

/// sin(x + quarter_turns·π/2).
#[device]
fn shifted_sine(x: f32, quarter_turns: u32) -> f32 {
    // Not `nearest`: rounding the product first would miss the nearest multiple by over twice as much.
    let shifted = x.mul_add(FRAC_2_PI, f32::ROUNDER);
    let multiple = shifted - f32::ROUNDER;
    let (high, middle, low) = HALF_PI_PARTS;
    let r = multiple.mul_add(-low, multiple.mul_add(-middle, multiple.mul_add(-high, x)));
    let r = between(r, -LARGEST_REMAINDER, LARGEST_REMAINDER);

    let quadrant = shifted.to_bits().wrapping_add(quarter_turns);
    let u = r * r;
    let value = if quadrant & 1 == 0 { (r * u).mul_add(sin_tail(u), r) } else { u.mul_add(cos_tail(u), 1.0) };
    if quadrant & 2 == 0 { value } else { -value }
}
