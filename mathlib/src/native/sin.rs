//! The sine.

use vulp::prelude::*;

use super::arithmetic::LINEAR_BELOW;
use super::coefficients::{cos_tail, sin_tail};
use super::quadrant::reduce_angle;
use crate::pair::{Pair, fast_two_sum, pair, rounded};

/// sin x, within 0.9 ulp.
///
/// Reduces |x| to a pair r within π/4 of zero. The quadrant then chooses the series of sin r or cos r, and the sign.
#[device]
pub fn sin_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce_angle(x.abs());
    let result = sin_in_quadrant(r, quadrant ^ if x < 0.0 { 2 } else { 0 });
    if x.abs() < LINEAR_BELOW { x } else { result }
}

/// sin(quadrant·π/2 + r).
#[device]
pub(super) fn sin_in_quadrant(r: Pair<f64>, quadrant: i32) -> f64 {
    let u = r.high * r.high;
    // cos r to second order, which is also the slope of sin r.
    let leading = fast_two_sum(1.0, -0.5 * u);
    let sin = pair(r.high, r.low * leading.high + r.high * u * sin_tail(u));
    let cos = pair(leading.high, (leading.low - r.high * r.low) + u * u * cos_tail(u));
    let result = rounded(if quadrant & 1 == 0 { sin } else { cos });
    if quadrant & 2 == 0 { result } else { -result }
}
