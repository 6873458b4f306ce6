//! The f32 functions in f32 alone, for devices whose f64 is slow or emulated.
//!
//! Each `NAME_in_pairs` works to about 38 bits, in pairs of f32. It gives a result, and whether that is sure to be the
//! correctly rounded one. It is not sure where the value is too near a tie, nor outside the usual range. A function may
//! have a `NAME_at_edges` too, which is then asked, and knows such results as e^−∞. Failing both, the f64 function
//! decides. So the bits are the same either way.
//!
//! A sure result is right on all [hardware](crate::hardware), whether or not it flushes subnormals. It is never a NaN,
//! whose bits are left to f64.

mod coefficients;

// Circular functions, and roots.
mod angles;
mod roots;
pub use self::angles::*;
pub use self::roots::*;

// Exponentials and logarithms.
mod exp;
mod log;
mod tanh;
pub use self::exp::exp_in_pairs;
pub use self::log::log_in_pairs;
pub use self::tanh::tanh_in_pairs;

// The error and gamma functions.
mod erf;
pub use self::erf::erf_in_pairs;

// What they share.
mod rounding;
use vulp::prelude::*;

use self::rounding::*;
use crate::pair::{Pair, add_small, divide_with_inverse, pair};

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
