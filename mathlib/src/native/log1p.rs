//! The logarithm of 1 + x.

use vulp::prelude::*;

use super::expm1::NEGLIGIBLE;
use super::log::log_pair;
use super::words::is_between;
use crate::pair::{rounded, two_sum};

/// ln(1 + x), within 0.6 ulp: the logarithm of 1 + x, which a pair holds exactly.
#[device]
pub fn log1p_f64(x: f64) -> f64 {
    let end = if x.is_sign_negative() { 1.0 } else { f64::INFINITY };
    if is_between(x.abs(), NEGLIGIBLE, end) {
        rounded(log_pair(two_sum(x, 1.0), 0))
    } else if x == -1.0 {
        f64::NEG_INFINITY
    } else if x < -1.0 {
        f64::NAN
    } else {
        x
    }
}
