//! The inverse hyperbolic cosine.

use vulp::prelude::*;

use super::asinh::log_of_sum;
use super::words::is_between;

/// acosh x, within 0.6 ulp: ln(x + √(x² − 1)), in pairs, where x² − 1 is exact near 1.
#[device]
pub fn acosh_f64(x: f64) -> f64 {
    if is_between(x, 1.0, f64::INFINITY) {
        log_of_sum(x, -1.0)
    } else if x == f64::INFINITY {
        x
    } else {
        f64::NAN
    }
}
