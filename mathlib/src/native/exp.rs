//! The exponential, and the steps of it that other functions share.

use vulp::prelude::*;

use super::arithmetic::{add_exact_product, round_scaled};
use super::coefficients::{LN_2_PARTS, QUARTER_POWERS, SHORT_LOG2_E, exp_tail};
use super::words::{is_below, leading_bits, times_power_of_two};
use crate::format::Format;
use crate::pair::{Pair, pair, rounded};

/// Below this, e^x and 2^x are normal.
const IN_RANGE: f64 = 708.0;
/// Past this, they are far out of range either way, and their exponents still fit 11 bits.
pub(super) const OUT_OF_RANGE: f64 = 1100.0;

/// The number 2^exponent·factor·e^r, where the factor has 21 bits and is from 1 to 1.7, and |r| ≤ 0.0868.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Reduced {
    pub(super) exponent: i32,
    pub(super) factor: f64,
    /// Its low part is below 2^−20.
    pub(super) r: Pair<f64>,
}

/// e^x, within 0.8 ulp.
///
/// Splits x into n·(ln 2)/4 + r, then scales a polynomial in r by 2^(n/4).
#[device]
pub fn exp_f64(x: f64) -> f64 {
    exp_reduced(reduce(x), x)
}

/// e^x as a [`Reduced`], for |x| ≤ 1100. Both parts of ln 2 are short, so the high part of r is exact.
#[device]
pub(super) fn reduce(x: f64) -> Reduced {
    let (n, quarters) = nearest_product(leading_bits(x), const { 4.0 * SHORT_LOG2_E });
    let (factor, rest) = quarter_power(quarters);
    let high = add_exact_product(n, const { -0.25 * LN_2_PARTS.0 }, x);
    let low = add_exact_product(n, const { -0.25 * LN_2_PARTS.1 }, rest);
    Reduced { exponent: quarters >> 2, factor, r: pair(high, low) }
}

/// [`reduce()`] for a pair.
#[device]
pub(super) fn reduce_pair(x: Pair<f64>) -> Reduced {
    let Reduced { exponent, factor, r } = reduce(x.high);
    Reduced { exponent, factor, r: pair(r.high, r.low + x.low) }
}

/// The integer nearest an exact product a·b that is below 2^31, as a float and as an integer.
#[device]
pub(super) fn nearest_product(a: f64, b: f64) -> (f64, i32) {
    let shifted = add_exact_product(a, b, f64::ROUNDER);
    (shifted - f64::ROUNDER, shifted.to_bits() as i32)
}

/// The entry of `QUARTER_POWERS` for the last two bits of `quarters`. Selects cost a CPU less than a load.
#[device]
pub(super) fn quarter_power(quarters: i32) -> (f64, f64) {
    let is_odd = quarters & 1 != 0;
    let lower = if is_odd { const { QUARTER_POWERS[1] } } else { const { QUARTER_POWERS[0] } };
    let upper = if is_odd { const { QUARTER_POWERS[3] } } else { const { QUARTER_POWERS[2] } };
    if quarters & 2 != 0 { upper } else { lower }
}

/// The f64 nearest e^x or 2^x, from its reduced form. That may be anything where x is out of range or NaN.
#[device]
pub(super) fn exp_reduced(reduced: Reduced, x: f64) -> f64 {
    let r = rounded(reduced.r);
    let power = pair(reduced.factor, reduced.factor * (r + r * r * exp_tail(r)));
    let sum = rounded(power);
    if is_below(x, IN_RANGE) {
        times_power_of_two(sum, reduced.exponent)
    } else if is_below(x, OUT_OF_RANGE) {
        round_scaled(power, reduced.exponent)
    } else if x < 0.0 {
        0.0
    } else {
        x + f64::INFINITY
    }
}
