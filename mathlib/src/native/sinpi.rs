//! The sine of an angle in half turns.

use vulp::prelude::*;

use super::arithmetic::{TINY, VANISHING_EXPONENT, add_exact_product, round_scaled};
use super::coefficients::HALF_PI;
use super::exp::nearest_product;
use super::sin::sin_in_quadrant;
use super::words::{is_below, magnitude_word};
use crate::format::unpack;
use crate::pair::scale;

/// sin πx, within 0.9 ulp. At an integer it is zero, with the sign of x.
///
/// Takes the nearest multiple of ½ from x, and the sine's series of π times the rest. For a tiny x it is πx.
#[device]
pub fn sinpi_f64(x: f64) -> f64 {
    if is_below(x, TINY) {
        let (significand, exponent) = unpack(x);
        let product = scale(HALF_PI, 2.0) * significand.abs();
        return round_scaled(product, exponent.max(VANISHING_EXPONENT)).copysign(x);
    }
    let result = sin_of_half_turns(x.abs(), if x.is_sign_negative() { 2 } else { 0 });
    if magnitude_word(result) == 0 { 0.0_f64.copysign(x) } else { result }
}

/// sin(πx + quadrant·π/2), for x ≥ 0. Whole and quarter turns are taken from x without error.
#[device]
pub(super) fn sin_of_half_turns(x: f64, quadrant: i32) -> f64 {
    let within_turn = add_exact_product((0.5 * x).floor(), -2.0, x);
    let (quarters, count) = nearest_product(within_turn, 2.0);
    let rest = add_exact_product(quarters, -0.5, within_turn);
    sin_in_quadrant(scale(HALF_PI, 2.0) * rest, count.wrapping_add(quadrant))
}
