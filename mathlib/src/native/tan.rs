use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, horner_step, normalized, quotient, rounded, times};
use super::coefficients::{SIN_3, cos_tail, sin_precise_tail};
use super::quadrant::reduce;
use crate::pair::{add_small_f64, multiply_f64, one_plus_f64};

/// tan x, within 0.7 ulp.
///
/// Reduces |x| to r as the sine does, and divides sin r by cos r, or the reverse. Each has two terms in pairs.
#[device]
pub fn tan_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce(x.abs());
    let r = normalized(r);
    let square = multiply_f64(r, r);
    let u = rounded(square);
    let sin = horner_step(r, multiply_f64(r, square), add_small_f64(SIN_3, u * sin_precise_tail(u)));
    let cos = add_small_f64(one_plus_f64(times(square, -0.5)), u * u * cos_tail(u));

    let odd = quadrant & 1 == 1;
    let (numerator, denominator) = if odd { (cos, sin) } else { (sin, cos) };
    let (ratio, _) = quotient(numerator, denominator);
    let result = if odd ^ (x < 0.0) { -ratio } else { ratio };
    if x.abs() < LINEAR_BELOW { x } else { result }
}
