use std::f64::consts::FRAC_2_SQRT_PI;

use vulp::prelude::*;

use super::arithmetic::{TINY, normalized, reciprocal_root, round_scaled, rounded, times};
use super::coefficients::{erfcinv_estimate, erfinv_estimate, erfinv_slope};
use super::erf::erf_over_x;
use super::erfc::erfc_over_gaussian;
use super::log::{log_pair, log_unpacked};
use crate::pair::{add_f64, power_of_two_f64, scale_f64, two_product_f64, unpack_f64};

/// erf ¾, where the two methods meet.
const CENTRAL: f64 = 0.7111556336535151;
/// A tiny argument is given this exponent, at which erfinv is still linear.
const LIFTED: i32 = -100;

/// The x with erf x = y, within 0.85 ulp: a polynomial estimate, and a step of Newton's method in pairs.
#[device]
pub fn erfinv_f64(y: f64) -> f64 {
    let (significand, exponent) = unpack_f64(y);
    let (size, exponent) = if y.abs() < TINY {
        (significand.abs() * power_of_two_f64(LIFTED), exponent.max(-1100) - LIFTED)
    } else {
        (y.abs(), 0)
    };
    let rest = unpack_f64(1.0 - size);
    or_at_ends(round_scaled(inverse((size, 0.0), rest), exponent), rest.0).copysign(y)
}

/// erfinv y for 0 ≤ y < 1, given also the significand and exponent of 1 − y.
#[device]
pub(super) fn inverse(y: (f64, f64), rest: (f64, i32)) -> (f64, f64) {
    if y.0 < CENTRAL {
        let x = y.0 * erfinv_estimate(y.0 * y.0);
        let square = two_product_f64(x, x);
        let erf = scale_f64(erf_over_x(square), x);
        return (x, ((y.0 - erf.0) + (y.1 - erf.1)) * erfinv_slope(square.0));
    }
    // Solves ln erfc x = ln(1 − y), in which nothing underflows.
    let wanted = normalized(log_unpacked(rest.0, rest.1));
    let inverse_root = reciprocal_root(-wanted.0);
    let x = -wanted.0 * inverse_root * erfcinv_estimate(inverse_root * reciprocal_root(inverse_root));
    let ratio = erfc_over_gaussian((x, 0.0));
    let excess = add_f64(add_f64(two_product_f64(x, -x), times(wanted, -1.0)), log_pair(ratio, 0));
    (x, rounded(excess) * (ratio.0 * const { 1.0 / FRAC_2_SQRT_PI }))
}

/// `result`, unless the significand of 1 − y shows y to be 1, past 1, or NaN.
#[device]
pub(super) fn or_at_ends(result: f64, rest: f64) -> f64 {
    if rest > 0.0 {
        result
    } else if rest == 0.0 {
        f64::INFINITY
    } else {
        f64::NAN
    }
}
