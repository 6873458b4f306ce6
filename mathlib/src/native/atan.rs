use std::f64::consts::SQRT_2;

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, limited, quotient, rounded, times};
use super::coefficients::{HALF_PI, atan_tail};
use crate::pair::{fast_two_sum_f64, two_sum_f64};

/// tan(π/8).
const SECTOR: f64 = SQRT_2 - 1.0;
/// From here on, atan x rounds as π/2 does.
const SATURATED: f64 = (1u64 << 60) as f64;

/// atan x, within 0.85 ulp: the angle of the point (1, |x|).
#[device]
pub fn atan_f64(x: f64) -> f64 {
    let result = rounded(angle(limited(x.abs(), SATURATED), 1.0));
    if x.abs() >= LINEAR_BELOW { result.copysign(x) } else { x }
}

/// The angle of a point with moderate positive coordinates, as a sum whose second term is up to 6% of the first.
///
/// Turns the point back by 0, π/4 or π/2, whichever is nearest, and takes an odd series in its slope, which is a pair.
#[device]
pub(super) fn angle(y: f64, x: f64) -> (f64, f64) {
    let (rise, run, quarters) = if y <= SECTOR * x {
        ((y, 0.0), (x, 0.0), 0.0)
    } else if x <= SECTOR * y {
        ((-x, 0.0), (y, 0.0), 1.0)
    } else {
        (two_sum_f64(y, -x), two_sum_f64(y, x), 0.5)
    };
    let (t, t_low) = quotient(rise, run);
    let turn = times(HALF_PI, quarters);
    let u = t * t;
    let (high, low) = fast_two_sum_f64(turn.0, t);
    (high, (low + (turn.1 + (t_low - t_low * u))) + t * u * atan_tail(u))
}
