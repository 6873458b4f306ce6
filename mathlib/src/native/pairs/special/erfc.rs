//! The complementary error function, and the standard normal distribution function.
//!
//! The tail of each is a Gaussian times a piecewise polynomial in |x|. On the other side, that is taken from 2 or 1.

use vulp::prelude::*;

use super::coefficients::{ERFC, NORMCDF};
use super::pieces::look_up;
use crate::format::power_of_two;
use crate::hardware::multiply_add;
use crate::native::pairs::exponential::exp::exp_of;
use crate::native::pairs::rounding::{round_within, two_to};
use crate::pair::{Pair, fast_two_sum, normalized, pair, two_product};

/// The error of a tail. The exponential gives 2^−37.9, and the tables 2^−39.4 and 2^−40.7.
const TAIL_ERROR: f32 = 1.5 * two_to(-38);
/// That of taking it from a whole, where the low part is rounded twice.
const WHOLE_ERROR: f32 = two_to(-46);

/// Up to these, the tails are normal numbers.
const ERFC_NORMAL: f32 = 9.19;
const NORMCDF_NORMAL: f32 = 12.94;
/// From these on, they round to zero.
const ERFC_VANISHED: f32 = 10.06;
const NORMCDF_VANISHED: f32 = 14.18;

/// 1 − erf x.
#[device]
pub fn erfc_in_pairs(x: f32) -> (f32, bool) {
    let y = if x.abs() > ERFC_NORMAL { ERFC_NORMAL } else { x.abs() };
    let whole = if x < 0.0 { 2.0 } else { 0.0 };
    let (result, is_sure) = distance_to_tail(whole, two_product(y, -y), look_up(&ERFC, y));
    (result, is_sure & (x <= ERFC_NORMAL))
}

/// erfc x where it underflows.
#[device]
pub fn erfc_at_edges(x: f32) -> (f32, bool) {
    (0.0, x >= ERFC_VANISHED)
}

/// Φ(x).
#[device]
pub fn normcdf_in_pairs(x: f32) -> (f32, bool) {
    let y = if x.abs() > NORMCDF_NORMAL { NORMCDF_NORMAL } else { x.abs() };
    let whole = if x > 0.0 { 1.0 } else { 0.0 };
    let (result, is_sure) = distance_to_tail(whole, two_product(y, -0.5 * y), look_up(&NORMCDF, y));
    (result, is_sure & (x >= -NORMCDF_NORMAL))
}

/// Φ(x) where it underflows.
#[device]
pub fn normcdf_at_edges(x: f32) -> (f32, bool) {
    (0.0, x <= -NORMCDF_VANISHED)
}

/// |whole − e^power·factor|, rounded and tested. `whole` is zero, or the larger.
#[device]
fn distance_to_tail(whole: f32, power: Pair<f32>, factor: Pair<f32>) -> (f32, bool) {
    let (gaussian, exponent) = exp_of(power);
    // Both are over 2^exponent, since the tail's low part would underflow if it were scaled before it is rounded.
    let tail = normalized(gaussian) * factor;
    let whole = whole * power_of_two::<f32>(-exponent);

    let difference = fast_two_sum(-whole, tail.high);
    let error = multiply_add(tail.high, TAIL_ERROR, whole * WHOLE_ERROR);
    let (result, is_sure) = round_within(pair(difference.high, difference.low + tail.low), error);
    (result.abs() * power_of_two::<f32>(exponent), is_sure)
}
