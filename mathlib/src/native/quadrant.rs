//! Reduces an angle by a multiple of π/2.

use vulp::prelude::*;

use super::arithmetic::{add_exact_product, sum_with_exact_product};
use super::coefficients::{HALF_PI, HALF_PI_PARTS, TURN_BITS};
use super::words::is_between;
use crate::format::{Format, nearest};
use crate::pair::{Pair, fast_two_sum, pair};

/// Below this, the multiple of π/2 has at most 20 bits.
const MODERATE: f64 = (1 << 20) as f64;
const LOW_WORD: u64 = u32::MAX as u64;

/// (r, n) with x = n·π/2 + r, where |r| is at most a hair over π/4 and only n's last two bits count.
///
/// For x ≥ 0. r has 62 good bits even for the f64 that is nearest a multiple of π/2. It is NaN if x is not finite.
#[device]
pub(super) fn reduce_angle(x: f64) -> (Pair<f64>, i32) {
    if is_between(x, MODERATE, f64::INFINITY) {
        return reduce_huge(x);
    }
    // Cody and Waite's method. Each sum is exact, as its first term is a multiple of an ulp of its second.
    let (k, n) = nearest(x * std::f64::consts::FRAC_2_PI);
    let first = sum_with_exact_product(k, -HALF_PI_PARTS.1, add_exact_product(k, -HALF_PI_PARTS.0, x));
    let second = sum_with_exact_product(k, -HALF_PI_PARTS.2, first.high);
    (pair(second.high, (first.low + second.low) - k * HALF_PI_PARTS.3), n)
}

/// Payne and Hanek's method: with x = m·2^e, multiplies m by the first 192 bits of the fraction of 2^e/2π.
///
/// The loop stays rolled, so a driver that runs both sides of a branch pays for one iteration of the six.
#[device]
fn reduce_huge(x: f64) -> (Pair<f64>, i32) {
    let m_high = (x.to_bits() >> 32) & (LOW_WORD >> 12) | 1 << 20;
    let m_low = x.to_bits() & LOW_WORD;
    // e + 64, since the table's first entry ends at the binary point.
    let start = (x.to_bits() >> 52) as u32 - (1075 - 64);

    // The product comes 32 bits at a time, lowest first. `high` and `low` keep the last 128.
    let mut high: u64 = 0;
    let mut low: u64 = 0;
    let mut carry: u64 = 0;
    for word in (0..6_u32).rev() {
        // The limit changes nothing, but lets the compiler drop the bounds check.
        let index = ((start >> 5) + word).min(const { TURN_BITS.len() as u32 - 1 });
        let bits = TURN_BITS[index as usize] << (start & 31) >> 32;
        let sum = m_low * bits + (carry & LOW_WORD);
        carry = m_high * bits + (carry >> 32) + (sum >> 32);
        (high, low) = (sum << 32 | high >> 32, high << 32 | low >> 32);
    }

    // That is the fraction of a turn. With an eighth added, two bits count the quarters and 126 are r/(π/2) + ½.
    let high = high.wrapping_add(1 << 61);
    let first = from_fraction(high << 2) - 0.5;
    let second = from_fraction(high << 54 | low >> 10) * f64::EPSILON;
    let third = from_fraction(low << 42) * (f64::EPSILON * f64::EPSILON);
    let sum = fast_two_sum(first, second);
    (fast_two_sum(sum.high, sum.low + third) * HALF_PI, (high >> 62) as i32)
}

/// The first 52 of 64 bits after the binary point.
#[device]
fn from_fraction(bits: u64) -> f64 {
    f64::from_bits(f64::ONE_BITS | bits >> 12) - 1.0
}
