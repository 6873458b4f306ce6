use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, limited, quotient, round_scaled, times};
use super::exp::OUT_OF_RANGE;
use super::expm1::{expm1_reduced, inverse_power, scaled_expm1};
use crate::pair::{add_f64, one_plus_f64};

/// sinh x, within 0.7 ulp.
///
/// With E = e^|x| − 1, it is (E + E/(E + 1))/2, in which nothing cancels. The power of two is applied last, so nothing
/// overflows early.
#[device]
pub fn sinh_f64(x: f64) -> f64 {
    let (p, k) = expm1_reduced((limited(x.abs(), OUT_OF_RANGE), 0.0));
    let e = scaled_expm1(p, k);
    let result = round_scaled(add_f64(e, times(quotient(e, one_plus_f64(p)), inverse_power(k))), k - 1);
    if x.abs() >= LINEAR_BELOW { result.copysign(x) } else { x }
}
