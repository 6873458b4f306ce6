//! Logarithms.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use vulp::prelude::*;

use super::coefficients::log_tail;
use crate::format::power_of_two;

/// 2 to this power makes every subnormal normal.
const SUBNORMAL_SCALING: i32 = 23;

/// ln x, within 1.2 ulp.
///
/// Splits x into (1 + f)·2^e with 1 + f between √½ and √2, and adds e·ln 2 to a polynomial in f.
#[device]
pub fn ln_f32(x: f32) -> f32 {
    let (f, exponent) = split(x);
    with_special_values(x, exponent.mul_add(LN_2, ln_1p_reduced(f)))
}

/// log₂ x by the method of [`ln_f32`], within 2.2 ulp, and exact at the powers of two.
#[device]
pub fn log2_f32(x: f32) -> f32 {
    let (f, exponent) = split(x);
    with_special_values(x, ln_1p_reduced(f).mul_add(LOG2_E, exponent))
}

/// ln(1 + x), within 1.8 ulp.
///
/// The method of [`ln_f32`], but the rounded 1 + x only chooses e, and f comes from x itself.
#[device]
pub fn ln_1p_f32(x: f32) -> f32 {
    let sum = 1.0 + x;
    let (rounded_f, exponent) = split_normal(sum);
    let scale = power_of_two::<f32>(-exponent);
    // Past 2^24 the 1 no longer matters, and further on `scale` leaves the normal range.
    let f = if exponent > 24 { rounded_f } else { x.mul_add(scale, scale - 1.0) };
    with_special_values(sum, (exponent as f32).mul_add(LN_2, ln_1p_reduced(f))).copysign(x)
}

/// (f, e) with x = (1 + f)·2^e and √½ ≤ 1 + f < √2, for a positive finite x.
#[device]
fn split(x: f32) -> (f32, f32) {
    let (normal, scaling) =
        if x < f32::MIN_POSITIVE { (x * const { (1 << SUBNORMAL_SCALING) as f32 }, SUBNORMAL_SCALING) } else { (x, 0) };
    let (f, exponent) = split_normal(normal);
    (f, (exponent - scaling) as f32)
}

/// [`split`] for a normal x.
#[device]
fn split_normal(x: f32) -> (f32, i32) {
    let exponent = x.to_bits().wrapping_sub(const { FRAC_1_SQRT_2.to_bits() }) as i32 >> 23;
    (f32::from_bits(x.to_bits().wrapping_sub((exponent as u32) << 23)) - 1.0, exponent)
}

/// ln(1 + f), for the f of [`split`].
#[device]
fn ln_1p_reduced(f: f32) -> f32 {
    (f * f).mul_add(log_tail(f), f)
}

/// `logarithm` if x is positive and finite, and otherwise what every logarithm of x is.
#[device]
fn with_special_values(x: f32, logarithm: f32) -> f32 {
    let unless_positive = if x == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    let if_positive = if x < f32::INFINITY { logarithm } else { x };
    if x > 0.0 { if_positive } else { unless_positive }
}
