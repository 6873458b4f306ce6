//! A float to the power of a float.

use vulp::prelude::*;

use super::exp::{EXP_ERROR, extreme_exp, normal_exp};
use super::log::{is_positive_normal, log_of_reduced, reduce};
use super::{is_zero, times, two_to};
use crate::hardware::multiply_add;
use crate::pair::{Pair, normalized};

/// The error for each unit of y·ln |x|: 2^−44.5 from the logarithm, 2^−46 from the product, and 2^−44.2 from the
/// product's low part in the exponential and its test.
const PRODUCT_ERROR: f32 = two_to(-43);
/// The error for each unit of y·r³, where r is the logarithm's reduced argument.
const CUBIC_ERROR: f32 = 1.25 * two_to(-23);

/// y·ln |x|, and a bound on the relative error of the exponential of that. The bound is that of these very arguments,
/// since the worst of all would be 2^−30.
#[device]
fn log_of_power(x: f32, y: f32) -> (Pair<f32>, f32) {
    let reduced = reduce(x.abs());
    let product = times(normalized(log_of_reduced(reduced)), y);
    let cubic = reduced.rest * reduced.rest * reduced.rest * y;
    let error = multiply_add(product.high.abs(), PRODUCT_ERROR, EXP_ERROR);
    (product, multiply_add(cubic.abs(), CUBIC_ERROR, error))
}

/// Whether y is an integer other than zero. A device that flushes subnormals would take those for integers.
#[device]
fn is_whole(y: f32) -> bool {
    (y.abs() >= 1.0) & (y.floor() == y)
}

/// x^y from |x|^y, if it is real.
#[device]
fn with_sign(magnitude: f32, x: f32, y: f32) -> f32 {
    let is_odd = is_whole(y) & ((0.5 * y).floor() != 0.5 * y);
    if is_odd { magnitude.copysign(x) } else { magnitude }
}

/// Whether x is normal, and x^y is real.
#[device]
fn has_logarithm(x: f32, y: f32) -> bool {
    is_positive_normal(x.abs()) & ((x > 0.0) | is_whole(y))
}

/// x^y, as e^(y·ln |x|). A result that an f32 holds exactly is far from any tie, and so is sure.
#[device]
pub fn pow_in_pairs(x: f32, y: f32) -> (f32, bool) {
    let (log, error) = log_of_power(x, y);
    let (magnitude, is_sure) = normal_exp(log, error);
    (with_sign(magnitude, x, y), is_sure & has_logarithm(x, y))
}

/// x^y where x or y is zero, or the result is not a normal number. It takes squares too, since those of whole numbers are often ties.
#[device]
pub fn pow_at_edges(x: f32, y: f32) -> (f32, bool) {
    let (magnitude, is_sure) = if is_zero(y) {
        (1.0, !x.is_nan())
    } else if is_zero(x) {
        (if y.is_sign_positive() { 0.0 } else { f32::INFINITY }, !y.is_nan())
    } else if y == 2.0 && (x * x).is_normal() {
        (x * x, true)
    } else {
        let (log, error) = log_of_power(x, y);
        let (magnitude, is_sure) = extreme_exp(log, error);
        (magnitude, is_sure & has_logarithm(x, y))
    };
    (with_sign(magnitude, x, y), is_sure)
}
