use std::f64::consts::FRAC_1_SQRT_2;

use vulp::prelude::*;

use super::arithmetic::{horner_step, normalized, quotient, reciprocal, rounded, times};
use super::coefficients::{LN_2, LN_2_FULL, LOG_3, LOG_5, LOG_SERIES, log_precise_tail, log_tail};
use crate::pair::{
    add_f64, add_small_f64, fast_two_sum_f64, multiply_f64, power_of_two_f64, scale_f64, two_product_f64, two_sum_f64,
    unpack_f64,
};

const SQRT_HALF_BITS: u64 = FRAC_1_SQRT_2.to_bits();

/// ln x, within 0.6 ulp.
///
/// With x = m·2^e and √½ ≤ m < √2, it is e·ln 2 plus an odd series in s = (m − 1)/(m + 1), whose first term is a pair.
#[device]
pub fn log_f64(x: f64) -> f64 {
    let (significand, exponent) = unpack_f64(x);
    or_special(rounded(log_unpacked(significand, exponent)), significand)
}

/// `result`, unless the argument's significand shows it to be zero, negative, infinite or NaN.
#[device]
pub(super) fn or_special(result: f64, significand: f64) -> f64 {
    let special = if significand == 0.0 { f64::NEG_INFINITY } else { significand };
    let special = if significand < 0.0 { f64::NAN } else { special };
    if significand > 0.0 && significand < 2.0 { result } else { special }
}

/// ln(significand·2^exponent) to 57 bits, as a sum whose second term is up to 1% of the first.
#[device]
pub(super) fn log_unpacked(significand: f64, exponent: i32) -> (f64, f64) {
    let (m, carry) = near_one(significand);
    series(quotient((m - 1.0, 0.0), fast_two_sum_f64(1.0, m)), exponent + carry)
}

/// [`log_unpacked`] for a pair a ≥ 2^−1000, times 2^exponent.
#[device]
pub(super) fn log_pair(a: (f64, f64), exponent: i32) -> (f64, f64) {
    let (s, carry) = reduce(a);
    series(s, exponent + carry)
}

/// [`log_pair`] to 68 bits and normalized, with three terms of the series in pairs.
#[device]
pub(super) fn log_precise(a: (f64, f64), exponent: i32) -> (f64, f64) {
    let (s, carry) = reduce(a);
    let u = multiply_f64(s, s);
    let rest = horner_step(LOG_3, u, add_small_f64(LOG_5, u.0 * log_precise_tail(u.0)));
    let series = horner_step(times(s, 2.0), multiply_f64(s, u), rest);
    normalized(add_f64(times(LN_2, (exponent + carry) as f64), series))
}

/// (m, e) with x = m·2^e and √½ ≤ m < √2, for a positive normal x.
#[device]
fn near_one(x: f64) -> (f64, i32) {
    let offset = x.to_bits().wrapping_sub(SQRT_HALF_BITS);
    (f64::from_bits(SQRT_HALF_BITS + (offset & (u64::MAX >> 12))), (offset >> 32) as i32 >> 20)
}

/// (s, e) with a = 2^e·(1 + s)/(1 − s) and |s| < 0.172.
#[device]
fn reduce(a: (f64, f64)) -> ((f64, f64), i32) {
    let (m, exponent) = near_one(a.0);
    let m_low = a.1 * power_of_two_f64(-exponent.min(1022));
    let (sum, sum_low) = fast_two_sum_f64(1.0, m);
    (quotient(two_sum_f64(m - 1.0, m_low), (sum, sum_low + m_low)), exponent)
}

/// exponent·ln 2 + ln((1 + s)/(1 − s)).
#[device]
fn series(s: (f64, f64), exponent: i32) -> (f64, f64) {
    let whole = times(LN_2, exponent as f64);
    let u = s.0 * s.0;
    let (high, low) = fast_two_sum_f64(whole.0, 2.0 * s.0);
    (high, (low + (whole.1 + 2.0 * s.1)) + s.0 * u * log_tail(u))
}

/// ln x to 102 bits, for a positive normal x of up to 50 bits. It is for rare cases, so the series is a loop.
#[device]
pub(super) fn log_of_short(x: f64) -> (f64, f64) {
    let (m, exponent) = near_one(x);
    let (high, _) = quotient((m - 1.0, 0.0), (m + 1.0, 0.0));
    let product = two_product_f64(high, m + 1.0);
    let s = (high, ((m - 1.0 - product.0) - product.1) * reciprocal(m + 1.0));
    let u = multiply_f64(s, s);
    let mut series = (0.0, 0.0);
    for k in (0..LOG_SERIES.len()).rev() {
        series = horner_step(LOG_SERIES[k], u, series);
    }
    normalized(horner_step(scale_f64(LN_2_FULL, exponent as f64), s, series))
}
