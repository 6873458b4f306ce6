//! The logarithm of the gamma function.

use vulp::prelude::*;

use super::arithmetic::reciprocal;
use super::coefficients::{
    LGAMMA_1, LGAMMA_2, LGAMMA_3, SINC_2, SINC_4, STIRLING_OFFSET, lgamma_tail, sinc_tail, stirling_tail,
};
use super::log::log_precise;
use super::words::{clamp_magnitude, is_below};
use crate::format::{nearest, power_of_two, unpack};
use crate::pair::{
    Pair, add_ordered, add_small, fast_two_sum, normalized, one_plus, pair, rounded, scale, two_product,
};

/// Where the interval of `stirling_tail` starts.
const STIRLING_FROM: f64 = 8.0;
/// Below this no f64 is near enough to a pole for |Γ| to be near 1, so the reflection formula does not cancel.
const REFLECTION_FROM: f64 = -20.0;
/// Below this exponent Γ(x) is 1/x to well past the last bit, so x can be scaled up and the result moved to match.
const TINY_EXPONENT: i32 = -70;
/// [`scaled_lgamma`] is smaller by this factor, so that none of its terms overflows.
pub(super) const HEADROOM: f64 = 1024.0;
const SHRINK: f64 = 1.0 / HEADROOM;

/// The number main·`HEADROOM` + sign·ln(|product|·2^exponent). Both methods give this form, so they share a logarithm.
#[device]
struct Terms {
    main: Pair<f64>,
    sign: f64,
    product: Pair<f64>,
    exponent: i32,
}

/// ln |Γ(x)|, within 0.7 ulp. Between −11 and −2, where it crosses zero, a result below 1 is within 0.7 ulp of 1.
///
/// From −20 to 8, steps to a series for ln Γ(2 + f) with |f| ≤ ½, in at most 21 iterations. Beyond, uses Stirling's
/// formula, reflected for a negative x.
#[device]
pub fn lgamma_f64(x: f64) -> f64 {
    let (significand, _) = unpack(x);
    if x.is_nan() {
        x
    } else if significand == 0.0 || x == f64::INFINITY || is_negative_integer(x) {
        f64::INFINITY
    } else {
        rounded(scaled_lgamma(x)) * HEADROOM
    }
}

/// Whether x is one, or is −∞.
#[device]
pub(super) fn is_negative_integer(x: f64) -> bool {
    x <= -1.0 && x == x.floor()
}

/// ln |Γ(x)| over [`HEADROOM`], for a finite x that is not a pole.
#[device]
pub(super) fn scaled_lgamma(x: f64) -> Pair<f64> {
    let limit = if x.is_sign_negative() { -REFLECTION_FROM } else { STIRLING_FROM };
    let terms = if is_below(x, limit) { by_recurrence(x) } else { by_stirling(x) };
    let log = log_precise(terms.product.high.abs(), terms.exponent);
    let log = pair(log.high, log.low + terms.product.low * reciprocal(terms.product.high));
    terms.main + scale(log, terms.sign * SHRINK)
}

/// With x = n + f, Γ(x) is Γ(2 + f) times (x − 1)(x − 2)…(f + 2) if n > 1, and over x(x + 1)…(f + 1) if not.
///
/// Every factor but f + 1, which is a pair, is no larger than x and so is exact.
#[device]
fn by_recurrence(x: f64) -> Terms {
    let (significand, exponent) = unpack(x);
    let scaling = (TINY_EXPONENT - exponent).max(0);
    let x = significand * power_of_two::<f64>(exponent + scaling);
    let (whole, n) = nearest(x);
    let f = x - whole;
    let rest = add_ordered(LGAMMA_2, add_small(LGAMMA_3, f * lgamma_tail(f)) * f);
    let series = add_ordered(LGAMMA_1, rest * f) * f;

    let (mut factor, sign, mut product, count) =
        if n > 1 { (x - 1.0, 1.0, pair(1.0, 0.0), n - 2) } else { (x, -1.0, fast_two_sum(1.0, f), 1 - n) };
    for _ in 0..count {
        product = product * factor;
        factor -= sign;
    }
    Terms { main: scale(series, SHRINK), sign, product: normalized(product), exponent: -scaling }
}

/// Stirling's formula for y = |x|. With f the distance to an integer, |Γ(−y)| = 1/(Γ(y)·y·f·sin(πf)/(πf)).
#[device]
fn by_stirling(x: f64) -> Terms {
    let y = x.abs();
    let inverse = reciprocal(clamp_magnitude(y, 1e30));
    let correction = add_small(STIRLING_OFFSET, inverse * stirling_tail(inverse * inverse));
    let log = add_small(log_precise(y, 0), -1.0);
    let main = scale(correction, SHRINK) + scale(fast_two_sum(y, -0.5), SHRINK) * log;
    if x.is_sign_positive() {
        return Terms { main, sign: 1.0, product: pair(1.0, 0.0), exponent: 0 };
    }

    let fraction = y - y.floor();
    let f = if fraction > 0.5 { 1.0 - fraction } else { fraction };
    let u = two_product(f, f);
    let sinc = one_plus(u * add_ordered(SINC_2, u * add_small(SINC_4, u.high * sinc_tail(u.high))));
    Terms { main: scale(main, -1.0), sign: -1.0, product: sinc * two_product(f, y), exponent: 0 }
}
