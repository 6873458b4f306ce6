//! The cube root.

use vulp::prelude::*;

use super::coefficients::inverse_cbrt_estimate;
use crate::format::{power_of_two, unpack};
use crate::pair::{residual, two_product};

const THIRD: f64 = 1.0 / 3.0;

/// ∛x, within 0.501 ulp.
///
/// With |x| = m·8^k and 1 ≤ m < 8, refines an estimate of 1/∛m by Newton's method, which needs no division. A last step
/// corrects the root by its exact residual.
#[device]
pub fn cbrt_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack(x);
    if significand == 0.0 || !x.is_finite() {
        return x;
    }
    // ⌊exponent/3⌋, as 21846/2^16 is just over a third.
    let k = (((exponent + 1200) * 21846) >> 16) - 400;
    let m = significand.abs() * power_of_two::<f64>(exponent - 3 * k);

    let inverse = refine(inverse_cbrt_estimate(m), m);
    let inverse = refine(inverse, m);
    let inverse = refine(inverse, m);
    let first = m * (inverse * inverse);
    let cube = two_product(first, first) * first;
    let corrected = first + residual(m, cube) * (THIRD * inverse * inverse);
    (corrected * power_of_two::<f64>(k)).copysign(significand)
}

/// An estimate of 1/∛m with twice as many good bits as `r`.
#[device]
fn refine(r: f64, m: f64) -> f64 {
    r + THIRD * r * (1.0 - m * r * (r * r))
}
