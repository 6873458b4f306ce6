//! Arithmetic with about twice a float's precision, on unevaluated sums of two floats ("double-double").
//!
//! It rests on the error-free transformations [`two_sum()`] and `two_product`, which give a rounded result and
//! exactly what the rounding lost. All of it holds only while nothing overflows and no low part is subnormal, so
//! callers with extreme operands work on their significands.
//!
//! Each precision below is given for f64, and then for f32.

use std::ops::{Add, Mul};

use vulp::prelude::*;

use crate::format::{Cast, Format, Word};

/// The number `high + low`. Unless its source says otherwise, `low` is at most a few ulp of `high`.
#[device]
#[derive(Clone, Copy)]
pub struct Pair<T> {
    /// The larger part.
    pub high: T,
    /// The smaller part.
    pub low: T,
}

/// The pair with these parts.
#[device]
pub const fn pair<T>(high: T, low: T) -> Pair<T> {
    Pair { high, low }
}

/// a + b exactly (Knuth's sum).
#[device]
pub fn two_sum<T: Float>(a: T, b: T) -> Pair<T> {
    let sum = a + b;
    let from_b = sum - a;
    pair(sum, (a - (sum - from_b)) + (b - from_b))
}

/// [`two_sum()`] in half the operations, where |a| ≥ |b| or a is zero (Dekker's sum).
#[device]
pub(crate) fn fast_two_sum<T: Float>(a: T, b: T) -> Pair<T> {
    let sum = a + b;
    pair(sum, b - (sum - a))
}

/// a·b exactly.
///
/// Where FMA is done in software, [`unfuse`](crate::unfuse()) makes this Dekker's product, which gives the same.
#[device]
pub(crate) fn two_product<T: Float>(a: T, b: T) -> Pair<T> {
    let product = a * b;
    pair(product, a.mul_add(b, -product))
}

/// [`two_product()`] with no FMA.
#[device]
pub(crate) fn dekker_product<T: Format>(a: T, b: T) -> Pair<T> {
    let x = halves(a);
    let y = halves(b);
    let product = a * b;
    pair(product, (x.high * y.high - product) + x.high * y.low + x.low * y.high + x.low * y.low)
}

/// x as two parts of 26 or 12 bits each, whose products are exact. It splits with integers, which GPUs run faster than
/// f64.
#[device]
fn halves<T: Format>(x: T) -> Pair<T> {
    let low_bits = const { (T::PRECISION as u32).div_ceil(2) };
    // An odd precision leaves one bit too many. Rounding, in place of truncating, moves it into the low part's sign.
    let rounding = T::Bits::from_i32(const { (T::PRECISION % 2) << (T::PRECISION / 2) });
    let high = T::from_bits(x.to_bits().wrapping_add(rounding) & (!T::Bits::ZERO << low_bits));
    pair(high, x - high)
}

/// To about 102 or 44 bits of the larger operand.
#[device]
impl<T: Float> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = two_sum(self.high, other.high);
        pair(sum.high, sum.low + (self.low + other.low))
    }
}

/// To about 102 or 44 bits.
#[device]
impl<T: Float> Mul<T> for Pair<T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        let product = two_product(self.high, factor);
        pair(product.high, product.low + self.low * factor)
    }
}

/// To about 100 or 44 bits.
#[device]
impl<T: Float> Mul for Pair<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = two_product(self.high, other.high);
        pair(product.high, product.low + (self.high * other.low + self.low * other.high))
    }
}

/// a + b in fewer operations, where a is zero or the larger.
#[device]
pub(crate) fn add_ordered<T: Float>(a: Pair<T>, b: Pair<T>) -> Pair<T> {
    let sum = fast_two_sum(a.high, b.high);
    pair(sum.high, sum.low + (a.low + b.low))
}

/// The sum of a pair and a float that is no larger, to about 102 or 44 bits of the pair.
#[device]
pub(crate) fn add_small<T: Float>(a: Pair<T>, b: T) -> Pair<T> {
    let sum = fast_two_sum(a.high, b);
    pair(sum.high, sum.low + a.low)
}

/// 1 + a for |a| ≤ 1, within about 2^−102 or 2^−44.
#[device]
pub(crate) fn one_plus<T: Float>(a: Pair<T>) -> Pair<T> {
    let sum = fast_two_sum(T::ONE, a.high);
    pair(sum.high, sum.low + a.low)
}

/// a·factor, for a power of two or any other factor that makes the high part's product exact. Unlike `*`, it keeps no
/// rounding error.
#[device]
pub(crate) fn scale<T: Float>(a: Pair<T>, factor: T) -> Pair<T> {
    pair(a.high * factor, a.low * factor)
}

/// a/b to about 98 or 40 bits, [`normalized()`].
///
/// It corrects a first quotient by its remainder, so the device's division may be a few ulp off. The last bits still
/// depend on the device, which is why this is not an operator, and why `native` has a quotient of its own.
#[device]
pub(crate) fn divide<T: Float>(a: Pair<T>, b: Pair<T>) -> Pair<T> {
    divide_with_inverse(a, b, T::ONE / b.high)
}

/// [`divide()`], given 1/`b.high` to within a few ulp.
#[device]
pub(crate) fn divide_with_inverse<T: Float>(a: Pair<T>, b: Pair<T>, inverse: T) -> Pair<T> {
    let quotient = a.high * inverse;
    fast_two_sum(quotient, small_difference(a, b * quotient) * inverse)
}

/// a − b as a float, for pairs that are so near that their high parts subtract exactly.
#[device]
pub(crate) fn small_difference<T: Float>(a: Pair<T>, b: Pair<T>) -> T {
    (a.high - b.high) + (a.low - b.low)
}

/// The same for a float and a pair.
#[device]
pub(crate) fn residual<T: Float>(x: T, near: Pair<T>) -> T {
    (x - near.high) - near.low
}

/// `a`, with its high part rounded to nearest.
#[device]
pub(crate) fn normalized<T: Float>(a: Pair<T>) -> Pair<T> {
    fast_two_sum(a.high, a.low)
}

/// The float nearest a pair.
#[device]
pub(crate) fn rounded<T: Float>(a: Pair<T>) -> T {
    a.high + a.low
}
