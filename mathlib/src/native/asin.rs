//! The inverse sine.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, root};
use super::coefficients::{HALF_PI, asin_tail};
use crate::pair::{add_ordered, normalized, pair, scale};

/// asin x, within 0.8 ulp.
///
/// An odd series up to ½, and beyond it π/2 − 2·asin √((1 − |x|)/2), with the root in a pair.
#[device]
pub fn asin_f64(x: f64) -> f64 {
    let (quarters, factor) = if x.abs() <= 0.5 { (0.0, 1.0) } else { (1.0, -2.0) };
    let result = offset_arcsine(x.abs(), quarters, factor).copysign(x);
    if x.abs() < LINEAR_BELOW { x } else { result }
}

/// quarters·π/2 + factor·asin s, where s is x up to ½ and √((1 − x)/2) beyond. It is NaN past 1.
#[device]
pub(super) fn offset_arcsine(x: f64, quarters: f64, factor: f64) -> f64 {
    let (s, u) = if x <= 0.5 {
        (pair(x, 0.0), x * x)
    } else {
        let u = 0.5 - 0.5 * x;
        (normalized(root(pair(u, 0.0))), u)
    };
    let offset = scale(HALF_PI, quarters);
    let s = scale(s, factor);
    let linear = add_ordered(offset, s);
    let result = linear.high + (linear.low + s.high * u * asin_tail(u));
    if x <= 1.0 { result } else { f64::NAN }
}
