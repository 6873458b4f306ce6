use vulp::prelude::*;

use super::arithmetic::{normalized, rounded};
use super::coefficients::LOG2_E;
use super::log::{log_unpacked, or_special};
use crate::pair::{multiply_f64, unpack_f64};

/// log₂ x, within 0.6 ulp, and exact at the powers of two: ln x times 1/ln 2, in pairs.
#[device]
pub fn log2_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack_f64(x);
    or_special(rounded(multiply_f64(normalized(log_unpacked(significand, exponent)), LOG2_E)), significand)
}
