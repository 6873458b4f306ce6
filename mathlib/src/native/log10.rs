//! The logarithm to base 10.

use vulp::prelude::*;

use super::coefficients::LOG10_E;
use super::log::log_times;

/// log₁₀ x, within 0.6 ulp, and exact at the powers of ten: ln x times 1/ln 10, in pairs.
#[device]
pub fn log10_f64(x: f64) -> f64 {
    log_times(x, LOG10_E)
}
