//! Quotients, roots and rounding that give the same bits on every device.
//!
//! Vulkan leaves the last bits of a division or a square root to the driver, so these only add and multiply.

use vulp::prelude::*;

use crate::pair::{add_f64, fast_two_sum_f64, multiply_f64, power_of_two_f64, two_product_f64};

/// Below this an odd function x + c·x³ + … with |c| ≤ ⅓ rounds to x.
pub(super) const LINEAR_BELOW: f64 = 1.0 / (1u64 << 27) as f64;

/// Below this a linear function keeps the exponent apart, since x or the low part of the result may be subnormal.
pub(super) const TINY: f64 = 1e-250;

const ONE_BITS: u64 = 1f64.to_bits();
/// A float's bits are nearly its logarithm, so subtracting them from this gives its reciprocal within 5.2%.
const RECIPROCAL_SEED: u64 = 0x7fde6 << 44;
/// Subtracting half of them from this gives the reciprocal of its root within 3.5%.
const ROOT_SEED: u64 = 0x5fe6f << 44;

/// x, or `limit` with its sign if x is larger or NaN.
#[device]
pub(super) fn limited(x: f64, limit: f64) -> f64 {
    if x.abs() < limit { x } else { limit.copysign(x) }
}

/// A pair times a power of two, or any other factor that makes both products exact.
#[device]
pub(super) fn times(a: (f64, f64), factor: f64) -> (f64, f64) {
    (a.0 * factor, a.1 * factor)
}

/// The same sum, with the low part within half an ulp of the high one.
#[device]
pub(super) fn normalized(a: (f64, f64)) -> (f64, f64) {
    fast_two_sum_f64(a.0, a.1)
}

/// The float nearest a pair.
#[device]
pub(super) fn rounded(a: (f64, f64)) -> f64 {
    a.0 + a.1
}

/// A step of Horner's rule in pairs: constant + x·rest.
#[device]
pub(super) fn horner_step(constant: (f64, f64), x: (f64, f64), rest: (f64, f64)) -> (f64, f64) {
    add_f64(constant, multiply_f64(x, rest))
}

/// a·2^exponent for a ≥ 0 and |exponent| ≤ 2000, rounded once, into the subnormals or to infinity if need be.
#[device]
pub(super) fn round_scaled(a: (f64, f64), exponent: i32) -> f64 {
    let sum = rounded(a);
    let lift = power_of_two_f64(exponent.min(0) + 1022);
    if sum * lift < 1.0 {
        // Lifted by 2^1022 and added to 1, a subnormal is the sum's fraction, and no operand is subnormal.
        let (high, low) = fast_two_sum_f64(1.0, a.0 * lift);
        f64::from_bits((high + (low + a.1 * lift)).to_bits().wrapping_sub(ONE_BITS))
    } else {
        let half = exponent >> 1;
        sum * power_of_two_f64(half) * power_of_two_f64(exponent - half)
    }
}

/// 1/x to 50 bits, for 2^−1000 < |x| < 2^1000: a seed that is short by e, times 1 + e + e² + … + e¹⁵.
#[device]
pub(super) fn reciprocal(x: f64) -> f64 {
    let seed = f64::from_bits(RECIPROCAL_SEED.wrapping_sub(x.to_bits()));
    let e = 1.0 - x * seed;
    let e2 = e * e;
    let e4 = e2 * e2;
    (seed + seed * e) * (1.0 + e2) * ((1.0 + e4) * (1.0 + e4 * e4))
}

/// The first 26 bits of x. The product of two such floats is exact.
#[device]
fn leading_bits(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & (u64::MAX << 27))
}

/// a/b to 73 bits, normalized: a short quotient, corrected by its remainder.
#[device]
pub(super) fn quotient(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    let inverse = reciprocal(b.0);
    let short = leading_bits(a.0 * inverse);
    let b_short = leading_bits(b.0);
    let remainder = (a.0 - short * b_short) + (a.1 - short * ((b.0 - b_short) + b.1));
    fast_two_sum_f64(short, remainder * inverse)
}

/// 1/√x to 51 bits, for 2^−1000 < x < 2^1000, by four steps of Newton's method. It is finite for zero.
#[device]
pub(super) fn reciprocal_root(x: f64) -> f64 {
    let half = 0.5 * x;
    let mut r = f64::from_bits(ROOT_SEED.wrapping_sub(x.to_bits() >> 1));
    r *= 1.5 - half * r * r;
    r *= 1.5 - half * r * r;
    r *= 1.5 - half * r * r;
    r + r * (0.5 - half * r * r)
}

/// √a to 100 bits, for zero or 2^−900 < a < 2^1000: a first root, corrected by what its square lacks.
#[device]
pub(super) fn root(a: (f64, f64)) -> (f64, f64) {
    let inverse = reciprocal_root(a.0);
    let first = a.0 * inverse;
    let square = two_product_f64(first, first);
    (first, ((a.0 - square.0) + (a.1 - square.1)) * (0.5 * inverse))
}
