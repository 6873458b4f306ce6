use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, normalized, root, times};
use super::coefficients::{HALF_PI, asin_tail};
use crate::pair::fast_two_sum_f64;

/// asin x, within 0.8 ulp.
///
/// An odd series up to ½, and beyond it π/2 − 2·asin √((1 − |x|)/2), with the root in a pair.
#[device]
pub fn asin_f64(x: f64) -> f64 {
    let (quarters, factor) = if x.abs() <= 0.5 { (0.0, 1.0) } else { (1.0, -2.0) };
    let result = from_reduced(x.abs(), quarters, factor).copysign(x);
    if x.abs() < LINEAR_BELOW { x } else { result }
}

/// quarters·π/2 + factor·asin s, where s is x up to ½ and √((1 − x)/2) beyond. It is NaN past 1.
#[device]
pub(super) fn from_reduced(x: f64, quarters: f64, factor: f64) -> f64 {
    let (s, u) = if x <= 0.5 {
        ((x, 0.0), x * x)
    } else {
        let u = 0.5 - 0.5 * x;
        (normalized(root((u, 0.0))), u)
    };
    let turn = times(HALF_PI, quarters);
    let s = times(s, factor);
    let (high, low) = fast_two_sum_f64(turn.0, s.0);
    let result = high + ((low + (turn.1 + s.1)) + s.0 * u * asin_tail(u));
    if x <= 1.0 { result } else { f64::NAN }
}
