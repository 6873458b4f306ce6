//! The inverse of the error function.

use vulp::prelude::*;

use super::arithmetic::{TINY, VANISHING_EXPONENT, reciprocal_root, round_scaled};
use super::coefficients::{ERF_1, ERF_3, erf_near_tail, erfcinv_estimate, erfinv_estimate, erfinv_slope};
use super::erfc::erfc_over_gaussian;
use super::log::{log_pair, log_scaled};
use super::words::{is_below, is_between, magnitude_word};
use crate::format::{power_of_two, unpack};
use crate::pair::{Pair, add_ordered, add_small, normalized, pair, rounded, scale, small_difference, two_product};

/// About erf ¾, where the two methods meet.
const CENTRAL: f64 = 0.7111556336535151;
/// A tiny argument is given this exponent, at which erfinv is still linear.
const LINEAR_EXPONENT: i32 = -100;

/// The x with erf x = y, within 0.85 ulp: a polynomial estimate, and a step of Newton's method in pairs.
#[device]
pub fn erfinv_f64(y: f64) -> f64 {
    let (magnitude, exponent) = if is_below(y, TINY) {
        let (significand, exponent) = unpack(y);
        (significand.abs() * power_of_two::<f64>(LINEAR_EXPONENT), exponent.max(VANISHING_EXPONENT) - LINEAR_EXPONENT)
    } else {
        (y.abs(), 0)
    };
    let (complement, complement_exponent) = unpack(1.0 - magnitude);
    let x = erfinv_pair(pair(magnitude, 0.0), complement, complement_exponent);
    with_erfinv_special_values(round_scaled(x, exponent), complement).copysign(y)
}

/// erfinv y for 0 ≤ y < 1, given also the significand and exponent of 1 − y. Its low part may be many ulp.
#[device]
pub(super) fn erfinv_pair(y: Pair<f64>, complement: f64, complement_exponent: i32) -> Pair<f64> {
    if is_below(y.high, CENTRAL) {
        let x = y.high * erfinv_estimate(y.high * y.high);
        let square = two_product(x, x);
        let rest = add_small(ERF_3, square.high * erf_near_tail(square.high));
        let erf = add_ordered(ERF_1, square * rest) * x;
        return pair(x, small_difference(y, erf) * erfinv_slope(square.high));
    }

    // Solves ln erfc x = ln(1 − y), in which nothing underflows.
    let wanted = normalized(log_scaled(complement, complement_exponent));
    let inverse_root = reciprocal_root(-wanted.high);
    let x = -wanted.high * inverse_root * erfcinv_estimate(inverse_root * reciprocal_root(inverse_root));
    let ratio = erfc_over_gaussian(pair(x, 0.0));
    let excess = two_product(x, -x) + scale(wanted, -1.0) + log_pair(ratio, 0);
    pair(x, rounded(excess) * (ratio.high * const { 1.0 / std::f64::consts::FRAC_2_SQRT_PI }))
}

/// `result`, unless the significand of 1 − y shows y to be 1, past 1, or NaN.
#[device]
pub(super) fn with_erfinv_special_values(result: f64, complement: f64) -> f64 {
    if is_between(complement, 1.0, 2.0) {
        result
    } else if magnitude_word(complement) == 0 {
        f64::INFINITY
    } else {
        f64::NAN
    }
}
