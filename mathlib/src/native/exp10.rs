//! Powers of ten.

use vulp::prelude::*;

use super::arithmetic::{clamp_magnitude, round_scaled};
use super::coefficients::LN_10;
use super::exp::{exp_reduced, reduce_by_ln_2};
use crate::pair::pair;

/// Past this, 10^x is far out of range either way.
const LARGEST: f64 = 400.0;

/// 10^x, within 0.8 ulp, and exact at the integers up to 22: the exponential of x·ln 10, which is a pair.
#[device]
pub fn exp10_f64(x: f64) -> f64 {
    let product = LN_10 * clamp_magnitude(x, LARGEST);
    let (r, k) = reduce_by_ln_2(product.high);
    let result = round_scaled(exp_reduced(pair(r.high, r.low + product.low)), k);
    if x.is_nan() { x } else { result }
}
