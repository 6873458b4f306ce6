//! The tangent in pairs.

use vulp::prelude::*;

use super::sin::{LARGEST, cosine, reduce, sine};
use crate::hardware::{cancelling_multiply_add, estimate_quotient, multiply_add};
use crate::native::pairs::rounding::round_within;
use crate::pair::{normalized, pair, rounded};

/// tan x: the sine over the cosine, corrected by the remainder. It is not sure of a tiny x.
///
/// The errors of the two add up, relatively. Their bounds leave room for that of the division, which is 2^−42.
#[device]
pub fn tan_in_pairs(x: f32) -> (f32, bool) {
    let angle = reduce(x);
    let (dividend, dividend_error) = sine(angle);
    let (divisor, divisor_error) = cosine(angle);
    let divisor = normalized(divisor);

    let inverse = estimate_quotient(1.0, divisor.high);
    let quotient = rounded(dividend) * inverse;
    let remainder = cancelling_multiply_add(-quotient, divisor.high, dividend.high) + dividend.low;
    let remainder = multiply_add(-quotient, divisor.low, remainder);

    let error = multiply_add(quotient.abs(), divisor_error, dividend_error) * inverse;
    let (result, is_sure) = round_within(pair(quotient, remainder * inverse), error);
    (result, is_sure & (x.abs() < LARGEST))
}
