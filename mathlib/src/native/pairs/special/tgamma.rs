//! The gamma function.

use vulp::prelude::*;

use super::coefficients::TGAMMA;
use super::pieces::look_up;
use super::reflection::sinpi_over_pi;
use crate::format::{Format, is_zero, nearest};
use crate::hardware::multiply_add;
use crate::native::pairs::exponential::exp::{exp_of, scaled};
use crate::native::pairs::exponential::quotient::quotient;
use crate::native::pairs::rounding::{round_and_test, two_to};
use crate::pair::{pair, scale};

/// The exponential gives 2^−38.5, the table 2^−41, the quotient 2^−41 and the sine 2^−42.
const ERROR: f32 = 1.125 * two_to(-38);
/// What each unit of ln Γ adds to that. Its low part costs the exponential 2^−44.3, and its own roundings 2^−46.
const ERROR_OF_LOG: f32 = 1.125 * two_to(-44);
/// Between these, Γ(x) is a normal number.
const LEAST: f32 = -34.0;
const GREATEST: f32 = 35.04;
/// Beyond these, it rounds to zero or infinity.
const UNDERFLOW: f32 = -42.0;
const OVERFLOW: f32 = 35.05;
/// Below this, Γ(x) is 1/x to far past the last bit of a pair, and the low parts of products may underflow.
const TINY: f32 = two_to(-64);

/// Γ(x). With G = Γ(1 + |x|), it is G/x for a positive x, and (1/G)/((sin πx)/π) for a negative one.
///
/// G or 1/G is the exponential of a piecewise polynomial.
#[device]
pub fn tgamma_in_pairs(x: f32) -> (f32, bool) {
    let log = look_up(&TGAMMA, x.abs());
    let (dividend, exponent) = exp_of(scale(log, 1.0_f32.copysign(x)));
    let divisor = if x < 0.0 { sinpi_over_pi(reflected_fraction(x)) } else { pair(x, 0.0) };
    let error = multiply_add(log.high.abs(), ERROR_OF_LOG, ERROR);
    let (result, is_sure) = round_and_test(quotient(dividend, divisor), error);
    // A pole makes the divisor zero.
    (scaled(result, exponent), is_sure & (x > LEAST) & (x < GREATEST) & (divisor.high.abs() >= TINY))
}

/// Γ(x) where it underflows or overflows, and for a tiny x.
#[device]
pub fn tgamma_at_edges(x: f32) -> (f32, bool) {
    if x < UNDERFLOW {
        let fraction = reflected_fraction(x);
        (0.0_f32.copysign(fraction), (fraction != 0.0) & (x > const { -two_to(22) }))
    } else if (x > OVERFLOW) | is_zero(x) {
        (f32::INFINITY.copysign(x), true)
    } else {
        let (inverse, is_sure) = round_and_test(quotient(pair(1.0, 0.0), pair(x * const { 1.0 / TINY }, 0.0)), ERROR);
        (inverse * const { 1.0 / TINY }, is_sure & (x.abs() >= f32::MIN_POSITIVE) & (x.abs() < TINY))
    }
}

/// The f from −½ to ½ with sin πf = sin πx, for |x| ≤ 2^22.
#[device]
fn reflected_fraction(x: f32) -> f32 {
    let (whole, n) = nearest(x);
    f32::from_bits((x - whole).to_bits() ^ (n as u32) << f32::SIGN_INDEX)
}
