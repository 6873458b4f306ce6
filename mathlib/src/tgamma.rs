//! The gamma function, with no help from another math library.
//!
//! Special values follow C's Annex F: ±0 gives ±∞; negative integers and −∞ give NaN; underflow keeps its sign. The
//! error limits are measured, and hold with a division that is 2.5 ulp off.

mod coefficients;

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use vulp::prelude::*;

use self::coefficients::{
    LN_2, LOG_3, RGAMMA_1, RGAMMA_1_F32, RGAMMA_2, RGAMMA_2_F32, SINC_2, STIRLING_OFFSET, exp_tail_f64, exp_tail_short,
    log_tail_f64, log_tail_short, rgamma_tail_f32, rgamma_tail_f64, sinc_tail_f64, sinc_tail_short, stirling_tail_f64,
    stirling_tail_short,
};
use crate::native::{narrow, widen};
use crate::pair::{
    add_f32, add_f64, add_small_f32, add_small_f64, divide_f32, divide_f64, fast_two_sum_f64, multiply_f64,
    nearest_f32, nearest_f64, one_plus_f32, one_plus_f64, pack_f32, pack_f64, power_of_two_f32, power_of_two_f64,
    scale_f32, scale_f64, two_product_f64, two_sum_f64, unpack_f32, unpack_f64,
};

/// Γ overflows from here on.
const OVERFLOW_F64: f64 = 172.0;
const OVERFLOW_F32: f32 = 36.0;
/// Γ rounds to zero below this, even next to a pole.
const UNDERFLOW_F64: f64 = -184.0;
const UNDERFLOW_F32: f32 = -42.0;
/// Below this exponent Γ(x) is 1/x to well past the last bit, so x can be scaled up and the result scaled to match.
const TINY_EXPONENT_F64: i32 = -70;
const TINY_EXPONENT_F32: i32 = -35;
/// Where the intervals of `stirling_tail_f64` and `stirling_tail_short` start.
const STIRLING_FROM_F64: f64 = 8.0;
const STIRLING_FROM_SHORT: f64 = 4.0;
/// Each factor of the f32 recurrence is scaled by 2 to this power, which keeps products up to 42! in range.
const FACTOR_EXPONENT: i32 = -4;

/// Γ(x), within 0.8 ulp whether or not the device flushes subnormals, and exact at the integers up to 23.
///
/// Below 8 in magnitude, steps to Γ(1 + f) with |f| ≤ ½ in at most nine trips; beyond, uses Stirling's formula. Either
/// gives a fraction of two pairs and a power of two, so nothing overflows early and the result is rounded once.
#[device]
pub fn tgamma_f64(x: f64) -> f64 {
    let floor = x.floor();
    if x.is_nan() || (x <= -1.0 && x == floor) {
        return f64::NAN;
    }
    let (significand, exponent) = unpack_f64(x);
    if x >= OVERFLOW_F64 || significand == 0.0 {
        return f64::INFINITY.copysign(x);
    }
    if x < UNDERFLOW_F64 {
        let odd = (0.5 * floor).floor() != 0.5 * floor;
        return f64::from_bits((odd as u64) << 63);
    }

    let (numerator, denominator, exponent) =
        if x.abs() < STIRLING_FROM_F64 { by_recurrence(significand, exponent) } else { by_stirling(x) };
    let (high, low) = divide_f64(numerator, denominator);
    pack_f64(high, low, exponent)
}

/// Γ(x), within 0.51 ulp, and exact at the integers up to 14.
///
/// Stirling's formula in plain f64, with short polynomials and no loop. Arguments below 4 in magnitude are stepped up
/// by four, and negative ones reflected.
#[device]
pub fn tgamma_f32(x: f32) -> f32 {
    let floor = x.floor();
    if x.is_nan() || (x <= -1.0 && x == floor) {
        return f32::NAN;
    }
    if x >= OVERFLOW_F32 || widen(x) == 0.0 {
        return f32::INFINITY.copysign(x);
    }

    // Γ(|x|) = Γ(y)/steps. The clamp changes only results that round to zero, whose sign comes from the sine.
    let x = widen(x);
    let magnitude = x.abs().min(1.0 - UNDERFLOW_F32 as f64);
    let (y, steps) = if magnitude < STIRLING_FROM_SHORT {
        // The four steps from |x| to |x| + 3, with the outer and the inner factors paired.
        let outer = magnitude * (magnitude + 3.0);
        (magnitude + 4.0, outer * (outer + 2.0))
    } else {
        (magnitude, 1.0)
    };
    let (offset, _) = STIRLING_OFFSET;
    let inverse = 1.0 / y;
    let gamma = exp_short((y - 0.5) * (log_short(y) - 1.0) + offset + inverse * stirling_tail_short(inverse * inverse));

    let (numerator, denominator) = if x < 0.0 {
        let f = reflect(x);
        let (sinc_2, _) = SINC_2;
        let u = f * f;
        (steps, gamma * magnitude * f * (1.0 + u * (sinc_2 + u * sinc_tail_short(u))))
    } else {
        (gamma, steps)
    };
    narrow(numerator / denominator)
}

/// Γ(x) in 32-bit types only, within 0.7 ulp whether or not the device flushes subnormals, and exact at the integers
/// up to 14.
///
/// Steps to Γ(1 + f) with |f| ≤ ½ over the whole range, which takes about |x| trips and 43 at most.
#[device]
pub fn tgamma_f32_narrow(x: f32) -> f32 {
    let floor = x.floor();
    if x.is_nan() || (x <= -1.0 && x == floor) {
        return f32::NAN;
    }
    let (significand, exponent) = unpack_f32(x);
    if x >= OVERFLOW_F32 || significand == 0.0 {
        return f32::INFINITY.copysign(x);
    }
    if x < UNDERFLOW_F32 {
        let odd = (0.5 * floor).floor() != 0.5 * floor;
        return f32::from_bits((odd as u32) << 31);
    }

    let lift = (TINY_EXPONENT_F32 - exponent).max(0);
    let x = significand * power_of_two_f32(exponent + lift);
    let (nearest, n) = nearest_f32(x);
    let f = x - nearest;
    let inner = add_small_f32(RGAMMA_2_F32, f * rgamma_tail_f32(f));
    let reciprocal = one_plus_f32(scale_f32(add_f32(RGAMMA_1_F32, scale_f32(inner, f)), f));

    let (mut factor, step, mut product) = if n > 0 { (x - 1.0, -1.0, (1.0, 0.0)) } else { (x, 1.0, reciprocal) };
    for _ in 0..(n - 1).abs() {
        product = scale_f32(product, factor * power_of_two_f32(FACTOR_EXPONENT));
        factor += step;
    }
    let (numerator, denominator) = if n > 0 { (product, reciprocal) } else { ((1.0, 0.0), product) };
    let (high, low) = divide_f32(numerator, denominator);
    pack_f32(high, low, lift - FACTOR_EXPONENT * (n - 1))
}

/// Γ(x) as a numerator, a denominator and a power of two, for an unpacked x with 0 < |x| < 8.
///
/// With x = n + f, Γ(x) is Γ(1 + f) times (x − 1)(x − 2)…(f + 1) if n > 0, and over x(x + 1)…f if not. Every factor is
/// exact, being no larger than x.
#[device]
fn by_recurrence(significand: f64, exponent: i32) -> ((f64, f64), (f64, f64), i32) {
    let lift = (TINY_EXPONENT_F64 - exponent).max(0);
    let x = significand * power_of_two_f64(exponent + lift);
    let (nearest, n) = nearest_f64(x);
    let f = x - nearest;
    let inner = add_small_f64(RGAMMA_2, f * rgamma_tail_f64(f));
    let reciprocal = one_plus_f64(scale_f64(add_f64(RGAMMA_1, scale_f64(inner, f)), f));

    let (mut factor, step, mut product) = if n > 0 { (x - 1.0, -1.0, (1.0, 0.0)) } else { (x, 1.0, reciprocal) };
    for _ in 0..(n - 1).abs() {
        product = scale_f64(product, factor);
        factor += step;
    }
    if n > 0 { (product, reciprocal, lift) } else { ((1.0, 0.0), product, lift) }
}

/// Γ(x) as a numerator, a denominator and a power of two, for 8 ≤ |x| ≤ 184.
///
/// ln Γ(|x|) reaches 775, and its absolute error becomes the result's relative error, so it is kept in pairs.
#[device]
fn by_stirling(x: f64) -> ((f64, f64), (f64, f64), i32) {
    let y = x.abs();
    let inverse = 1.0 / y;
    let correction = add_small_f64(STIRLING_OFFSET, inverse * stirling_tail_f64(inverse * inverse));
    let (high, low) = add_f64(scale_f64(add_small_f64(log_pair(y), -1.0), y - 0.5), correction);
    let (gamma, exponent) = exp_pair(high, low);
    if x > 0.0 {
        return (gamma, (1.0, 0.0), exponent);
    }

    let f = reflect(x);
    let square = two_product_f64(f, f);
    let (u, _) = square;
    let sinc = one_plus_f64(multiply_f64(square, add_small_f64(SINC_2, u * sinc_tail_f64(u))));
    ((1.0, 0.0), multiply_f64(gamma, multiply_f64(sinc, two_product_f64(f, y))), -exponent)
}

/// The f with |f| ≤ ½ and sin(πf) = sin(πx), exactly. For negative x, Γ(x) = 1/(Γ(|x|)·|x|·f·sin(πf)/(πf)).
#[device]
fn reflect(x: f64) -> f64 {
    let (nearest, n) = nearest_f64(x);
    if n & 1 == 0 { x - nearest } else { nearest - x }
}

/// (m, e) with y = m·2^e and √½ ≤ m < √2, for y ≥ 1.
#[device]
fn near_one(y: f64) -> (f64, f64) {
    let exponent = (y.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    (f64::from_bits(y.to_bits() - (exponent << 52)), exponent as i32 as f64)
}

/// ln y within 2^−64, for y ≥ 1: e·ln 2 plus an odd series in s = (m − 1)/(m + 1).
#[device]
fn log_pair(y: f64) -> (f64, f64) {
    let (m, exponent) = near_one(y);
    let s = divide_f64((m - 1.0, 0.0), fast_two_sum_f64(1.0, m));
    let square = multiply_f64(s, s);
    let (u, _) = square;
    let (high, low) = multiply_f64(square, add_small_f64(LOG_3, u * log_tail_f64(u)));
    let (series_high, series_low) = fast_two_sum_f64(2.0, high);
    let (ln_2_high, ln_2_low) = LN_2;
    add_f64((exponent * ln_2_high, exponent * ln_2_low), multiply_f64(s, (series_high, series_low + low)))
}

/// ln y within 2^−38, for y ≥ 1, by the method of `log_pair`.
#[device]
fn log_short(y: f64) -> f64 {
    let (m, exponent) = near_one(y);
    let s = (m - 1.0) / (m + 1.0);
    let u = s * s;
    let (log_3, _) = LOG_3;
    let (ln_2, _) = LN_2;
    exponent * ln_2 + s * (2.0 + u * (log_3 + u * log_tail_short(u)))
}

/// e^(high + low) as a pair good to 55 bits and a power of two k, from a series in r = high + low − k·ln 2.
#[device]
fn exp_pair(high: f64, low: f64) -> ((f64, f64), i32) {
    let (k, exponent) = nearest_f64(high * LOG2_E);
    let (ln_2_high, ln_2_low) = LN_2;
    let (r, r_low) = two_sum_f64(high - k * ln_2_high, low - k * ln_2_low);
    let (linear, linear_low) = fast_two_sum_f64(1.0, r);
    (add_small_f64((linear, linear_low + r_low * linear), r * r * exp_tail_f64(r)), exponent)
}

/// e^x to 32 bits, for |x| ≤ 150, by the method of `exp_pair`.
#[device]
fn exp_short(x: f64) -> f64 {
    let (k, exponent) = nearest_f64(x * LOG2_E);
    let (ln_2, _) = LN_2;
    let r = x - k * ln_2;
    (1.0 + r * (1.0 + r * exp_tail_short(r))) * power_of_two_f64(exponent)
}
