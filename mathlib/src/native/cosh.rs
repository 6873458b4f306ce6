//! The hyperbolic cosine.

use vulp::prelude::*;

use super::arithmetic::{quotient, round_scaled};
use super::exp::{OUT_OF_RANGE, reduce};
use super::expm1::{exp_precise, inverse_power};
use super::words::clamp_magnitude;
use crate::pair::{add_ordered, pair};

/// cosh x, within 0.6 ulp.
///
/// It is (e^|x| + 1/e^|x|)/2, in pairs. The power of two is applied last, so nothing overflows early.
#[device]
pub fn cosh_f64(x: f64) -> f64 {
    let (growing, k) = exp_precise(reduce(clamp_magnitude(x.abs(), OUT_OF_RANGE)));
    let decaying = quotient(pair(inverse_power(2 * k), 0.0), growing);
    let result = round_scaled(add_ordered(growing, decaying), k - 1);
    if x.is_nan() { x } else { result }
}
