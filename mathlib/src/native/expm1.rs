//! e^x − 1, and the precise exponential that the hyperbolic functions, `erfc` and `tgamma` share.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, add_exact_product, round_scaled};
use super::coefficients::expm1_tail;
use super::exp::{OUT_OF_RANGE, Reduced, reduce};
use super::words::{clamp_magnitude, is_below, is_between};
use crate::format::{Format, power_of_two};
use crate::pair::{Pair, pair, rounded, two_sum};

/// Below this, e^x − 1 and ln(1 + x) round to x.
pub(super) const NEGLIGIBLE: f64 = f64::EPSILON / 4.0;
/// From minus this down, e^x − 1 rounds to −1.
const SATURATED: f64 = 40.0;
/// The high part of a precise exponential is a multiple of 2 to minus this power.
pub(super) const HIGH_BITS: i32 = 50;
/// Adding this rounds a small number to a multiple of 2^−30, and leaves their count in the low word.
pub(super) const TO_30_PLACES: f64 = f64::ROUNDER / (1u64 << 30) as f64;

/// e^x − 1, within 0.7 ulp.
///
/// With e^x = 2^k·E, it is 2^k·(E − 2^−k), in pairs. Near zero it is x + x²/2.
#[device]
pub fn expm1_f64(x: f64) -> f64 {
    let limit = if x.is_sign_negative() { SATURATED } else { OUT_OF_RANGE };
    let (power, k) = exp_precise(reduce(clamp_magnitude(x, limit)));
    let difference = two_sum(power.high, -inverse_power(k));
    if is_between(x.abs(), LINEAR_BELOW, f64::INFINITY) || x.is_infinite() {
        round_scaled(pair(difference.high, difference.low + power.low), k)
    } else if is_below(x, NEGLIGIBLE) {
        x
    } else {
        x + 0.5 * x * x
    }
}

/// (E, k) such that the number is 2^k·E, to 59 bits. E is from 0.9 to 1.9, and its low part is below 2^−7.
///
/// The high part is the factor times 1 plus the first 30 places of r. That is exact, and a multiple of 2^−50.
#[device]
pub(super) fn exp_precise(reduced: Reduced) -> (Pair<f64>, i32) {
    let r = rounded(reduced.r);
    let short = (reduced.r.high + TO_30_PLACES) - TO_30_PLACES;
    let rest = ((reduced.r.high - short) + reduced.r.low) + r * r * expm1_tail(r);
    let high = add_exact_product(reduced.factor, short, reduced.factor);
    (pair(high, reduced.factor * rest), reduced.exponent)
}

/// E − 2^−k, for what [`exp_precise`] gives with k ≥ 0. It goes to the high part if that sum is exact.
#[device]
pub(super) fn subtract_inverse_power(power: Pair<f64>, k: i32) -> Pair<f64> {
    let offset = -inverse_power(k);
    let fits = k <= HIGH_BITS;
    let sum = offset + if fits { power.high } else { power.low };
    if fits { pair(sum, power.low) } else { pair(power.high, sum) }
}

/// 2^−k, or 2^−200 if that is more, which is as negligible beside 1 and keeps products clear of the subnormals.
#[device]
pub(super) fn inverse_power(k: i32) -> f64 {
    power_of_two(-k.min(200))
}
