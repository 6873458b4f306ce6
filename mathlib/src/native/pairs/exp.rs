use std::f32::consts::LOG2_E;

use vulp::prelude::*;

use super::coefficients::{EXPM1, LN_2};
use super::{rounded, step};
use crate::pair::{
    add_small_f32, fast_two_sum_f32, multiply_f32, nearest_f32, one_plus_f32, power_of_two_f32, two_sum_f32,
};

/// Within this, e^x is a normal number.
const NORMAL: f32 = 87.0;
/// Past this, it rounds to zero or infinity.
const OUT_OF_RANGE: f32 = 104.0;

/// e^x.
#[device]
pub fn exp_in_pairs(x: f32) -> (f32, bool) {
    let (p, k) = expm1_reduced(if x.abs() < NORMAL { x } else { NORMAL });
    let (result, is_sure) = rounded(one_plus_f32(p));
    if x.abs() < NORMAL {
        (result * power_of_two_f32(k), is_sure)
    } else {
        (if x < 0.0 { 0.0 } else { f32::INFINITY }, x.abs() > OUT_OF_RANGE)
    }
}

/// (p, k) with e^x = 2^k·(1 + p), for |x| ≤ 87.
#[device]
pub(super) fn expm1_reduced(x: f32) -> ((f32, f32), i32) {
    let (k, exponent) = nearest_f32(x * LOG2_E);
    let (high, low) = two_sum_f32(x - k * LN_2.0, k * -LN_2.1);
    let r = fast_two_sum_f32(high, low - k * LN_2.2);
    let c = EXPM1;
    let tail = c[5].0 + r.0 * (c[6].0 + r.0 * (c[7].0 + r.0 * c[8].0));
    let series = step(c[0], r, step(c[1], r, step(c[2], r, step(c[3], r, add_small_f32(c[4], r.0 * tail)))));
    (multiply_f32(r, series), exponent)
}
