//! Rounds a pair, and tells whether its error could have changed the result (Ziv's test).

use vulp::prelude::*;

use crate::hardware::multiply_add;
use crate::pair::Pair;

/// 2^n, for a constant that is a normal number.
pub(super) const fn two_to(n: i32) -> f32 {
    f32::from_bits(((n + 127) as u32) << 23)
}

/// The f32 nearest `a`, and whether all that is within `error`·|`a.high`| of it is nearest that too. That fails for a
/// share of about 2^24.5·`error` of all values, and for a NaN.
///
/// The pair need not be normalized. But the test itself rounds the low part, so `error` must leave room for half an ulp
/// of that. `a.high`·`error` must be far from subnormal, unless the pair is exact.
#[device]
pub(super) fn round_and_test(a: Pair<f32>, error: f32) -> (f32, bool) {
    let result = a.high + multiply_add(a.high, error, a.low);
    (result, result == a.high + multiply_add(a.high, -error, a.low))
}

/// [`round_and_test()`] for an absolute `error`, of either sign.
#[device]
pub(super) fn round_within(a: Pair<f32>, error: f32) -> (f32, bool) {
    let result = a.high + (a.low + error);
    (result, result == a.high + (a.low - error))
}
