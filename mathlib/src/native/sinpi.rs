//! The sine of an angle in half turns.

use vulp::prelude::*;

use super::arithmetic::{TINY, VANISHING_EXPONENT, round_scaled};
use super::coefficients::HALF_PI;
use super::sin::sin_in_quadrant;
use crate::format::{nearest, unpack};
use crate::pair::scale;

/// sin πx, within 0.9 ulp. At an integer it is zero, with the sign of x.
///
/// Takes the nearest multiple of ½ from x, and the sine's series of π times the rest. For a tiny x it is πx.
#[device]
pub fn sinpi_f64(x: f64) -> f64 {
    if x.abs() < TINY {
        let (significand, exponent) = unpack(x);
        let product = scale(HALF_PI, 2.0) * significand.abs();
        return round_scaled(product, exponent.max(VANISHING_EXPONENT)).copysign(x);
    }
    let result = sin_of_half_turns(x.abs(), if x < 0.0 { 2 } else { 0 });
    if result == 0.0 { 0.0_f64.copysign(x) } else { result }
}

/// sin(πx + quadrant·π/2), for x ≥ 0. Whole and quarter turns are taken from x without error.
#[device]
pub(super) fn sin_of_half_turns(x: f64, quadrant: i32) -> f64 {
    let quarters = 2.0 * (x - 2.0 * (0.5 * x).floor());
    let (whole, count) = nearest(quarters);
    sin_in_quadrant(HALF_PI * (quarters - whole), count.wrapping_add(quadrant))
}
