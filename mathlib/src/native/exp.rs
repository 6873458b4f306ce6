use vulp::prelude::*;

use super::arithmetic::{limited, round_scaled};
use super::coefficients::{LN_2, LOG2_E, exp_tail};
use crate::pair::{fast_two_sum_f64, nearest_f64};

/// Past this, e^x and 2^x are far out of range either way, and their exponents still fit 11 bits.
pub(super) const OUT_OF_RANGE: f64 = 1100.0;

/// e^x, within 0.8 ulp.
///
/// Splits x into k·ln 2 + r with |r| ≤ ln 2 / 2, then scales a polynomial in r by 2^k.
#[device]
pub fn exp_f64(x: f64) -> f64 {
    let (r, k) = reduce(limited(x, OUT_OF_RANGE));
    let result = round_scaled(exp_reduced(r), k);
    if x.is_nan() { x } else { result }
}

/// (r, k) with x = k·ln 2 + r. The high part of ln 2 is short, so that of r is exact; the low part is below 2^−33.
#[device]
pub(super) fn reduce(x: f64) -> ((f64, f64), i32) {
    let (k, exponent) = nearest_f64(x * LOG2_E.0);
    ((x - k * LN_2.0, k * -LN_2.1), exponent)
}

/// e^r for |r| ≤ ln 2 / 2, within 0.3 ulp, as a sum whose second term is up to 0.07.
#[device]
pub(super) fn exp_reduced(r: (f64, f64)) -> (f64, f64) {
    let sum = r.0 + r.1;
    let (high, low) = fast_two_sum_f64(1.0, r.0);
    (high, (low + r.1) + sum * sum * exp_tail(sum))
}
