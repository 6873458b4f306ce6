//! Correctly rounded quotients and square roots, for devices whose own are a few ulp off.
//!
//! A step of Newton's method brings the device's result to within a hair over half an ulp. Exact residuals then tell
//! whether a neighbour is nearer. Neither result depends on whether the device flushes subnormals.

use vulp::prelude::*;

use crate::format::{Format, Word, is_moderate, pack, power_of_two, unpack};
use crate::pair::{residual, two_product};

/// a/b, correctly rounded.
#[device]
pub(crate) fn divide<T: Format>(a: T, b: T) -> T {
    let are_moderate = is_moderate(a) && is_moderate(b);
    let ((x, x_exponent), (y, y_exponent)) = if are_moderate { ((a, 0), (b, 0)) } else { (unpack(a), unpack(b)) };
    let rough = x / y;
    let near = rough + residual(x, two_product(rough, y)) / y;

    let near_residual = residual(x, two_product(near, y));
    let is_too_small = near_residual.is_sign_negative() == x.is_sign_negative();
    let next = T::from_bits(if is_too_small { bits_above(near) } else { bits_below(near) });
    let next_residual = residual(x, two_product(next, y));
    let (quotient, remainder) =
        if next_residual.abs() < near_residual.abs() { (next, next_residual) } else { (near, near_residual) };

    if rough == T::ZERO || !rough.is_finite() {
        rough
    } else if are_moderate {
        quotient
    } else {
        // Only the sign of the low part counts.
        pack(quotient, remainder * y, x_exponent - y_exponent)
    }
}

/// √a, correctly rounded.
///
/// The nearest root is the one whose products with its two neighbours have the radicand between them (Tuckerman's test).
#[device]
pub(crate) fn sqrt<T: Format>(a: T) -> T {
    let (significand, exponent) = unpack(a);
    let x = significand * power_of_two(exponent & 1);
    let rough = x.sqrt();
    let near = rough + residual(x, two_product(rough, rough)) * (T::HALF / rough);

    let below = T::from_bits(bits_below(near));
    let above = T::from_bits(bits_above(near));
    let root = if residual(x, two_product(near, above)) > T::ZERO { above } else { near };
    let root = if residual(x, two_product(near, below)) <= T::ZERO { below } else { root };

    if x >= T::ONE && x < T::TWO * T::TWO {
        root * power_of_two(exponent >> 1)
    } else if x < T::ZERO {
        T::NAN
    } else {
        a
    }
}

/// The bits of the next float away from zero.
#[device]
fn bits_above<T: Format>(x: T) -> T::Bits {
    x.to_bits().wrapping_add(T::Bits::ONE)
}

/// The bits of the next float toward zero.
#[device]
fn bits_below<T: Format>(x: T) -> T::Bits {
    x.to_bits().wrapping_sub(T::Bits::ONE)
}
