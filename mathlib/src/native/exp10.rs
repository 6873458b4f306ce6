//! Powers of ten.

use vulp::prelude::*;

use super::coefficients::LN_10;
use super::exp::{exp_reduced, reduce_pair};

/// 10^x, within 0.8 ulp, and exact at the integers up to 22: the exponential of x·ln 10, which is a pair.
#[device]
pub fn exp10_f64(x: f64) -> f64 {
    let product = LN_10 * x;
    exp_reduced(reduce_pair(product), product.high)
}
