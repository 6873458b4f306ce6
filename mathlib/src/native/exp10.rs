use vulp::prelude::*;

use super::arithmetic::{limited, round_scaled};
use super::coefficients::LN_10;
use super::exp::{exp_reduced, reduce};
use crate::pair::scale_f64;

/// Past this, 10^x is far out of range either way.
const OUT_OF_RANGE: f64 = 400.0;

/// 10^x, within 0.8 ulp, and exact at the integers up to 22: the exponential of x·ln 10, which is a pair.
#[device]
pub fn exp10_f64(x: f64) -> f64 {
    let (high, low) = scale_f64(LN_10, limited(x, OUT_OF_RANGE));
    let (r, k) = reduce(high);
    let result = round_scaled(exp_reduced((r.0, r.1 + low)), k);
    if x.is_nan() { x } else { result }
}
