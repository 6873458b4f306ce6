//! Six f32 functions in pairs of f32, for devices whose f64 is slow or emulated.
//!
//! Each gives a result, and whether that is sure to be the correctly rounded one. It is not for about one argument in
//! 5,000, nor outside the usual range, and the f64 function then decides. So the bits are the same either way.

mod coefficients;
mod erf;
mod exp;
mod log;
mod sin;
mod tanh;

use vulp::prelude::*;

pub use self::erf::erf_in_pairs;
pub use self::exp::exp_in_pairs;
pub use self::log::log_in_pairs;
pub use self::sin::{cos_in_pairs, sin_in_pairs};
pub use self::tanh::tanh_in_pairs;
use crate::pair::{Pair, add_small, divide_with_inverse, pair};

/// Each function's pair is within this of its value, relatively.
const ERROR: f32 = 1.0 / (1u64 << 37) as f32;

/// The f32 nearest a pair, and whether everything within [`ERROR`] of the pair is nearest that too (Ziv's test).
#[device]
fn round_and_test(a: Pair<f32>) -> (f32, bool) {
    let result = a.high + (a.low + a.high * ERROR);
    (result, result == a.high + (a.low - a.high * ERROR))
}

/// A step of Horner's rule: constant + x·rest, where the constant is the larger.
#[device]
fn horner_step(constant: Pair<f32>, x: Pair<f32>, rest: Pair<f32>) -> Pair<f32> {
    let product = x * rest;
    let sum = add_small(constant, product.high);
    pair(sum.high, sum.low + product.low)
}

/// a/b to 42 bits, from a reciprocal by Newton's method. With a device's own division the result would depend on the
/// device, which no sweep on the host could cover.
#[device]
fn quotient(a: Pair<f32>, b: Pair<f32>) -> Pair<f32> {
    // A float's bits are nearly its logarithm, so this seed is within 5.1%.
    let mut inverse = f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(b.high.to_bits()));
    for _ in 0..3_u32 {
        inverse += inverse * (1.0 - b.high * inverse);
    }
    divide_with_inverse(a, b, inverse)
}
