use vulp::prelude::*;

use super::arithmetic::reciprocal_root;
use crate::pair::{power_of_two_f64, scale_f64, two_product_f64, unpack_f64};

/// 1/√x, within 0.501 ulp.
///
/// With x = m·4^k and 1 ≤ m < 4, finds r = 1/√m by Newton's method. The last step has m·r² as a pair.
#[device]
pub fn rsqrt_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack_f64(x);
    if significand > 0.0 && significand < 2.0 {
        let m = significand * power_of_two_f64(exponent & 1);
        let r = reciprocal_root(m);
        let (high, low) = scale_f64(two_product_f64(r, r), m);
        (r + 0.5 * r * ((1.0 - high) - low)) * power_of_two_f64(-(exponent >> 1))
    } else if significand == 0.0 {
        f64::INFINITY.copysign(x)
    } else if significand > 0.0 {
        0.0
    } else {
        f64::NAN
    }
}
