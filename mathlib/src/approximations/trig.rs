//! Sine and cosine.
//!
//! The error limits hold for |x| ≤ 2^20. Beyond that the error grows until the result means nothing, but for a finite x
//! it is always in [−1, 1].

use std::f32::consts::FRAC_2_PI;

use vulp::prelude::*;

use super::bounds::{at_least, at_most};
use super::coefficients::{HALF_PI_PARTS, cos_tail, sin_tail};

/// 1.5·2^23: the floats within 2^22 of it are the integers.
const ROUNDER: f32 = (3u32 << 22) as f32;
/// How far the polynomials reach. Only an x past 2^20 leaves a larger remainder.
const REACH: f32 = 0.83;
const SIGN: u32 = 1 << 31;

/// sin x, within 1.7 ulp for |x| ≤ 2^20.
///
/// Takes the nearest multiple of π/2 from |x| in three parts (Cody and Waite's method). The quadrant then chooses a
/// sign, and the polynomial for the sine or the cosine of what is left.
#[device]
pub fn sin_f32(x: f32) -> f32 {
    f32::from_bits(turned_sine(x.abs(), 0).to_bits() ^ (x.to_bits() & SIGN))
}

/// cos x by the method of [`sin_f32`], within 1.9 ulp for |x| ≤ 2^20.
#[device]
pub fn cos_f32(x: f32) -> f32 {
    turned_sine(x, 1)
}

/// sin(x + quarter_turns·π/2).
#[device]
fn turned_sine(x: f32, quarter_turns: u32) -> f32 {
    // Not `nearest_f32`: rounding the product first would miss the nearest multiple by over twice as much.
    let shifted = x.mul_add(FRAC_2_PI, ROUNDER);
    let multiple = shifted - ROUNDER;
    let (high, middle, low) = HALF_PI_PARTS;
    let r = multiple.mul_add(-low, multiple.mul_add(-middle, multiple.mul_add(-high, x)));
    let r = at_most(at_least(r, -REACH), REACH);

    let quadrant = shifted.to_bits().wrapping_add(quarter_turns);
    let u = r * r;
    let value = if quadrant & 1 == 0 { (r * u).mul_add(sin_tail(u), r) } else { u.mul_add(cos_tail(u), 1.0) };
    if quadrant & 2 == 0 { value } else { -value }
}
