//! The tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, quotient};
use super::coefficients::{SIN_3, cos_tail, sin_precise_tail};
use super::quadrant::reduce_angle;
use super::words::is_below;
use crate::pair::{add_ordered, add_small, one_plus, rounded, scale};

/// tan x, within 0.7 ulp.
///
/// Reduces |x| to r as the sine does, and divides sin r by cos r, or the reverse. Each has two terms in pairs.
#[device]
pub fn tan_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce_angle(x.abs());
    let square = r * r;
    let u = rounded(square);
    let sin = add_ordered(r, r * square * add_small(SIN_3, u * sin_precise_tail(u)));
    let cos = add_small(one_plus(scale(square, -0.5)), u * u * cos_tail(u));

    let is_odd = quadrant & 1 == 1;
    let (numerator, denominator) = if is_odd { (cos, sin) } else { (sin, cos) };
    let ratio = rounded(quotient(numerator, denominator));
    let result = if is_odd ^ x.is_sign_negative() { -ratio } else { ratio };
    if is_below(x, LINEAR_BELOW) { x } else { result }
}
