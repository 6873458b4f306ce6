//! The inverse sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, add_exact_product, root, sum_with_exact_product};
use super::coefficients::{HALF_PI, asin_tail};
use super::words::is_below;
use crate::pair::{Pair, pair, rounded};

/// asin x, within 0.8 ulp.
///
/// An odd series up to ½, and beyond it π/2 − 2·asin √((1 − |x|)/2), with the root in a pair.
#[device]
pub fn asin_f64(x: f64) -> f64 {
    let (offset, factor) = if is_below(x, 0.5) { (pair(0.0, 0.0), 1.0) } else { (HALF_PI, -2.0) };
    let result = offset_arcsine(x.abs(), offset, factor).copysign(x);
    if is_below(x, LINEAR_BELOW) { x } else { result }
}

/// offset + factor·asin s, where s is x below ½ and √((1 − x)/2) from there on. It is NaN past 1.
///
/// The factor is a power of two.
#[device]
pub(super) fn offset_arcsine(x: f64, offset: Pair<f64>, factor: f64) -> f64 {
    let (s, estimate, u) = if is_below(x, 0.5) {
        (pair(x, 0.0), x, x * x)
    } else {
        let u = add_exact_product(x, -0.5, 0.5);
        let s = root(u);
        (s, rounded(s), u)
    };
    let linear = sum_with_exact_product(s.high, factor, offset.high);
    let rest = s.low + estimate * u * asin_tail(u);
    let result = linear.high + add_exact_product(rest, factor, linear.low + offset.low);
    if x.to_bits() <= 1.0_f64.to_bits() { result } else { f64::NAN }
}
