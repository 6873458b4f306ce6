//! The hyperbolic tangent.
//!
//! Each step waits for the one before, which is what a CPU spends its time on. So this has a quotient of its own, whose
//! seed does not wait for the exponential.

use vulp::prelude::*;

use super::arithmetic::{LINEAR_BELOW, add_exact_product, rough_reciprocal_f32};
use super::exp::{Reduced, reduce};
use super::expm1::{HIGH_BITS, TO_30_PLACES, exp_precise};
use super::words::{
    EXPONENT_SHIFT, from_high_word, high_word, high_word_to_f32, is_below, short_from_f32, times_power_of_two,
};
use crate::format::power_of_two;
use crate::pair::{Pair, pair, rounded};

/// From here on, tanh x rounds to 1.
const SATURATED: f64 = 20.0;

/// tanh x, within 0.7 ulp.
///
/// With e^(2|x|) = 2^k·E, it is (E − 2^−k)/(E + 2^−k), in pairs. Where 2^−k is too small to add to the high part of E,
/// it is (E − 2·2^−k)/E.
#[device]
pub fn tanh_f64(x: f64) -> f64 {
    let twice = if is_below(x, SATURATED) { times_power_of_two(x.abs(), 1) } else { 2.0 * SATURATED };
    let reduced = reduce(twice);
    let (power, k) = exp_precise(reduced);

    let offset_word = high_word(1.0) - ((k as u32) << EXPONENT_SHIFT);
    let fits = k <= HIGH_BITS;
    let offset = from_high_word(if fits { offset_word } else { 0 });
    let low_offset = from_high_word(if fits { 0 } else { offset_word + (1 << EXPONENT_SHIFT) });
    let dividend = pair(power.high - offset, power.low - low_offset);
    let divisor = pair(power.high + offset, power.low);
    let result = seeded_quotient(dividend, divisor, rough_inverse_of_divisor(reduced));
    if is_below(x, LINEAR_BELOW) || x.is_nan() { x } else { result.copysign(x) }
}

/// 1/(E + 2^−k) to 17 bits, from four terms of the series of e^r in f32.
#[device]
fn rough_inverse_of_divisor(reduced: Reduced) -> f64 {
    // An integer this short converts exactly.
    let count = (reduced.r.high + TO_30_PLACES).to_bits() as i32 >> 7;
    let r = count as f32 * power_of_two::<f32>(-23);
    let series = (1.0 + r) + r * r * (0.5 + r * const { 1.0 / 6.0 });
    let divisor = high_word_to_f32(reduced.factor) * series + power_of_two::<f32>(-reduced.exponent);
    short_from_f32(rough_reciprocal_f32(divisor))
}

/// a/b, given 1/b to 17 bits: a short quotient from that seed, corrected by its remainder.
#[device]
fn seeded_quotient(a: Pair<f64>, b: Pair<f64>, seed: f64) -> f64 {
    let short = from_high_word(high_word(rounded(a) * seed));
    let short_divisor = from_high_word(high_word(b.high));
    let divisor_rest = (b.high - short_divisor) + b.low;
    let remainder = (add_exact_product(-short, short_divisor, a.high) + a.low) - short * divisor_rest;

    // With u = 1 − e, the factor is 1 + e + e², which gives 50 bits.
    let u = rounded(b) * seed;
    let inverse = seed * (3.0 + u * (u - 3.0));
    short + remainder * inverse
}
