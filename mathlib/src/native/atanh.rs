//! The inverse hyperbolic tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, quotient};
use super::log::log_pair;
use crate::pair::{fast_two_sum, pair, rounded};

/// atanh x, within 0.6 ulp: ½·ln(1 + 2|x|/(1 − |x|)), in pairs.
#[device]
pub fn atanh_f64(x: f64) -> f64 {
    let magnitude = x.abs();
    if magnitude < LINEAR_BELOW {
        x
    } else if magnitude < 1.0 {
        let ratio = quotient(pair(2.0 * magnitude, 0.0), fast_two_sum(1.0, -magnitude));
        let log = log_pair(ratio + pair(1.0, 0.0), 0);
        (0.5 * rounded(log)).copysign(x)
    } else if magnitude == 1.0 {
        f64::INFINITY.copysign(x)
    } else {
        f64::NAN
    }
}
