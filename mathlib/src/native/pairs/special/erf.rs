//! The error function.

use vulp::prelude::*;

use super::coefficients::{ERF, ERF_SLOPE};
use super::linear::{LINEAR, linear};
use super::pieces::look_up;
use crate::native::pairs::rounding::{round_and_test, two_to};

/// The table gives 2^−41.6, and the product adds 2^−46.
const ERROR: f32 = two_to(-41);
/// From here on, erf x rounds to 1.
const SATURATED: f32 = 4.0;

/// erf x, as x times a piecewise polynomial in |x|.
#[device]
pub fn erf_in_pairs(x: f32) -> (f32, bool) {
    let magnitude = if x.abs() > SATURATED { SATURATED } else { x.abs() };
    let (result, is_sure) = round_and_test(look_up(&ERF, magnitude) * magnitude, ERROR);
    (result.copysign(x), is_sure & (x.abs() >= LINEAR))
}

/// erf x for a tiny x.
#[device]
pub fn erf_at_edges(x: f32) -> (f32, bool) {
    linear(ERF_SLOPE, x)
}
