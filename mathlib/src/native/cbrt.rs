//! The cube root.

use vulp::prelude::*;

use super::arithmetic::shortfall;
use super::coefficients::inverse_cbrt_estimate;
use super::words::{
    EXPONENT_SHIFT, extend_to_f64, high_word, is_between, normal_magnitude, times_power_of_two, truncate_to_f32,
};
use crate::format::Format;
use crate::pair::two_product;

const THIRD: f32 = 1.0 / 3.0;

/// ∛x, within 0.501 ulp.
///
/// With |x| = m·8^k and 1 ≤ m < 8, finds the root of m and its slope in f32, by Newton's method for 1/∛m, which needs no
/// division. Two steps in f64 then correct the root by its residual, which is exact in the last.
#[device]
pub fn cbrt_f64(x: f64) -> f64 {
    let (magnitude, scaling) = normal_magnitude(x);
    let exponent = (high_word(magnitude) >> EXPONENT_SHIFT) as i32 - f64::BIAS + scaling;
    // ⌊exponent/3⌋, as 21846/2^16 is just over a third.
    let k = (((exponent + 2100) * 21846) >> 16) - 700;
    let m = times_power_of_two(magnitude, scaling - 3 * k);

    let (estimate, slope) = rough_root(truncate_to_f32(m));
    let first = estimate + (m - estimate * estimate * estimate) * slope;
    let square = two_product(first, first);
    let corrected = first + (shortfall(square.high, first, m) - square.low * first) * slope;
    let result = times_power_of_two(corrected, k).copysign(x);
    if is_between(magnitude, f64::MIN_POSITIVE, f64::INFINITY) { result } else { x }
}

/// ∛m and its slope, to 22 bits.
#[device]
fn rough_root(m: f32) -> (f64, f64) {
    let inverse = refine(refine(inverse_cbrt_estimate(m), m), m);
    let slope = THIRD * (inverse * inverse);
    let root = m * (inverse * inverse);
    let root = root + (m - root * root * root) * slope;
    (extend_to_f64(root, 0), extend_to_f64(slope, 0))
}

/// An estimate of 1/∛m with twice as many good bits as `r`.
#[device]
fn refine(r: f32, m: f32) -> f32 {
    r + THIRD * r * (1.0 - m * r * (r * r))
}
