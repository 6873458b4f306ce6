//! The logarithm to base 2.

use vulp::prelude::*;

use super::coefficients::LOG2_E;
use super::log::log_times;

/// log₂ x, within 0.6 ulp, and exact at the powers of two: ln x times 1/ln 2, in pairs.
#[device]
pub fn log2_f64(x: f64) -> f64 {
    log_times(x, LOG2_E)
}
