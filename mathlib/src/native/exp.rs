//! The exponential, and the steps of it that other functions share.

use vulp::prelude::*;

use super::arithmetic::{clamp_magnitude, round_scaled};
use super::coefficients::{LN_2, LOG2_E, exp_tail};
use crate::format::nearest;
use crate::pair::{Pair, one_plus, pair, rounded};

/// Past this, e^x and 2^x are far out of range either way, and their exponents still fit 11 bits.
pub(super) const OUT_OF_RANGE: f64 = 1100.0;

/// e^x, within 0.8 ulp.
///
/// Splits x into k·ln 2 + r with |r| ≤ ln 2 / 2, then scales a polynomial in r by 2^k.
#[device]
pub fn exp_f64(x: f64) -> f64 {
    let (r, k) = reduce_by_ln_2(clamp_magnitude(x, OUT_OF_RANGE));
    let result = round_scaled(exp_reduced(r), k);
    if x.is_nan() { x } else { result }
}

/// (r, k) with x = k·ln 2 + r. The high part of ln 2 is short, so that of r is exact; the low part is below 2^−33.
#[device]
pub(super) fn reduce_by_ln_2(x: f64) -> (Pair<f64>, i32) {
    let (k, exponent) = nearest(x * LOG2_E.high);
    (pair(x - k * LN_2.high, k * -LN_2.low), exponent)
}

/// e^r for |r| ≤ ln 2 / 2, within 0.3 ulp. The low part is up to 0.07.
#[device]
pub(super) fn exp_reduced(r: Pair<f64>) -> Pair<f64> {
    let sum = rounded(r);
    let linear = one_plus(r);
    pair(linear.high, linear.low + sum * sum * exp_tail(sum))
}
