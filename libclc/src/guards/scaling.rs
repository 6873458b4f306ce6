//! The guards that scale an extreme argument into the domain, and the result back.
//!
//! They scale on the bits, so a device that flushes subnormals gets the same results.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_4, LN_2, LOG10_2};

use vulp::prelude::*;
use vulp_mathlib::format::{Format, Word, pack, power_of_two, unpack};
use vulp_mathlib::pair::pair;

use super::edges::saturated;

/// A side this many binades shorter than the other adds nothing to a hypotenuse.
const WIDEST_SIDES: i32 = 30;
/// Past this many binades between a point's coordinates, its angle in f32 is the slope, or rounds as π/2 or π does.
const WIDEST_COORDINATES: i32 = 30;
/// Stands for the exponent of infinity, and its negative for that of zero.
const ENDLESS: i32 = 4096;

/// A subnormal e^x is the square of e^(x/2).
#[device]
pub(super) fn exp<T: Format>(x: T, is_ordinary: bool) -> T {
    let result = (if is_ordinary { x } else { halved_exponent(x) }).exp();
    if is_ordinary { result } else { extreme_exponential(x, result) }
}

#[device]
pub(super) fn exp2<T: Format>(x: T, is_ordinary: bool) -> T {
    let result = (if is_ordinary { x } else { halved_exponent(x) }).exp2();
    if is_ordinary { result } else { extreme_exponential(x, result) }
}

/// −|x|/2, but no lower than where the square of either exponential is 0. NaN gives that too.
#[device]
fn halved_exponent<T: Format>(x: T) -> T {
    let most = T::from_f64(const { if size_of::<T>() == 8 { 600.0 } else { 80.0 } });
    let half = x.abs() * T::HALF;
    -(if half < most { half } else { most })
}

#[device]
fn extreme_exponential<T: Format>(x: T, root: T) -> T {
    if x < T::ZERO { tiny_square(root, T::ONE) } else { x * T::INFINITY }
}

/// root²·factor, where that is tiny or subnormal and not negative.
#[device]
pub(super) fn tiny_square<T: Format>(root: T, factor: T) -> T {
    let scaled_root = root * power_of_two(const { (T::BIAS - 1) / 2 });
    let in_least_normals = scaled_root * scaled_root * factor;
    // A sum with 1 has the fraction of the subnormal.
    let subnormal = (in_least_normals + T::ONE).to_bits().wrapping_sub(T::ONE_BITS);
    let normal = in_least_normals.to_bits().wrapping_sub(T::ONE_BITS - T::MIN_POSITIVE.to_bits());
    T::from_bits(if in_least_normals < T::ONE { subnormal } else { normal })
}

/// The logarithm of m·2^e is that of m, and e times that of 2.
#[device]
pub(super) fn ln<T: Format>(x: T, is_ordinary: bool) -> T {
    let result = (if is_ordinary { x } else { significand(x) }).ln();
    if is_ordinary { result } else { extreme_logarithm(x, result, T::from_f64(LN_2)) }
}

#[device]
pub(super) fn log2<T: Format>(x: T, is_ordinary: bool) -> T {
    let result = (if is_ordinary { x } else { significand(x) }).log2();
    if is_ordinary { result } else { extreme_logarithm(x, result, T::ONE) }
}

#[device]
pub(super) fn log10<T: Format>(x: T, is_ordinary: bool) -> T {
    let result = (if is_ordinary { x } else { significand(x) }).log10();
    if is_ordinary { result } else { extreme_logarithm(x, result, T::from_f64(LOG10_2)) }
}

#[device]
fn extreme_logarithm<T: Format>(x: T, of_significand: T, of_two: T) -> T {
    let (m, exponent) = unpack(x);
    if m == T::ZERO {
        T::NEG_INFINITY
    } else if m < T::ZERO {
        T::NAN
    } else {
        // An infinite or NaN m comes through.
        (T::from_i32(exponent) * of_two + of_significand) * if m < T::TWO { T::ONE } else { m }
    }
}

/// 1/√(m·4^k) is 2^−k/√m.
#[device]
pub(super) fn rsqrt<T: Format>(x: T, is_ordinary: bool) -> T {
    let scaled = if is_ordinary { x } else { significand(x) * power_of_two(unpack(x).1 & 1) };
    let result = vulp::prelude::rsqrt(scaled);
    if is_ordinary { result } else { extreme_reciprocal_root(x, result) }
}

#[device]
fn extreme_reciprocal_root<T: Format>(x: T, of_scaled: T) -> T {
    let (m, exponent) = unpack(x);
    if m == T::ZERO {
        T::INFINITY.copysign(x)
    } else if m == T::INFINITY {
        T::ZERO
    } else if m > T::ZERO {
        of_scaled * power_of_two(-(exponent >> 1))
    } else {
        T::NAN
    }
}

/// erf of a tiny x is x·2/√π.
#[device]
pub(super) fn erf<T: Format>(x: T, is_ordinary: bool) -> T {
    if is_ordinary {
        vulp::prelude::erf(x)
    } else if x.abs() < T::ONE {
        let (m, exponent) = unpack(x);
        pack(m * T::from_f64(FRAC_2_SQRT_PI), T::ZERO, exponent)
    } else {
        saturated(x, T::ONE)
    }
}

/// From 28 on, erfc x rounds to zero. The domain ends before that only where libclc `flushes` its result.
#[device]
pub(super) fn erfc<T: Format>(x: T, is_ordinary: bool, flushes: bool) -> T {
    if is_ordinary {
        vulp::prelude::erfc(x)
    } else if flushes & (x > T::ZERO) & (x < T::from_f64(28.0)) {
        tiny_erfc(x)
    } else if x > T::ZERO {
        T::ZERO
    } else if x < T::ZERO {
        T::TWO
    } else {
        x
    }
}

/// By the asymptotic series e^(−x²)/(x·√π)·(1 − u + 3u² − 3·5u³ + ⋯), where u = 1/2x².
#[device]
fn tiny_erfc<T: Format>(x: T) -> T {
    let inverse = T::ONE / x;
    let u = T::HALF * inverse * inverse;
    let mut series = T::ONE;
    for term in (0..6).rev() {
        series = T::ONE - T::from_i32(2 * term + 1) * u * series;
    }
    let square = pair(x, T::ZERO) * x;
    let factor = (series - series * square.low) * inverse * T::from_f64(const { FRAC_2_SQRT_PI / 2.0 });
    tiny_square((-T::HALF * square.high).exp(), factor)
}

/// Scales both sides by the longer one's exponent.
#[device]
pub(super) fn hypot<T: Format>(x: T, y: T, is_ordinary: bool) -> T {
    let (first, second, exponent) = if is_ordinary {
        (x, y, 0)
    } else {
        let exponent = unpack(x).1.max(unpack(y).1);
        (scaled_side(x, exponent), scaled_side(y, exponent), exponent)
    };
    let result = first.hypot(second);
    if is_ordinary { result } else { extreme_hypotenuse(x, y, pack(result, T::ZERO, exponent)) }
}

#[device]
fn scaled_side<T: Format>(x: T, exponent: i32) -> T {
    significand(x) * power_of_two((unpack(x).1 - exponent).max(-WIDEST_SIDES))
}

#[device]
fn extreme_hypotenuse<T: Format>(x: T, y: T, scaled_back: T) -> T {
    if x.is_infinite() | y.is_infinite() {
        T::INFINITY
    } else if x.is_nan() | y.is_nan() {
        T::NAN
    } else if is_zero(x) | is_zero(y) {
        size(T::from_bits(x.to_bits() | y.to_bits()))
    } else {
        scaled_back
    }
}

/// Takes the angle of the significands, set no more than [`WIDEST_COORDINATES`] apart. If the angle is tiny, the rest of
/// the gap scales it.
#[device]
pub(super) fn atan2<T: Format>(y: T, x: T, is_ordinary: bool) -> T {
    let (rise, run, rest) = if is_ordinary {
        (y, x, 0)
    } else {
        let whole_gap = if is_zero(y) { -ENDLESS } else { endless_exponent(y) - endless_exponent(x) };
        let gap = whole_gap.abs().min(WIDEST_COORDINATES) * whole_gap.signum();
        ((significand(y) * power_of_two(gap)).copysign(y), significand(x).copysign(x), whole_gap - gap)
    };
    let result = rise.atan2(run);
    if is_ordinary { result } else { extreme_angle(y, x, result, rest) }
}

#[device]
fn endless_exponent<T: Format>(x: T) -> i32 {
    if x.is_infinite() { ENDLESS } else { unpack(x).1 }
}

#[device]
fn extreme_angle<T: Format>(y: T, x: T, of_significands: T, rest: i32) -> T {
    if x.is_nan() | y.is_nan() {
        T::NAN
    } else if x.is_infinite() & y.is_infinite() {
        (if x > T::ZERO { T::from_f64(FRAC_PI_4) } else { T::from_f64(const { 3.0 * FRAC_PI_4 }) }).copysign(y)
    } else {
        pack(of_significands, T::ZERO, if x.is_sign_negative() { 0 } else { rest.min(0) })
    }
}

/// The m from 1 to 2 with |x| = m·2^e. A zero, an infinity or a NaN gives some such m too.
#[device]
fn significand<T: Format>(x: T) -> T {
    T::from_bits(unpack(x).0.to_bits() & T::FRACTION_MASK | T::ONE_BITS)
}

/// Unlike a comparison, it never takes a subnormal for zero.
#[device]
pub(super) fn is_zero<T: Format>(x: T) -> bool {
    unpack(x).0 == T::ZERO
}

/// |x|. Unlike `abs`, it never flushes a subnormal.
#[device]
pub(super) fn size<T: Format>(x: T) -> T {
    T::from_bits(x.to_bits() & !T::SIGN_BIT)
}
