use vulp::prelude::*;

use super::coefficients::inverse_cbrt_estimate;
use crate::pair::{power_of_two_f64, scale_f64, two_product_f64, unpack_f64};

const THIRD: f64 = 1.0 / 3.0;

/// ∛x, within 0.501 ulp.
///
/// With |x| = m·8^k and 1 ≤ m < 8, refines an estimate of 1/∛m by Newton's method, which needs no division. A last step
/// corrects the root by what its cube, a pair, lacks.
#[device]
pub fn cbrt_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack_f64(x);
    if significand == 0.0 || !x.is_finite() {
        return x;
    }
    // ⌊exponent/3⌋, as 21846/2^16 is just over a third.
    let k = (((exponent + 1200) * 21846) >> 16) - 400;
    let m = significand.abs() * power_of_two_f64(exponent - 3 * k);
    let inverse = refine(refine(refine(inverse_cbrt_estimate(m), m), m), m);
    let first = m * (inverse * inverse);
    let cube = scale_f64(two_product_f64(first, first), first);
    let root = first + ((m - cube.0) - cube.1) * (THIRD * inverse * inverse);
    (root * power_of_two_f64(k)).copysign(significand)
}

/// An estimate of 1/∛m with twice as many good bits.
#[device]
fn refine(r: f64, m: f64) -> f64 {
    r + THIRD * r * (1.0 - m * r * (r * r))
}
