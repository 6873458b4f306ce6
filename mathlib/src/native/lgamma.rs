use vulp::prelude::*;

use super::arithmetic::{horner_step, limited, normalized, reciprocal, rounded, times};
use super::coefficients::{
    LGAMMA_1, LGAMMA_2, LGAMMA_3, SINC_2, SINC_4, STIRLING_OFFSET, lgamma_tail, sinc_tail, stirling_tail,
};
use super::log::log_precise;
use crate::pair::{
    add_f64, add_small_f64, fast_two_sum_f64, multiply_f64, nearest_f64, one_plus_f64, power_of_two_f64, scale_f64,
    two_product_f64, two_sum_f64, unpack_f64,
};

/// Where the interval of `stirling_tail` starts.
const STIRLING_FROM: f64 = 8.0;
/// Below this no f64 is near enough to a pole for |Γ| to be near 1, so the reflection formula does not cancel.
const REFLECTION_FROM: f64 = -20.0;
/// Below this exponent Γ(x) is 1/x to well past the last bit, so x can be scaled up and the result moved to match.
const TINY_EXPONENT: i32 = -70;
/// [`shrunk_lgamma`] is smaller by this factor, so that none of its terms overflows.
pub(super) const HEADROOM: f64 = 1024.0;

/// ln |Γ(x)|, within 0.7 ulp. Between −11 and −2, where it crosses zero, a result below 1 is within 0.7 ulp of 1.
///
/// From −20 to 8, steps to a series for ln Γ(2 + f) with |f| ≤ ½, in at most 21 trips. Beyond, uses Stirling's formula,
/// reflected for a negative x.
#[device]
pub fn lgamma_f64(x: f64) -> f64 {
    let (significand, _) = unpack_f64(x);
    if x.is_nan() {
        x
    } else if significand == 0.0 || x == f64::INFINITY || is_negative_integer(x) {
        f64::INFINITY
    } else {
        rounded(shrunk_lgamma(x)) * HEADROOM
    }
}

/// Whether x is one, or is −∞.
#[device]
pub(super) fn is_negative_integer(x: f64) -> bool {
    x <= -1.0 && x == x.floor()
}

/// ln |Γ(x)| over [`HEADROOM`], for a finite x that is not a pole.
#[device]
pub(super) fn shrunk_lgamma(x: f64) -> (f64, f64) {
    // The result is main + sign·ln(|product|·2^exponent), so that both methods share a logarithm.
    let (main, sign, product, exponent) =
        if x > REFLECTION_FROM && x < STIRLING_FROM { by_recurrence(x) } else { by_stirling(x) };
    let log = log_precise(times(product, 1.0_f64.copysign(product.0)), exponent);
    add_f64(main, times(log, sign * const { 1.0 / HEADROOM }))
}

/// With x = n + f, Γ(x) is Γ(2 + f) times (x − 1)(x − 2)…(f + 2) if n > 1, and over x(x + 1)…(f + 1) if not.
///
/// Every factor but f + 1, which is a pair, is no larger than x and so is exact.
#[device]
fn by_recurrence(x: f64) -> ((f64, f64), f64, (f64, f64), i32) {
    let (significand, exponent) = unpack_f64(x);
    let lift = (TINY_EXPONENT - exponent).max(0);
    let x = significand * power_of_two_f64(exponent + lift);
    let (nearest, n) = nearest_f64(x);
    let f = x - nearest;
    let rest = add_f64(LGAMMA_2, scale_f64(add_small_f64(LGAMMA_3, f * lgamma_tail(f)), f));
    let series = scale_f64(add_f64(LGAMMA_1, scale_f64(rest, f)), f);

    let (mut factor, sign, mut product, trips) =
        if n > 1 { (x - 1.0, 1.0, (1.0, 0.0), n - 2) } else { (x, -1.0, fast_two_sum_f64(1.0, f), 1 - n) };
    for _ in 0..trips {
        product = scale_f64(product, factor);
        factor -= sign;
    }
    (times(series, const { 1.0 / HEADROOM }), sign, normalized(product), -lift)
}

/// Stirling's formula for y = |x|. With f the distance to an integer, |Γ(−y)| = 1/(Γ(y)·y·f·sin(πf)/(πf)).
#[device]
fn by_stirling(x: f64) -> ((f64, f64), f64, (f64, f64), i32) {
    let y = x.abs();
    let shrink = const { 1.0 / HEADROOM };
    let inverse = reciprocal(limited(y, 1e30));
    let correction = add_small_f64(STIRLING_OFFSET, inverse * stirling_tail(inverse * inverse));
    let log = add_small_f64(log_precise((y, 0.0), 0), -1.0);
    let main = horner_step(times(correction, shrink), times(two_sum_f64(y, -0.5), shrink), log);
    if x > 0.0 {
        return (main, 1.0, (1.0, 0.0), 0);
    }

    let fraction = y - y.floor();
    let f = if fraction > 0.5 { 1.0 - fraction } else { fraction };
    let u = two_product_f64(f, f);
    let sinc = one_plus_f64(multiply_f64(u, horner_step(SINC_2, u, add_small_f64(SINC_4, u.0 * sinc_tail(u.0)))));
    (times(main, -1.0), -1.0, multiply_f64(sinc, two_product_f64(f, y)), 0)
}
