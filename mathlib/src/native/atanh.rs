//! The inverse hyperbolic tangent.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, quotient};
use super::log::log_pair;
use super::words::{is_below, is_between, times_power_of_two};
use crate::pair::{fast_two_sum, pair, rounded, two_sum};

/// atanh x, within 0.6 ulp: ½·ln(1 + 2|x|/(1 − |x|)), in pairs.
#[device]
pub fn atanh_f64(x: f64) -> f64 {
    let magnitude = x.abs();
    if is_between(magnitude, LINEAR_BELOW, 1.0) {
        let ratio = quotient(pair(times_power_of_two(magnitude, 1), 0.0), fast_two_sum(1.0, -magnitude));
        let sum = two_sum(ratio.high, 1.0);
        let log = log_pair(pair(sum.high, sum.low + ratio.low), 0);
        times_power_of_two(rounded(log), -1).copysign(x)
    } else if is_below(x, LINEAR_BELOW) {
        x
    } else if magnitude == 1.0 {
        f64::INFINITY.copysign(x)
    } else {
        f64::NAN
    }
}
