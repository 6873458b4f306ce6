use vulp::prelude::*;

use super::arithmetic::{limited, quotient, round_scaled};
use super::exp::OUT_OF_RANGE;
use super::expm1::{expm1_reduced, inverse_power};
use crate::pair::{add_f64, one_plus_f64};

/// cosh x, within 0.6 ulp.
///
/// It is (e^|x| + 1/e^|x|)/2, in pairs. The power of two is applied last, so nothing overflows early.
#[device]
pub fn cosh_f64(x: f64) -> f64 {
    let (p, k) = expm1_reduced((limited(x.abs(), OUT_OF_RANGE), 0.0));
    let e = one_plus_f64(p);
    let result = round_scaled(add_f64(e, quotient((inverse_power(2 * k), 0.0), e)), k - 1);
    if x.is_nan() { x } else { result }
}
