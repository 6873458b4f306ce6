use vulp::prelude::*;

use super::arithmetic::{limited, round_scaled};
use super::coefficients::LN_2;
use super::exp::{OUT_OF_RANGE, exp_reduced};
use crate::pair::{nearest_f64, scale_f64};

/// 2^x, within 0.8 ulp, and exact at the integers.
///
/// With k the integer nearest x, it is 2^k·e^r, where r = (x − k)·ln 2 is a pair.
#[device]
pub fn exp2_f64(x: f64) -> f64 {
    let within = limited(x, OUT_OF_RANGE);
    let (k, exponent) = nearest_f64(within);
    let result = round_scaled(exp_reduced(scale_f64(LN_2, within - k)), exponent);
    if x.is_nan() { x } else { result }
}
