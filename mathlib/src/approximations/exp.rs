//! The exponential, and the functions that are a step from it.

use std::f32::consts::LOG2_E;

use vulp::prelude::*;

use super::bounds::{at_most, between};
use super::coefficients::{LN_2_PARTS, exp_tail};
use crate::format::{nearest, power_of_two};

/// e^x overflows from a little below this.
const OVERFLOW: f32 = 89.0;
/// e^x rounds to zero below this.
const UNDERFLOW: f32 = -104.0;
/// e^−x is lost beside 1 above this.
const NEGLIGIBLE: f32 = 20.0;

/// e^x, within 1.1 ulp.
///
/// Splits x into k·ln 2 + r, and scales a polynomial in r by 2^k.
#[device]
pub fn exp_f32(x: f32) -> f32 {
    let (r, k) = reduce(between(x, UNDERFLOW, OVERFLOW));
    scale(1.0 + exp_m1_reduced(r), k)
}

/// e^x − 1, within 1.7 ulp.
///
/// With x split as in [`exp_f32`], it is 2^k·(e^r − 1) + (2^k − 1).
#[device]
pub fn exp_m1_f32(x: f32) -> f32 {
    let (r, k) = reduce(between(x, -NEGLIGIBLE, OVERFLOW));
    let reduced = exp_m1_reduced(r);
    // Works at half scale, since 2^128 is no float. That would cost a subnormal its last bit, so k = 0 is left out.
    let half = power_of_two::<f32>(k - 1);
    let result = if k == 0 { reduced } else { 2.0 * half.mul_add(reduced, half - 0.5) };
    result.copysign(x)
}

/// tanh x, within 2.6 ulp.
///
/// It is g/(g + 2) for g = e^(2|x|) − 1, found as in [`exp_m1_f32`].
#[device]
pub fn tanh_f32(x: f32) -> f32 {
    let (r, k) = reduce(at_most(2.0 * x.abs(), NEGLIGIBLE));
    let power = power_of_two::<f32>(k);
    let growth = power.mul_add(exp_m1_reduced(r), power - 1.0);
    (growth / (growth + 2.0)).copysign(x)
}

/// (r, k) with x = k·ln 2 + r and |r| ≤ 0.347, for |x| ≤ 128.
#[device]
pub(super) fn reduce(x: f32) -> (f32, i32) {
    let (multiple, k) = nearest(x * LOG2_E);
    let (high, low) = LN_2_PARTS;
    (multiple.mul_add(-low, multiple.mul_add(-high, x)), k)
}

/// e^r − 1, for |r| ≤ 0.347.
#[device]
pub(super) fn exp_m1_reduced(r: f32) -> f32 {
    (r * r).mul_add(exp_tail(r), r)
}

/// x·2^k, in two steps so that 2^k need not be a normal float.
#[device]
pub(super) fn scale(x: f32, k: i32) -> f32 {
    x * power_of_two::<f32>(k >> 1) * power_of_two::<f32>(k - (k >> 1))
}
