//! The reciprocal of the square root.

use vulp::prelude::*;

use super::arithmetic::{add_exact_product, rough_reciprocal_root, shortfall};
use super::words::{is_between, leading_bits, magnitude_word, times_power_of_two};
use crate::format::{power_of_two, unpack};

/// Between these, neither x·r² nor its parts leave the normal numbers.
const MODERATE: (f64, f64) = (1e-250, 1e250);

/// 1/√x, within 0.501 ulp. An extreme x is first scaled by a power of 4.
#[device]
pub fn rsqrt_f64(x: f64) -> f64 {
    let is_moderate = is_between(x, MODERATE.0, MODERATE.1);
    let mut scaled = x;
    let mut half_exponent = 0;
    if !is_moderate {
        let (significand, exponent) = unpack(x);
        scaled = significand * power_of_two::<f64>(exponent & 1);
        half_exponent = exponent >> 1;
    }

    let result = moderate_rsqrt(scaled);
    if is_moderate {
        result
    } else if is_between(scaled, 1.0, 4.0) {
        times_power_of_two(result, -half_exponent)
    } else if magnitude_word(scaled) == 0 {
        f64::INFINITY.copysign(x)
    } else if x.to_bits() == f64::INFINITY.to_bits() {
        0.0
    } else {
        f64::NAN
    }
}

/// With r an estimate of 24 bits, whose square is exact, and e = 1 − x·r², 1/√x is r·(1 + e/2 + 3e²/8 + …).
#[device]
fn moderate_rsqrt(x: f64) -> f64 {
    let r = rough_reciprocal_root(x);
    let e = shortfall(x, r * r, 1.0);
    r + r * e * add_exact_product(leading_bits(e), 0.375, 0.5)
}
