//! The error function.

use vulp::prelude::*;

use super::arithmetic::{TINY, round_scaled, sum_with_exact_product};
use super::coefficients::{ERF_1, ERF_ODD_BELOW, ERF_ROOT_FROM, erf_piece, erf_tail};
use super::words::{clamp_magnitude, high_word, is_below, normal_magnitude, times_power_of_two};
use crate::pair::pair;

/// From here on, erf x rounds to 1.
const SATURATED: f64 = 5.9375;

/// erf x, within 0.85 ulp.
///
/// |x| selects the coefficients of one polynomial: an odd series near zero, and otherwise a series about the centre of
/// a piece. Its constant term and most of its linear one are exact. In the last piece it gives the eighth root of
/// 1 − erf x, which is so much flatter that one piece does the work of three.
#[device]
pub fn erf_f64(x: f64) -> f64 {
    let clamped = clamp_magnitude(x.abs(), SATURATED);
    let word = high_word(clamped);
    let (centre, value, slope) = erf_piece(word);
    let t = clamped - centre;
    let (value, v) = if is_below(clamped, ERF_ODD_BELOW) { (t, t * t) } else { (value, t) };
    let linear = sum_with_exact_product(t, slope, value);
    let sum = linear.high + (linear.low + t * erf_tail(v, word));

    let square = sum * sum;
    let fourth = square * square;
    let mut magnitude = if is_below(clamped, ERF_ROOT_FROM) { sum } else { 1.0 - fourth * fourth };
    if is_below(x, TINY) {
        magnitude = erf_of_tiny(x);
    }
    if x.is_nan() { x } else { magnitude.copysign(x) }
}

/// 2|x|/√π, worked out 2^1022 times as large, so that nothing is subnormal.
#[device]
fn erf_of_tiny(x: f64) -> f64 {
    const SCALE: i32 = 1022;
    const REST_OF_SLOPE: f64 = (ERF_1.high - 1.125) + ERF_1.low;

    let (magnitude, exponent) = normal_magnitude(x);
    let scaled = times_power_of_two(magnitude, exponent + SCALE);
    let linear = sum_with_exact_product(scaled, 0.125, scaled);
    round_scaled(pair(linear.high, linear.low + scaled * REST_OF_SLOPE), -SCALE)
}
