//! Quotients, roots and rounding that give the same bits on every device.
//!
//! Vulkan leaves the last bits of a division or a square root to the driver, so these only add and multiply.

use vulp::prelude::*;

use crate::format::{Format, power_of_two};
use crate::pair::{Pair, fast_two_sum, pair, rounded, small_difference, two_product};

/// Below this an odd function x + c·x³ + … with |c| ≤ ⅓ rounds to x.
pub(super) const LINEAR_BELOW: f64 = 1.0 / (1u64 << 27) as f64;

/// Below this a linear function keeps the exponent apart, since x or the low part of the result may be subnormal.
pub(super) const TINY: f64 = 1e-250;

/// Scaled by 2 to this power, any moderate number rounds to zero.
pub(super) const VANISHING_EXPONENT: i32 = -1100;

/// A float's bits are nearly its logarithm, so subtracting them from this gives its reciprocal within 5.2%.
const RECIPROCAL_SEED: u64 = 0x7fde6 << 44;
/// Subtracting half of them from this gives the reciprocal of its root within 3.5%.
const ROOT_SEED: u64 = 0x5fe6f << 44;

/// x, or `limit` with its sign if x is larger or NaN.
#[device]
pub(super) fn clamp_magnitude(x: f64, limit: f64) -> f64 {
    if x.abs() < limit { x } else { limit.copysign(x) }
}

/// a·2^exponent for a ≥ 0 and |exponent| ≤ 2000, rounded once, into the subnormals or to infinity if need be.
#[device]
pub(super) fn round_scaled(a: Pair<f64>, exponent: i32) -> f64 {
    let sum = rounded(a);
    let factor = power_of_two::<f64>(exponent.min(0) + 1022);
    if sum * factor < 1.0 {
        // Scaled by 2^1022 and added to 1, a subnormal is the sum's fraction, and no operand is subnormal.
        let shifted = fast_two_sum(1.0, a.high * factor);
        let nearest = shifted.high + (shifted.low + a.low * factor);
        f64::from_bits(nearest.to_bits().wrapping_sub(f64::ONE_BITS))
    } else {
        let half = exponent >> 1;
        sum * power_of_two::<f64>(half) * power_of_two::<f64>(exponent - half)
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
pub(super) fn quotient(a: Pair<f64>, b: Pair<f64>) -> Pair<f64> {
    let inverse = reciprocal(b.high);
    let short = leading_bits(a.high * inverse);
    let b_short = leading_bits(b.high);
    let remainder = (a.high - short * b_short) + (a.low - short * ((b.high - b_short) + b.low));
    fast_two_sum(short, remainder * inverse)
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

/// √a to 100 bits, for zero or 2^−900 < a < 2^1000: a first root, corrected by its residual.
#[device]
pub(super) fn root(a: Pair<f64>) -> Pair<f64> {
    let inverse = reciprocal_root(a.high);
    let first = a.high * inverse;
    pair(first, small_difference(a, two_product(first, first)) * (0.5 * inverse))
}
