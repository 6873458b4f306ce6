//! The inverse hyperbolic cosine.

use vulp::prelude::*;

use super::asinh::log_of_sum;

/// acosh x, within 0.6 ulp: ln(x + √(x² − 1)), in pairs, where x² − 1 is exact near 1.
#[device]
pub fn acosh_f64(x: f64) -> f64 {
    if x < 1.0 {
        f64::NAN
    } else if x < f64::INFINITY {
        log_of_sum(x, -1.0)
    } else {
        x
    }
}
