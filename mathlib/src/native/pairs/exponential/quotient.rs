//! Divides pairs, starting from the device's estimate.

use vulp::prelude::*;

use crate::hardware::{estimate_quotient, multiply_add};
use crate::pair::{Pair, pair, two_product};

/// a/b within 2^−41, relatively, for 2^−126 ≤ |b| ≤ 2^126. The low part of b must be within 2 ulp, but a's may be large.
///
/// A first quotient is within 2^−20.7, and so is the correction that its remainder gives.
#[device]
pub(crate) fn quotient(a: Pair<f32>, b: Pair<f32>) -> Pair<f32> {
    let inverse = estimate_quotient(1.0, b.high);
    let first = (a.high + a.low) * inverse;
    let product = two_product(first, b.high);
    let remainder = ((a.high - product.high) + a.low) - multiply_add(first, b.low, product.low);
    pair(first, remainder * inverse)
}
