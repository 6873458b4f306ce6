//! The exponential in pairs.

use vulp::prelude::*;

use super::coefficients::{EXPM1, LN_2};
use super::{horner_step, round_and_test, two_to};
use crate::format::{nearest, power_of_two};
use crate::pair::{Pair, add_small, fast_two_sum, one_plus, two_sum};

/// Within this, e^x is a normal number.
const NORMAL: f32 = 87.0;
/// Past this, it rounds to zero or infinity.
const OUT_OF_RANGE: f32 = 104.0;

/// e^x. It splits x into k·ln 2 + r, and scales a polynomial in r by 2^k.
#[device]
pub fn exp_in_pairs(x: f32) -> (f32, bool) {
    let (p, k) = expm1_reduced(if x.abs() < NORMAL { x } else { NORMAL });
    let (result, is_sure) = round_and_test(one_plus(p), const { two_to(-37) });
    if x.abs() < NORMAL {
        (result * power_of_two::<f32>(k), is_sure)
    } else {
        (if x < 0.0 { 0.0 } else { f32::INFINITY }, x.abs() > OUT_OF_RANGE)
    }
}

/// (p, k) with e^x = 2^k·(1 + p), for |x| ≤ 87.
#[device]
pub(super) fn expm1_reduced(x: f32) -> (Pair<f32>, i32) {
    let (k, exponent) = nearest(x * std::f32::consts::LOG2_E);
    let reduced = two_sum(x - k * LN_2.0, k * -LN_2.1);
    let r = fast_two_sum(reduced.high, reduced.low - k * LN_2.2);

    let c = EXPM1;
    let tail = c[5].high + r.high * (c[6].high + r.high * (c[7].high + r.high * c[8].high));
    let series = add_small(c[4], r.high * tail);
    let series = horner_step(c[3], r, series);
    let series = horner_step(c[2], r, series);
    let series = horner_step(c[1], r, series);
    (r * horner_step(c[0], r, series), exponent)
}
