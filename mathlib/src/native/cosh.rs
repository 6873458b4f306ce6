//! The hyperbolic cosine.

use vulp::prelude::*;

use super::arithmetic::{clamp_magnitude, quotient, round_scaled};
use super::exp::OUT_OF_RANGE;
use super::expm1::{expm1_reduced, inverse_power};
use crate::pair::{one_plus, pair};

/// cosh x, within 0.6 ulp.
///
/// It is (e^|x| + 1/e^|x|)/2, in pairs. The power of two is applied last, so nothing overflows early.
#[device]
pub fn cosh_f64(x: f64) -> f64 {
    let clamped = clamp_magnitude(x.abs(), OUT_OF_RANGE);
    let (p, k) = expm1_reduced(pair(clamped, 0.0));
    let growing = one_plus(p);
    let decaying = quotient(pair(inverse_power(2 * k), 0.0), growing);
    let result = round_scaled(growing + decaying, k - 1);
    if x.is_nan() { x } else { result }
}
