//! The error function.

use vulp::prelude::*;

use super::arithmetic::{TINY, VANISHING_EXPONENT, round_scaled, sum_with_exact_product};
use super::coefficients::{ERF_1, ERF_ODD_BELOW, erf_piece, erf_tail};
use super::words::{clamp_magnitude, high_word, is_below};
use crate::format::unpack;

/// From here on, erf x rounds to 1.
const SATURATED: f64 = 5.9375;

/// erf x, within 0.85 ulp.
///
/// |x| selects the coefficients of one polynomial: an odd series near zero, and otherwise a series about the centre of
/// a piece. Its constant term and most of its linear one are exact. For a tiny x it is 2x/√π.
#[device]
pub fn erf_f64(x: f64) -> f64 {
    let clamped = clamp_magnitude(x.abs(), SATURATED);
    let word = high_word(clamped);
    let (centre, value, slope) = erf_piece(word);
    let t = clamped - centre;
    let (value, v) = if is_below(clamped, ERF_ODD_BELOW) { (t, t * t) } else { (value, t) };
    let linear = sum_with_exact_product(t, slope, value);
    let mut magnitude = linear.high + (linear.low + t * erf_tail(v, word));

    if is_below(x, TINY) {
        let (significand, exponent) = unpack(x);
        magnitude = round_scaled(ERF_1 * significand.abs(), exponent.max(VANISHING_EXPONENT));
    }
    if x.is_nan() { x } else { magnitude.copysign(x) }
}
