//! The complementary error function.

use vulp::prelude::*;

use super::arithmetic::{add_exact_product, quotient, round_scaled};
use super::coefficients::{erfc_piece, erfc_tail};
use super::exp::reduce_pair;
use super::expm1::{exp_precise, inverse_power};
use super::words::{clamp_magnitude, high_word, times_power_of_two};
use crate::pair::{Pair, add_small, fast_two_sum, normalized, pair, rounded, two_product, two_sum};

/// From here on, erfc x rounds to zero.
const UNDERFLOW: f64 = 28.0;

/// 1 − erf x, within 0.85 ulp.
///
/// It is e^(−x²)·w times a polynomial in w = 1/(|x| + 1), whose coefficients |x| selects. For a negative x, that is taken
/// from 2.
#[device]
pub fn erfc_f64(x: f64) -> f64 {
    let z = clamp_magnitude(x, UNDERFLOW);
    let result = scaled_erfc(pair(z, 0.0), two_product(z, z), 0);
    if x.is_nan() { x } else { result }
}

/// 2^exponent·erfc z, for |z| ≤ 28, given z² too.
#[device]
pub(super) fn scaled_erfc(z: Pair<f64>, square: Pair<f64>, exponent: i32) -> f64 {
    let (gaussian, k) = exp_precise(reduce_pair(negated(square)));
    let is_negative = z.high.is_sign_negative();
    let tail = normalized(gaussian) * erfc_over_gaussian(if is_negative { negated(z) } else { z });
    if is_negative {
        // The 2 is scaled by 2^−k, so that the tail need not be.
        let k = k.max(-200);
        let difference = add_small(pair(inverse_power(k - 1), -tail.low), -tail.high);
        times_power_of_two(rounded(difference), k + exponent)
    } else {
        round_scaled(tail, k + exponent)
    }
}

/// e^(z²)·erfc z to 56 bits and normalized, for z from 0 to 28.
#[device]
pub(super) fn erfc_over_gaussian(z: Pair<f64>) -> Pair<f64> {
    let sum = two_sum(z.high, 1.0);
    let w = quotient(pair(1.0, 0.0), pair(sum.high, sum.low + z.low));

    let word = high_word(z.high);
    let (centre, value, slope) = erfc_piece(word);
    let short = w.high - centre;
    let v = short + w.low;
    // The centre and the slope are so short that this is exact.
    let linear = add_exact_product(short, slope, value);
    let rest = w.low * slope + v * erfc_tail(v, word);

    let product = two_product(linear, w.high);
    fast_two_sum(product.high, (product.low + linear * w.low) + rest * rounded(w))
}

#[device]
fn negated(a: Pair<f64>) -> Pair<f64> {
    pair(-a.high, -a.low)
}
