//! Powers of two.

use std::f64::consts::LN_2;

use vulp::prelude::*;

use super::arithmetic::add_exact_product;
use super::exp::{Reduced, exp_reduced, nearest_product, quarter_power};
use crate::pair::pair;

/// 2^x, within 0.8 ulp, and exact at the integers.
///
/// With n the integer nearest 4x, it is 2^(n/4)·e^r, where r = (x − n/4)·ln 2.
#[device]
pub fn exp2_f64(x: f64) -> f64 {
    let (n, quarters) = nearest_product(x, 4.0);
    let (factor, rest) = quarter_power(quarters);
    let r = pair(add_exact_product(n, -0.25, x) * LN_2, rest);
    exp_reduced(Reduced { exponent: quarters >> 2, factor, r }, x)
}
