//! The guards whose rare results need no computing: the argument is tiny, at or past a limit, or NaN.
//!
//! A tiny argument is handed on as it is, so it keeps its sign if it is −0, and its value if it is subnormal.

use std::f64::consts::FRAC_PI_2;

use vulp::prelude::*;

#[device]
pub(super) fn sin<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.sin() } else { if_small(x, x, T::NAN) }
}

#[device]
pub(super) fn cos<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.cos() } else { if_small(x, T::ONE, T::NAN) }
}

#[device]
pub(super) fn tan<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.tan() } else { if_small(x, x, T::NAN) }
}

#[device]
pub(super) fn asin<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.asin() } else { if_small(x, x, if_unit(x, x * T::from_f64(FRAC_PI_2))) }
}

#[device]
pub(super) fn acos<T: Float>(x: T, is_ordinary: bool) -> T {
    let right_angle = T::from_f64(FRAC_PI_2);
    if is_ordinary { x.acos() } else { if_small(x, right_angle - x, if_unit(x, (T::ONE - x) * right_angle)) }
}

#[device]
pub(super) fn atan<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.atan() } else { saturated(x, T::from_f64(FRAC_PI_2)) }
}

#[device]
pub(super) fn sinh<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.sinh() } else { saturated(x, T::INFINITY) }
}

#[device]
pub(super) fn cosh<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.cosh() } else { if_small(x, T::ONE, x.abs() * T::INFINITY) }
}

#[device]
pub(super) fn tanh<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.tanh() } else { saturated(x, T::ONE) }
}

#[device]
pub(super) fn asinh<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.asinh() } else { x }
}

#[device]
pub(super) fn acosh<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary {
        x.acosh()
    } else if x < T::ONE {
        T::NAN
    } else {
        x
    }
}

#[device]
pub(super) fn atanh<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.atanh() } else { if_small(x, x, if_unit(x, T::INFINITY.copysign(x))) }
}

#[device]
pub(super) fn exp_m1<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.exp_m1() } else { saturated(x, if x > T::ZERO { T::INFINITY } else { T::ONE }) }
}

#[device]
pub(super) fn ln_1p<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary {
        x.ln_1p()
    } else if x <= -T::ONE {
        if_unit(x, T::NEG_INFINITY)
    } else {
        x
    }
}

#[device]
pub(super) fn cbrt<T: Float>(x: T, is_ordinary: bool) -> T {
    if is_ordinary { x.cbrt() } else { x }
}

/// `small` if |x| < 1, and otherwise `other`.
#[device]
fn if_small<T: Float>(x: T, small: T, other: T) -> T {
    if x.abs() < T::ONE { small } else { other }
}

/// `value` if x is ±1, and otherwise NaN.
#[device]
fn if_unit<T: Float>(x: T, value: T) -> T {
    if x.abs() == T::ONE { value } else { T::NAN }
}

/// `limit` with the sign of x if |x| > 1, and otherwise x.
#[device]
pub(super) fn saturated<T: Float>(x: T, limit: T) -> T {
    if x.abs() > T::ONE { limit.copysign(x) } else { x }
}
