//! The logarithm to base 2.

use vulp::prelude::*;

use super::coefficients::LOG2_E;
use super::log::{log_unpacked, with_log_special_values};
use crate::format::unpack;
use crate::pair::{normalized, rounded};

/// log₂ x, within 0.6 ulp, and exact at the powers of two: ln x times 1/ln 2, in pairs.
#[device]
pub fn log2_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack(x);
    let log = normalized(log_unpacked(significand, exponent));
    with_log_special_values(rounded(log * LOG2_E), significand)
}
