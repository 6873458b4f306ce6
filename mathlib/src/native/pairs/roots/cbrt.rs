//! The cube root in pairs.

use vulp::prelude::*;

use super::coefficients::{SEED_OFFSET, THIRD, inverse_cube_root_tail};
use super::round_corrected;
use crate::format::is_zero;
use crate::hardware::{cancelling_multiply_add, multiply_add};
use crate::native::pairs::rounding::two_to;
use crate::pair::two_product;

/// Between these, no part of the remainder that matters is subnormal, and no cube overflows.
const SMALLEST: f32 = two_to(-66);
const LARGEST: f32 = two_to(126);

/// ∛x. With y near 1/∛|x|, the estimate is r = x·y², and the result is r + (x − r³)·y²/3.
///
/// y is within 4 roundings, and so r within 10. That y² is not 1/r² then costs the correction 29 roundings, the next
/// term of the series 10, and computing it 7.
#[device]
pub fn cbrt_in_pairs(x: f32) -> (f32, bool) {
    let inverse = inverse_cube_root(x.abs());
    let inverse_square = inverse * inverse;
    let estimate = x * inverse_square;

    let square = two_product(estimate, estimate);
    let remainder = multiply_add(-square.low, estimate, cancelling_multiply_add(-square.high, estimate, x));
    let (result, is_sure) = round_corrected(estimate, const { 1.0 / 3.0 }, remainder * inverse_square);
    (result, is_sure & (x.abs() >= SMALLEST) & (x.abs() <= LARGEST))
}

/// ∛x for a zero, for an infinity, and for a tiny or huge x, which is scaled. If the device flushes that, it is not sure.
#[device]
pub fn cbrt_at_edges(x: f32) -> (f32, bool) {
    if is_zero(x) | x.is_infinite() {
        return (x, true);
    }
    let (before, after) =
        if x.abs() < 1.0 { const { (two_to(60), two_to(-20)) } } else { const { (two_to(-60), two_to(20)) } };
    let (scaled, is_sure) = cbrt_in_pairs(x * before);
    (scaled * after, is_sure)
}

/// 1/∛x, for a positive normal x. A float's bits are nearly its logarithm, which gives a seed.
#[device]
fn inverse_cube_root(x: f32) -> f32 {
    let seed = f32::from_bits(SEED_OFFSET - (x.to_bits() >> 16) * THIRD);
    let miss = multiply_add(-x * seed, seed * seed, 1.0);
    multiply_add(seed * miss, inverse_cube_root_tail(miss), seed)
}
