//! √x, correctly rounded.
//!
//! A step of Newton's method, made to fall a little short, gives the right float or the one before it. An exact test
//! then picks between that and the next. So no root is hard. Extreme arguments are scaled before the same steps.

use vulp::prelude::*;

use super::seeds::Seeds;
use super::steps::{multiply_add, needs_step, remainder};
use crate::format::{Cast, Format, Word, is_zero, normalize, power_of_two};

/// √a for all arguments, whether or not the device flushes subnormals. `fuses` says that it has a real FMA.
#[device]
pub fn sqrt<T: Seeds>(a: T, fuses: bool) -> T {
    // From here on, the last bit of a root's square is a normal number.
    let least = power_of_two(const { 2 * T::PRECISION + 1 - T::BIAS });
    let (x, offset) = reduce_radicand(a, least);
    restore_root(nearest_root(x, x.seed_reciprocal_root(), fuses), offset)
}

/// √x, given an `inverse` within 2^−14 of 1/√x in f32, and within 2^−17 in f64.
///
/// Call the relative error of `root` and `slope` e. Newton's step leaves one of −3e²/2, and roundings that are far below
/// the shortfall of 2^−8 ulp. So it ends below √x, by less than half an ulp.
#[device]
pub fn nearest_root<T: Format>(x: T, inverse: T, fuses: bool) -> T {
    let mut root = x * inverse;
    let mut slope = T::HALF * inverse;
    if const { needs_step::<T>() } {
        let error = multiply_add(root, -slope, T::HALF, fuses);
        root = multiply_add(root, error, root, fuses);
        slope = multiply_add(slope, error, slope, fuses);
    }
    let shortfall = T::EPSILON * power_of_two(-8);
    let gap = multiply_add(x, -shortfall, remainder(x, root, root, fuses), fuses);
    let below = multiply_add(gap, slope, root, fuses);

    // No float lies between the product of two neighbours and the square of their midpoint (Tuckerman's test).
    let above = T::from_bits(below.to_bits() + T::Bits::ONE);
    if remainder(x, below, above, fuses) > T::ZERO { above } else { below }
}

/// A number from `least` to 2^(`BIAS` − 1), and the offset that [takes](restore_root()) its root to that of `a`.
#[device]
pub(crate) fn reduce_radicand<T: Format>(a: T, least: T) -> (T, T::Bits) {
    let limit = power_of_two::<T>(T::BIAS - 1);
    if a.to_bits().wrapping_sub(least.to_bits()) < limit.to_bits() - least.to_bits() {
        (a, T::Bits::ZERO)
    } else if is_zero(a) | (a.to_bits() >= T::INFINITY_BITS) {
        let root = if is_zero(a) | (a.to_bits() == T::INFINITY_BITS) { a } else { T::NAN };
        (T::ONE, root.to_bits().wrapping_sub(T::ONE_BITS))
    } else {
        let (magnitude, exponent) = normalize(a);
        let binade = power_of_two::<T>(exponent & 1);
        let x = T::from_bits(magnitude & T::FRACTION_MASK | binade.to_bits());
        (x, T::Bits::from_i32(exponent >> 1) << T::FRACTION_BITS)
    }
}

/// Adds an offset from [`reduce_radicand()`] to the bits of a root.
#[device]
pub(crate) fn restore_root<T: Format>(root: T, offset: T::Bits) -> T {
    T::from_bits(root.to_bits().wrapping_add(offset))
}
