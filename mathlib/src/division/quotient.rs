//! a/b, correctly rounded.
//!
//! It multiplies a by 1/b to nearly twice the precision, and then checks that product by its remainder. The check is
//! exact, and assumes nothing of the operands or of the seed. So it is the one test: whatever fails it goes to
//! `any_quotient`. Of ordinary f32 quotients, under one in 100,000 do, which are all but ties.
//!
//! Half of the work depends on b alone. That part folds for a constant, is shared by quotients, and leaves a loop.

use vulp::prelude::*;

use super::any_quotient::{from_significands, has_zero_dividend, signed_zero, significand};
use super::seeds::Seeds;
use super::steps::{multiply_add, needs_step, remainder};
use crate::format::{Format, power_of_two};

/// a/b for all operands, whether or not the device flushes subnormals. `fuses` says that it has a real FMA.
#[device]
pub fn divide<T: Seeds>(a: T, b: T, fuses: bool) -> T {
    let near = near_quotient(a, b, fuses);
    if is_nearest(a, b, near, fuses) {
        near
    } else if has_zero_dividend(a, b) {
        signed_zero(a, b)
    } else {
        from_significands(a, b, near_quotient(significand(a), significand(b), fuses))
    }
}

/// The float nearest a number that is within 2^−16 ulp of a/b, unless something overflows or underflows.
#[device]
pub fn near_quotient<T: Seeds>(a: T, b: T, fuses: bool) -> T {
    let mut inverse = b.seed_reciprocal();
    if const { needs_step::<T>() } {
        let error = multiply_add(inverse, -b, T::ONE, fuses);
        inverse = multiply_add(error, inverse, inverse, fuses);
    }
    if !fuses {
        let rough = a * inverse;
        return rough + remainder(a, rough, b, fuses) * inverse;
    }

    // 1/b is inverse·(1 + error + error² + …). A bound on the square stands for the rest, so that this errs upward.
    // Quotients by numbers next to 1, which data is full of, lie just above ties when they are near any.
    let square = T::EPSILON * power_of_two(-19);
    let low = (inverse.mul_add(-b, T::ONE) + square) * inverse;
    a.mul_add(inverse, a * low)
}

/// Whether `near` is sure to be a/b correctly rounded, since |a − near·b| is below |b| times half an ulp of `near`.
///
/// Rounding keeps the order of two numbers or makes them equal, so `<` on the rounded sides is safe. The bound is
/// negative or NaN unless b, `near` and the bound itself are normal. So a remainder that was flushed is below it too.
///
/// Below a power of two, half an ulp is half as much. But no quotient lies between such a number and the float before.
#[device]
pub fn is_nearest<T: Format>(a: T, b: T, near: T, fuses: bool) -> bool {
    let half_ulp = T::HALF * T::EPSILON;
    // Dekker's product needs more room above the subnormals.
    let least = if fuses { T::MIN_POSITIVE } else { T::MIN_POSITIVE * power_of_two(T::PRECISION) };
    let binade = T::from_bits(near.to_bits() & T::INFINITY_BITS);
    let bound_per_unit = multiply_add(b.abs(), half_ulp, -T::MIN_POSITIVE, fuses);
    let bound = multiply_add(binade, bound_per_unit, -least, fuses);
    let is_close = remainder(a, near, b, fuses).abs() < bound;
    is_close & (fuses | (binade >= least))
}
