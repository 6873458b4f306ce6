//! The error function.

use vulp::prelude::*;

use super::arithmetic::{TINY, VANISHING_EXPONENT, clamp_magnitude, round_scaled};
use super::coefficients::{ERF_1, ERF_3, LOG_ERFC_1, erf_far_tail, erf_near_tail};
use super::exp::{exp_reduced, reduce_by_ln_2};
use crate::format::{power_of_two, unpack};
use crate::pair::{Pair, add_small, one_plus, pair, rounded, scale, two_product, two_sum};

/// From here on, erf x rounds to 1.
const SATURATED: f64 = 6.0;

/// erf x, within 0.85 ulp.
///
/// Below 1, an odd series with two terms in pairs. Beyond, 1 − e^P, where the polynomial P is fitted to ln erfc |x|
/// only as closely as the size of erfc |x| calls for.
#[device]
pub fn erf_f64(x: f64) -> f64 {
    let magnitude = if x.abs() < 1.0 {
        let is_tiny = x.abs() < TINY;
        let (significand, exponent) = if is_tiny { unpack(x) } else { (x, 0) };
        let product = erf_over_x(two_product(x, x)) * significand.abs();
        if is_tiny { round_scaled(product, exponent.max(VANISHING_EXPONENT)) } else { rounded(product) }
    } else {
        let t = clamp_magnitude(x.abs(), SATURATED) - 1.0;
        let log = two_sum(LOG_ERFC_1.high, t * erf_far_tail(t));
        let (r, k) = reduce_by_ln_2(log.high);
        let complement = exp_reduced(pair(r.high, r.low + (log.low + LOG_ERFC_1.low)));
        rounded(one_plus(scale(complement, -power_of_two::<f64>(k))))
    };
    if x.is_nan() { x } else { magnitude.copysign(x) }
}

/// (erf x)/x, for u = x² ≤ 1.
#[device]
pub(super) fn erf_over_x(u: Pair<f64>) -> Pair<f64> {
    ERF_1 + u * add_small(ERF_3, u.high * erf_near_tail(u.high))
}
