//! The reciprocal of the square root.

use vulp::prelude::*;

use super::arithmetic::reciprocal_root;
use crate::format::{power_of_two, unpack};
use crate::pair::{residual, two_product};

/// 1/√x, within 0.501 ulp.
///
/// With x = m·4^k and 1 ≤ m < 4, finds r = 1/√m by Newton's method. The last step has m·r² as a pair.
#[device]
pub fn rsqrt_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack(x);
    if significand > 0.0 && significand < 2.0 {
        let m = significand * power_of_two::<f64>(exponent & 1);
        let r = reciprocal_root(m);
        let almost_one = two_product(r, r) * m;
        (r + 0.5 * r * residual(1.0, almost_one)) * power_of_two::<f64>(-(exponent >> 1))
    } else if significand == 0.0 {
        f64::INFINITY.copysign(x)
    } else if significand > 0.0 {
        0.0
    } else {
        f64::NAN
    }
}
