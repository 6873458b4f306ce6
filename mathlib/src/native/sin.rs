use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, rounded};
use super::coefficients::{cos_tail, sin_tail};
use super::quadrant::reduce;
use crate::pair::fast_two_sum_f64;

/// sin x, within 0.9 ulp.
///
/// Reduces |x| to a pair r within π/4 of zero. The quadrant then chooses the series of sin r or cos r, and the sign.
#[device]
pub fn sin_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce(x.abs());
    let result = sin_in_quadrant(r, quadrant ^ if x < 0.0 { 2 } else { 0 });
    if x.abs() < LINEAR_BELOW { x } else { result }
}

/// sin(quadrant·π/2 + r).
#[device]
pub(super) fn sin_in_quadrant(r: (f64, f64), quadrant: i32) -> f64 {
    let u = r.0 * r.0;
    let (high, low) = fast_two_sum_f64(1.0, -0.5 * u);
    let sin = (r.0, r.1 * high + r.0 * u * sin_tail(u));
    let cos = (high, (low - r.0 * r.1) + u * u * cos_tail(u));
    let result = rounded(if quadrant & 1 == 0 { sin } else { cos });
    if quadrant & 2 == 0 { result } else { -result }
}
