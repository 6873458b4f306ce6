//! The natural logarithm, and its forms in pairs that other functions share.

use vulp::prelude::*;

use super::arithmetic::{quotient, reciprocal};
use super::coefficients::{LN_2, LN_2_FULL, LOG_3, LOG_5, LOG_SERIES, log_precise_tail, log_tail};
use crate::format::{Format, power_of_two, unpack};
use crate::pair::{Pair, add_small, fast_two_sum, normalized, pair, residual, rounded, scale, two_product, two_sum};

const SQRT_HALF_BITS: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();

/// ln x, within 0.6 ulp.
///
/// With x = m·2^e and √½ ≤ m < √2, it is e·ln 2 plus an odd series in s = (m − 1)/(m + 1), whose first term is a pair.
#[device]
pub fn log_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack(x);
    let log = log_unpacked(significand, exponent);
    with_log_special_values(rounded(log), significand)
}

/// `result`, unless the argument's significand shows it to be zero, negative, infinite or NaN.
#[device]
pub(super) fn with_log_special_values(result: f64, significand: f64) -> f64 {
    let special = if significand == 0.0 { f64::NEG_INFINITY } else { significand };
    let special = if significand < 0.0 { f64::NAN } else { special };
    if significand > 0.0 && significand < 2.0 { result } else { special }
}

/// ln(significand·2^exponent) to 57 bits. The low part is up to 1% of the high one.
#[device]
pub(super) fn log_unpacked(significand: f64, exponent: i32) -> Pair<f64> {
    let (m, carry) = near_one(significand);
    let s = quotient(pair(m - 1.0, 0.0), fast_two_sum(1.0, m));
    log_reduced(s, exponent + carry)
}

/// [`log_unpacked`] for a pair a ≥ 2^−1000, times 2^exponent.
#[device]
pub(super) fn log_pair(a: Pair<f64>, exponent: i32) -> Pair<f64> {
    let (s, carry) = reduce(a);
    log_reduced(s, exponent + carry)
}

/// [`log_pair`] to 68 bits and normalized, with three terms of the series in pairs.
#[device]
pub(super) fn log_precise(a: Pair<f64>, exponent: i32) -> Pair<f64> {
    let (s, carry) = reduce(a);
    let u = s * s;
    let rest = LOG_3 + u * add_small(LOG_5, u.high * log_precise_tail(u.high));
    let series = scale(s, 2.0) + s * u * rest;
    normalized(scale(LN_2, (exponent + carry) as f64) + series)
}

/// (m, e) with x = m·2^e and √½ ≤ m < √2, for a positive normal x.
#[device]
fn near_one(x: f64) -> (f64, i32) {
    let offset = x.to_bits().wrapping_sub(SQRT_HALF_BITS);
    let m = f64::from_bits(SQRT_HALF_BITS + (offset & f64::FRACTION_MASK));
    (m, (offset >> 32) as i32 >> 20)
}

/// (s, e) with a = 2^e·(1 + s)/(1 − s) and |s| < 0.172.
#[device]
fn reduce(a: Pair<f64>) -> (Pair<f64>, i32) {
    let (m, exponent) = near_one(a.high);
    let m_low = a.low * power_of_two::<f64>(-exponent.min(1022));
    let sum = fast_two_sum(1.0, m);
    (quotient(two_sum(m - 1.0, m_low), pair(sum.high, sum.low + m_low)), exponent)
}

/// exponent·ln 2 + ln((1 + s)/(1 − s)).
#[device]
fn log_reduced(s: Pair<f64>, exponent: i32) -> Pair<f64> {
    let whole = scale(LN_2, exponent as f64);
    let u = s.high * s.high;
    let sum = fast_two_sum(whole.high, 2.0 * s.high);
    pair(sum.high, (sum.low + (whole.low + 2.0 * s.low)) + s.high * u * log_tail(u))
}

/// ln x to 102 bits, for a positive normal x of up to 50 bits. It is for rare cases, so the series is a loop.
#[device]
pub(super) fn log_of_short(x: f64) -> Pair<f64> {
    let (m, exponent) = near_one(x);
    let high = quotient(pair(m - 1.0, 0.0), pair(m + 1.0, 0.0)).high;
    let product = two_product(high, m + 1.0);
    let s = pair(high, residual(m - 1.0, product) * reciprocal(m + 1.0));

    let u = s * s;
    let mut series = pair(0.0, 0.0);
    for k in (0..LOG_SERIES.len()).rev() {
        series = LOG_SERIES[k] + u * series;
    }
    normalized(LN_2_FULL * exponent as f64 + s * series)
}
