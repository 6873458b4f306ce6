//! The gamma function that goes with libclc, whose own is too far off. It needs no help from another math library.
//!
//! Special values follow C's Annex F: ±0 gives ±∞; negative integers and −∞ give NaN; underflow keeps its sign. The
//! error limits are measured, and hold with a division that is 2.5 ulp off.

mod coefficients;

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use vulp::prelude::*;

use self::coefficients::*;
use crate::format::{Format, nearest, pack, power_of_two, unpack};
use crate::native::{narrow, widen};
use crate::pair::{Pair, add_small, divide, fast_two_sum, one_plus, pair, two_product, two_sum};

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

/// The number (numerator/denominator)·2^exponent. In this form nothing overflows early, and the result is rounded once.
#[device]
struct Fraction {
    numerator: Pair<f64>,
    denominator: Pair<f64>,
    exponent: i32,
}

/// Γ(x), within 0.8 ulp whether or not the device flushes subnormals, and exact at the integers up to 23.
///
/// Below 8 in magnitude, steps to Γ(1 + f) with |f| ≤ ½ in at most nine iterations. Beyond, uses Stirling's formula.
#[device]
pub fn tgamma_f64(x: f64) -> f64 {
    let floor = x.floor();
    if is_undefined(x, floor) {
        return f64::NAN;
    }
    let (significand, exponent) = unpack(x);
    if x >= OVERFLOW_F64 || significand == 0.0 {
        return f64::INFINITY.copysign(x);
    }
    if x < UNDERFLOW_F64 {
        return f64::from_bits((is_odd(floor) as u64) << 63);
    }

    let fraction = if x.abs() < STIRLING_FROM_F64 { by_recurrence(significand, exponent) } else { by_stirling(x) };
    let quotient = divide(fraction.numerator, fraction.denominator);
    pack(quotient.high, quotient.low, fraction.exponent)
}

/// Γ(x), within 0.51 ulp, and exact at the integers up to 14.
///
/// Stirling's formula in plain f64, with short polynomials and no loop. Arguments below 4 in magnitude are stepped up
/// by four, and negative ones reflected.
#[device]
pub fn tgamma_f32(x: f32) -> f32 {
    if is_undefined(x, x.floor()) {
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
    let inverse = 1.0 / y;
    let leading = (y - 0.5) * (log_short(y) - 1.0) + STIRLING_OFFSET.high;
    let gamma = exp_short(leading + inverse * stirling_tail_short(inverse * inverse));

    let (numerator, denominator) = if x < 0.0 {
        let f = reflect(x);
        let u = f * f;
        (steps, gamma * magnitude * f * (1.0 + u * (SINC_2.high + u * sinc_tail_short(u))))
    } else {
        (gamma, steps)
    };
    narrow(numerator / denominator)
}

/// Γ(x) in 32-bit types only, within 0.7 ulp whether or not the device flushes subnormals, and exact at the integers
/// up to 14.
///
/// Steps to Γ(1 + f) with |f| ≤ ½ over the whole range, which takes about |x| iterations and 43 at most.
#[device]
pub fn tgamma_f32_narrow(x: f32) -> f32 {
    let floor = x.floor();
    if is_undefined(x, floor) {
        return f32::NAN;
    }
    let (significand, exponent) = unpack(x);
    if x >= OVERFLOW_F32 || significand == 0.0 {
        return f32::INFINITY.copysign(x);
    }
    if x < UNDERFLOW_F32 {
        return f32::from_bits((is_odd(floor) as u32) << 31);
    }

    // The method of `by_recurrence`, with scaled factors.
    let scaling = (TINY_EXPONENT_F32 - exponent).max(0);
    let x = significand * power_of_two::<f32>(exponent + scaling);
    let (whole, n) = nearest(x);
    let f = x - whole;
    let inner = add_small(RGAMMA_2_F32, f * rgamma_tail_f32(f));
    let reciprocal = one_plus((RGAMMA_1_F32 + inner * f) * f);

    let (mut factor, step, mut product) = if n > 0 { (x - 1.0, -1.0, pair(1.0, 0.0)) } else { (x, 1.0, reciprocal) };
    for _ in 0..(n - 1).abs() {
        product = product * (factor * power_of_two::<f32>(FACTOR_EXPONENT));
        factor += step;
    }
    let (numerator, denominator) = if n > 0 { (product, reciprocal) } else { (pair(1.0, 0.0), product) };
    let quotient = divide(numerator, denominator);
    pack(quotient.high, quotient.low, scaling - FACTOR_EXPONENT * (n - 1))
}

/// Whether x is NaN, a negative integer or −∞.
#[device]
fn is_undefined<T: Float>(x: T, floor: T) -> bool {
    x.is_nan() || (x <= -T::ONE && x == floor)
}

/// Whether an integer is odd. Γ of a negative x is negative just where its floor is.
#[device]
fn is_odd<T: Format>(whole: T) -> bool {
    (T::HALF * whole).floor() != T::HALF * whole
}

/// Γ(x), for an unpacked x with 0 < |x| < 8.
///
/// With x = n + f, Γ(x) is Γ(1 + f) times (x − 1)(x − 2)…(f + 1) if n > 0, and over x(x + 1)…f if not. Every factor is
/// exact, being no larger than x.
#[device]
fn by_recurrence(significand: f64, exponent: i32) -> Fraction {
    let scaling = (TINY_EXPONENT_F64 - exponent).max(0);
    let x = significand * power_of_two::<f64>(exponent + scaling);
    let (whole, n) = nearest(x);
    let f = x - whole;
    // The series of 1/Γ(1 + f).
    let inner = add_small(RGAMMA_2, f * rgamma_tail_f64(f));
    let reciprocal = one_plus((RGAMMA_1 + inner * f) * f);

    let (mut factor, step, mut product) = if n > 0 { (x - 1.0, -1.0, pair(1.0, 0.0)) } else { (x, 1.0, reciprocal) };
    for _ in 0..(n - 1).abs() {
        product = product * factor;
        factor += step;
    }
    if n > 0 {
        Fraction { numerator: product, denominator: reciprocal, exponent: scaling }
    } else {
        Fraction { numerator: pair(1.0, 0.0), denominator: product, exponent: scaling }
    }
}

/// Γ(x), for 8 ≤ |x| ≤ 184.
///
/// ln Γ(|x|) reaches 775, and its absolute error becomes the result's relative error, so it is kept in pairs.
#[device]
fn by_stirling(x: f64) -> Fraction {
    let y = x.abs();
    let inverse = 1.0 / y;
    let correction = add_small(STIRLING_OFFSET, inverse * stirling_tail_f64(inverse * inverse));
    let log_gamma = add_small(log_pair(y), -1.0) * (y - 0.5) + correction;
    let (gamma, exponent) = exp_pair(log_gamma);
    if x > 0.0 {
        return Fraction { numerator: gamma, denominator: pair(1.0, 0.0), exponent };
    }

    let f = reflect(x);
    let u = two_product(f, f);
    let sinc = one_plus(u * add_small(SINC_2, u.high * sinc_tail_f64(u.high)));
    Fraction { numerator: pair(1.0, 0.0), denominator: gamma * (sinc * two_product(f, y)), exponent: -exponent }
}

/// The f with |f| ≤ ½ and sin(πf) = sin(πx), exactly. For negative x, Γ(x) = 1/(Γ(|x|)·|x|·f·sin(πf)/(πf)).
#[device]
fn reflect(x: f64) -> f64 {
    let (whole, n) = nearest(x);
    if n & 1 == 0 { x - whole } else { whole - x }
}

/// (m, e) with y = m·2^e and √½ ≤ m < √2, for y ≥ 1.
#[device]
fn near_one(y: f64) -> (f64, f64) {
    let exponent = (y.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    (f64::from_bits(y.to_bits() - (exponent << 52)), exponent as i32 as f64)
}

/// ln y within 2^−64, for y ≥ 1: e·ln 2 plus an odd series in s = (m − 1)/(m + 1).
#[device]
fn log_pair(y: f64) -> Pair<f64> {
    let (m, exponent) = near_one(y);
    let s = divide(pair(m - 1.0, 0.0), fast_two_sum(1.0, m));
    let u = s * s;
    let rest = u * add_small(LOG_3, u.high * log_tail_f64(u.high));
    let series = fast_two_sum(2.0, rest.high);
    pair(exponent * LN_2.high, exponent * LN_2.low) + s * pair(series.high, series.low + rest.low)
}

/// ln y within 2^−38, for y ≥ 1, by the method of `log_pair`.
#[device]
fn log_short(y: f64) -> f64 {
    let (m, exponent) = near_one(y);
    let s = (m - 1.0) / (m + 1.0);
    let u = s * s;
    exponent * LN_2.high + s * (2.0 + u * (LOG_3.high + u * log_tail_short(u)))
}

/// (p, k) with e^x = p·2^k to 55 bits, from a series in r = x − k·ln 2.
#[device]
fn exp_pair(x: Pair<f64>) -> (Pair<f64>, i32) {
    let (k, exponent) = nearest(x.high * LOG2_E);
    let r = two_sum(x.high - k * LN_2.high, x.low - k * LN_2.low);
    let sum = fast_two_sum(1.0, r.high);
    let linear = pair(sum.high, sum.low + r.low * sum.high);
    (add_small(linear, r.high * r.high * exp_tail_f64(r.high)), exponent)
}

/// e^x to 32 bits, for |x| ≤ 150, by the method of `exp_pair`.
#[device]
fn exp_short(x: f64) -> f64 {
    let (k, exponent) = nearest(x * LOG2_E);
    let r = x - k * LN_2.high;
    (1.0 + r * (1.0 + r * exp_tail_short(r))) * power_of_two::<f64>(exponent)
}
