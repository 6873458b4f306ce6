use vulp::prelude::*;

use super::arithmetic::{TINY, round_scaled, times};
use super::coefficients::HALF_PI;
use super::sin::sin_in_quadrant;
use crate::pair::{nearest_f64, scale_f64, unpack_f64};

/// sin πx, within 0.9 ulp. At an integer it is zero, with the sign of x.
#[device]
pub fn sinpi_f64(x: f64) -> f64 {
    if x.abs() < TINY {
        let (significand, exponent) = unpack_f64(x);
        return round_scaled(scale_f64(times(HALF_PI, 2.0), significand.abs()), exponent.max(-1100)).copysign(x);
    }
    let result = sin_of_half_turns(x.abs(), if x < 0.0 { 2 } else { 0 });
    if result == 0.0 { 0.0_f64.copysign(x) } else { result }
}

/// sin(πx + quadrant·π/2), for x ≥ 0. Whole and quarter turns are taken from x without error.
#[device]
pub(super) fn sin_of_half_turns(x: f64, quadrant: i32) -> f64 {
    let quarters = 2.0 * (x - 2.0 * (0.5 * x).floor());
    let (whole, count) = nearest_f64(quarters);
    sin_in_quadrant(scale_f64(HALF_PI, quarters - whole), count.wrapping_add(quadrant))
}
