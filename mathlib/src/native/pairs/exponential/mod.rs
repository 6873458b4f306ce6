//! The exponentials, the logarithms and the functions that are made of them.
//!
//! Each family reduces its argument with one row of a table, to so little that only the first term or two of a series
//! need a pair. Error bounds count each rounding with no FMA, and are about twice the worst error that samples find.

#[allow(clippy::approx_constant)]
mod coefficients;
pub(super) mod exp;
mod expm1;
mod hyperbolic;
mod inverse_hyperbolic;
pub(super) mod log;
mod pow;
pub(super) mod quotient;

use vulp::prelude::*;

pub use self::exp::{exp_at_edges, exp_in_pairs, exp2_at_edges, exp2_in_pairs, exp10_at_edges, exp10_in_pairs};
pub use self::expm1::{expm1_at_edges, expm1_in_pairs};
pub use self::hyperbolic::{cosh_at_edges, cosh_in_pairs, sinh_at_edges, sinh_in_pairs, tanh_at_edges, tanh_in_pairs};
pub use self::inverse_hyperbolic::{
    acosh_at_edges, acosh_in_pairs, asinh_at_edges, asinh_in_pairs, atanh_at_edges, atanh_in_pairs,
};
pub use self::log::{log_at_edges, log_in_pairs, log1p_at_edges, log1p_in_pairs, log2_in_pairs, log10_in_pairs};
pub use self::pow::{pow_at_edges, pow_in_pairs};
use super::{round_and_test, round_within, two_to};
use crate::format::is_zero;
use crate::hardware::multiply_add;
use crate::pair::{Pair, pair, two_product};

/// Below this, a function that is x + O(x²) rounds to x. From here on, no low part that matters is subnormal.
const TINY: f32 = two_to(-40);

/// a·x, as `a * x` gives it but with an operation less.
#[device]
fn times(a: Pair<f32>, x: f32) -> Pair<f32> {
    let product = two_product(a.high, x);
    pair(product.high, multiply_add(a.low, x, product.low))
}

/// A bound on the error of a pair whose low part holds the small terms of a series, and has been rounded up to ten
/// times, the test's own included. The high part's share covers what was lost elsewhere, or has cancelled in the low.
///
/// The small terms are large for few arguments, so this is in doubt an eighth as often as one bound for all would be.
#[device]
fn error_of(a: Pair<f32>) -> f32 {
    multiply_add(a.low.abs(), const { 1.5 * two_to(-21) }, a.high.abs() * const { two_to(-40) })
}

/// Rounds such a pair, and tells whether that is sure.
#[device]
fn round_series(a: Pair<f32>) -> (f32, bool) {
    round_within(a, error_of(a))
}
