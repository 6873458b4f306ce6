use vulp::prelude::*;

use super::arithmetic::{TINY, horner_step, limited, round_scaled, rounded, times};
use super::coefficients::{ERF_1, ERF_3, LOG_ERFC_1, erf_far_tail, erf_near_tail};
use super::exp::{exp_reduced, reduce};
use crate::pair::{add_small_f64, one_plus_f64, power_of_two_f64, scale_f64, two_product_f64, two_sum_f64, unpack_f64};

/// From here on, erf x rounds to 1.
const SATURATED: f64 = 6.0;

/// erf x, within 0.85 ulp.
///
/// Below 1, an odd series with two terms in pairs. Beyond, 1 − e^P, where the polynomial P is fitted to ln erfc |x|
/// only as closely as the size of erfc |x| calls for.
#[device]
pub fn erf_f64(x: f64) -> f64 {
    let magnitude = if x.abs() < 1.0 {
        let tiny = x.abs() < TINY;
        let (significand, exponent) = if tiny { unpack_f64(x) } else { (x, 0) };
        let product = scale_f64(erf_over_x(two_product_f64(x, x)), significand.abs());
        if tiny { round_scaled(product, exponent.max(-1100)) } else { rounded(product) }
    } else {
        let t = limited(x.abs(), SATURATED) - 1.0;
        let (high, low) = two_sum_f64(LOG_ERFC_1.0, t * erf_far_tail(t));
        let (r, k) = reduce(high);
        let complement = exp_reduced((r.0, r.1 + (low + LOG_ERFC_1.1)));
        rounded(one_plus_f64(times(complement, -power_of_two_f64(k))))
    };
    if x.is_nan() { x } else { magnitude.copysign(x) }
}

/// (erf x)/x, for u = x² ≤ 1.
#[device]
pub(super) fn erf_over_x(u: (f64, f64)) -> (f64, f64) {
    horner_step(ERF_1, u, add_small_f64(ERF_3, u.0 * erf_near_tail(u.0)))
}
