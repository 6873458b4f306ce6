//! The natural logarithm, and its forms in pairs that other functions share.

use std::f64::consts::FRAC_1_SQRT_2;

use vulp::prelude::*;

use super::arithmetic::{add_exact_product, quotient, reciprocal, shortfall, sum_with_exact_product};
use super::coefficients::{LN_2_FULL, LN_2_PARTS, LOG_SERIES, QUARTER_BOUNDS, log_precise_tail, log_tail};
use super::exp::quarter_power;
use super::words::{EXPONENT_SHIFT, high_word, is_below, leading_bits, normal_magnitude, times_power_of_two};
use crate::format::power_of_two;
use crate::pair::{Pair, fast_two_sum, normalized, pair, rounded};

const THIRD: f64 = 1.0 / 3.0;

/// ln x, within 0.6 ulp.
///
/// With x = m·2^e and √½ ≤ m < √2, it is e·ln 2 plus an odd series in s = (m − 1)/(m + 1), whose first term is a pair.
#[device]
pub fn log_f64(x: f64) -> f64 {
    let (magnitude, exponent) = normal_magnitude(x);
    with_log_special_values(rounded(log_scaled(magnitude, exponent)), x, magnitude)
}

/// ln x times a constant whose high part has 27 bits, which adds up to 0.04 ulp to the error of [`log_f64()`].
#[device]
pub(super) fn log_times(x: f64, factor: Pair<f64>) -> f64 {
    let (magnitude, exponent) = normal_magnitude(x);
    let log = log_scaled(magnitude, exponent);
    let short = leading_bits(log.high);
    let rest = short * factor.low + ((log.high - short) + log.low) * rounded(factor);
    with_log_special_values(add_exact_product(short, factor.high, rest), x, magnitude)
}

/// `result`, unless x is zero, negative, infinite or NaN. `magnitude` is what [`normal_magnitude()`] gives for it.
#[device]
fn with_log_special_values(result: f64, x: f64, magnitude: f64) -> f64 {
    let is_zero = high_word(magnitude) == 0;
    let special = if x.is_sign_negative() { f64::NAN } else { x };
    let special = if is_zero { f64::NEG_INFINITY } else { special };
    if high_word(x) < high_word(f64::INFINITY) && !is_zero { result } else { special }
}

/// ln(x·2^exponent) to 56 bits, for a positive normal x. The low part is up to 1% of the high one.
#[device]
pub(super) fn log_scaled(x: f64, exponent: i32) -> Pair<f64> {
    let (m, carry) = split_from(x, FRAC_1_SQRT_2);
    let (s, estimate) = difference_over_sum(m, 1.0);
    log_reduced(s, estimate, exponent + carry)
}

/// [`log_scaled`] for a pair a ≥ 2^−1000.
#[device]
pub(super) fn log_pair(a: Pair<f64>, exponent: i32) -> Pair<f64> {
    let (m, carry) = split_from(a.high, FRAC_1_SQRT_2);
    let m_low = a.low * power_of_two::<f64>(-carry.min(1022));
    let sum = fast_two_sum(1.0, m);
    let s = quotient(pair(m - 1.0, m_low), pair(sum.high, sum.low + m_low));
    log_reduced(s, rounded(s), exponent + carry)
}

/// [`log_scaled`] to 68 bits, and normalized.
///
/// With p the nearest of the factors that stand for 2^(n/4) in the exponential, it is ln p + 2·atanh s, where
/// s = (x − p)/(x + p) is below 0.044. So only two terms of the series need pairs.
#[device]
pub(super) fn log_precise(x: f64, exponent: i32) -> Pair<f64> {
    let (m, carry) = split_from(x, QUARTER_BOUNDS.0);
    let quarters = !is_below(m, QUARTER_BOUNDS.1) as i32
        + !is_below(m, QUARTER_BOUNDS.2) as i32
        + !is_below(m, QUARTER_BOUNDS.3) as i32;
    let (factor, factor_rest) = quarter_power(quarters);
    let (s, estimate) = difference_over_sum(m, factor);
    let series = precise_atanh(s, estimate);

    let n = (4 * (exponent + carry) + quarters) as f64;
    let sum = sum_with_exact_product(series.high, 2.0, n * const { 0.25 * LN_2_PARTS.0 });
    let low = add_exact_product(n, const { 0.25 * LN_2_PARTS.1 }, -factor_rest) + sum.low;
    fast_two_sum(sum.high, add_exact_product(series.low, 2.0, low))
}

/// atanh s to 69 bits, from what [`difference_over_sum`] gives. s³/3 is an exact product of short floats, and the rest.
#[device]
fn precise_atanh(s: Pair<f64>, estimate: f64) -> Pair<f64> {
    let u = estimate * estimate;
    let square = leading_bits(u);
    let square_rest = add_exact_product(s.high, s.high, -square) + s.low * (s.high + estimate);
    let third = leading_bits(s.high * THIRD);
    let third_rest = (add_exact_product(third, -3.0, s.high) + s.low) * THIRD;

    let sum = sum_with_exact_product(third, square, s.high);
    let rest = third * square_rest + u * (third_rest + estimate * u * log_precise_tail(u));
    pair(sum.high, sum.low + (s.low + rest))
}

/// (m, e) with x = m·2^e and `start` ≤ m < 2·`start`, for a positive normal x. Only the high word of `start` counts.
#[device]
fn split_from(x: f64, start: f64) -> (f64, i32) {
    let exponent = high_word(x).wrapping_sub(high_word(start)) as i32 >> EXPONENT_SHIFT;
    (times_power_of_two(x, -exponent), exponent)
}

/// (m − p)/(m + p), for a p of 21 bits within a factor of 1.5 of m: as [`quotient()`] gives it, and to 50 bits.
#[device]
fn difference_over_sum(m: f64, p: f64) -> (Pair<f64>, f64) {
    let difference = m - p;
    let inverse = reciprocal(m + p);
    let estimate = difference * inverse;
    let short = leading_bits(estimate);

    // The divisor is 2p plus the difference, which is in two parts so that each product is exact.
    let leading = leading_bits(difference);
    let remainder = add_exact_product(-short, times_power_of_two(p, 1), difference);
    let remainder = add_exact_product(-short, leading, remainder);
    let remainder = add_exact_product(-short, difference - leading, remainder);
    (pair(short, remainder * inverse), estimate)
}

/// exponent·ln 2 + ln((1 + s)/(1 − s)), given an estimate of s too, with which the series need not wait for s.
#[device]
fn log_reduced(s: Pair<f64>, estimate: f64, exponent: i32) -> Pair<f64> {
    let e = exponent as f64;
    let nearest = rounded(s);
    let cube = nearest * (nearest * nearest);
    let sum = sum_with_exact_product(s.high, 2.0, e * LN_2_PARTS.0);
    let low = add_exact_product(s.low, 2.0, add_exact_product(e, LN_2_PARTS.1, sum.low));
    pair(sum.high, low + cube * log_tail(estimate * estimate))
}

/// ln x to 102 bits, for a positive normal x of up to 50 bits. It is for rare cases, so the series is a loop.
#[device]
pub(super) fn log_of_short(x: f64) -> Pair<f64> {
    let (m, exponent) = split_from(x, FRAC_1_SQRT_2);
    let high = rounded(quotient(pair(m - 1.0, 0.0), pair(m + 1.0, 0.0)));
    let s = pair(high, shortfall(high, m + 1.0, m - 1.0) * reciprocal(m + 1.0));

    let u = s * s;
    let mut series = pair(0.0, 0.0);
    for k in (0..LOG_SERIES.len()).rev() {
        series = LOG_SERIES[k] + u * series;
    }
    normalized(LN_2_FULL * exponent as f64 + s * series)
}
