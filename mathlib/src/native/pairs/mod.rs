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
use crate::pair::{add_small_f32, fast_two_sum_f32, multiply_f32, scale_f32};

/// Each function's pair is within this of its value, relatively.
const ERROR: f32 = 1.0 / (1u64 << 37) as f32;

/// The f32 nearest a pair, and whether everything within [`ERROR`] of the pair is nearest that too.
#[device]
fn rounded(a: (f32, f32)) -> (f32, bool) {
    let result = a.0 + (a.1 + a.0 * ERROR);
    (result, result == a.0 + (a.1 - a.0 * ERROR))
}

/// A step of Horner's rule: constant + x·rest, where the constant is the larger.
#[device]
fn step(constant: (f32, f32), x: (f32, f32), rest: (f32, f32)) -> (f32, f32) {
    let product = multiply_f32(x, rest);
    let (high, low) = add_small_f32(constant, product.0);
    (high, low + product.1)
}

/// a/b to 42 bits. A device's own division would make the result its own too, which no sweep on the host could cover.
#[device]
fn quotient(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    // A float's bits are nearly its logarithm, so this seed is within 5.1%.
    let mut inverse = f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(b.0.to_bits()));
    for _ in 0..3_u32 {
        inverse += inverse * (1.0 - b.0 * inverse);
    }
    let first = a.0 * inverse;
    let product = scale_f32(b, first);
    fast_two_sum_f32(first, ((a.0 - product.0) + (a.1 - product.1)) * inverse)
}
