//! The inverse tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, clamp_magnitude, quotient};
use super::coefficients::{HALF_PI, atan_tail};
use crate::pair::{Pair, fast_two_sum, pair, rounded, scale, two_sum};

/// tan(π/8).
const SECTOR: f64 = std::f64::consts::SQRT_2 - 1.0;
/// From here on, atan x rounds as π/2 does.
const SATURATED: f64 = (1u64 << 60) as f64;

/// atan x, within 0.85 ulp: the angle of the point (1, |x|).
#[device]
pub fn atan_f64(x: f64) -> f64 {
    let slope = clamp_magnitude(x.abs(), SATURATED);
    let result = rounded(angle(slope, 1.0));
    if x.abs() >= LINEAR_BELOW { result.copysign(x) } else { x }
}

/// The angle of a point with moderate positive coordinates. The low part is up to 6% of the high one.
///
/// Turns the point back by 0, π/4 or π/2, whichever is nearest, and takes an odd series in its slope, which is a pair.
#[device]
pub(super) fn angle(y: f64, x: f64) -> Pair<f64> {
    let (rise, run, quarters) = if y <= SECTOR * x {
        (pair(y, 0.0), pair(x, 0.0), 0.0)
    } else if x <= SECTOR * y {
        (pair(-x, 0.0), pair(y, 0.0), 1.0)
    } else {
        (two_sum(y, -x), two_sum(y, x), 0.5)
    };
    let t = quotient(rise, run);
    let offset = scale(HALF_PI, quarters);
    let u = t.high * t.high;
    let sum = fast_two_sum(offset.high, t.high);
    let small = sum.low + (offset.low + (t.low - t.low * u));
    pair(sum.high, small + t.high * u * atan_tail(u))
}
