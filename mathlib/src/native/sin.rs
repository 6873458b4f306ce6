//! The sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, sum_with_exact_product};
use super::coefficients::circular_tail;
use super::quadrant::reduce_angle;
use super::words::is_below;
use crate::pair::Pair;

/// sin x, within 0.9 ulp.
///
/// Reduces |x| to a pair r within π/4 of zero. The quadrant then chooses the series of sin r or cos r, and the sign.
#[device]
pub fn sin_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce_angle(x.abs());
    let result = sin_in_quadrant(r, quadrant ^ if x.is_sign_negative() { 2 } else { 0 });
    if is_below(x, LINEAR_BELOW) { x } else { result }
}

/// sin(quadrant·π/2 + r).
#[device]
pub(super) fn sin_in_quadrant(r: Pair<f64>, quadrant: i32) -> f64 {
    let is_cosine = quadrant & 1 == 1;
    let u = r.high * r.high;
    // cos r to second order, which is also the slope of sin r.
    let parabola = sum_with_exact_product(u, -0.5, 1.0);
    let (high, low, slope, factor) =
        if is_cosine { (parabola.high, parabola.low, -r.high, u) } else { (r.high, 0.0, parabola.high, r.high) };
    let result = high + ((low + r.low * slope) + factor * u * circular_tail(u, is_cosine));
    if quadrant & 2 == 0 { result } else { -result }
}
