//! The logarithms.

use vulp::prelude::*;

use super::coefficients::{LN_2, LN_2_PARTS, LOG2_E, LOG10_E, LOGS, ROW_OF_ONE, log_tail};
use super::{TINY, is_zero, round_series, times, two_to};
use crate::format::Format;
use crate::hardware::multiply_add;
use crate::pair::{Pair, fast_two_sum, pair, two_product, two_sum};

/// Each row of the table serves 2^this floats.
const PIECE_BITS: u32 = 17;
/// The least float that the table serves, near √½. It puts 1 in the middle of a piece.
const FIRST_BITS: u32 = f32::ONE_BITS - ((2 * ROW_OF_ONE + 1) << (PIECE_BITS - 1));

/// [`log_of_pair()`] takes less than this.
pub(super) const PAIR_LIMIT: f32 = two_to(126);

/// x, as 2^`exponent`·(1 + `rest`)/`factor`.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Reduced {
    exponent: i32,
    factor: f32,
    /// −ln `factor`. It is zero, or well above `rest` in magnitude.
    offset: Pair<f32>,
    /// Below 2^−6.5, and below 2^−6.9 where x is near 1.
    pub(super) rest: f32,
}

/// Reduces a positive normal x exactly. Any other gives nonsense, but reads the table safely.
#[device]
pub(super) fn reduce(x: f32) -> Reduced {
    let position = x.to_bits().wrapping_sub(FIRST_BITS);
    let m = f32::from_bits(FIRST_BITS + (position & f32::FRACTION_MASK));
    let row = LOGS[(position >> PIECE_BITS & 63) as usize];
    // m·factor − 1, in two steps whose products are short enough to be exact.
    let rest = multiply_add(m - row[0], row[1], multiply_add(row[0], row[1], -1.0));
    Reduced { exponent: position as i32 >> 23, factor: row[1], offset: pair(row[2], row[3]), rest }
}

/// The logarithm of what was reduced, within 2^−44.5 of itself plus 2^−23·|`rest`|³.
#[device]
pub(super) fn log_of_reduced(x: Reduced) -> Pair<f32> {
    let e = x.exponent as f32;
    let r = x.rest;
    // The terms of this rounded sum are taken back out of it, largest first. Each step cancels, and so is exact, or is
    // the last, which leaves only what was lost.
    let linear = multiply_add(e, LN_2.high, x.offset.high) + r;
    let without_exponent = multiply_add(e, LN_2_PARTS.1, multiply_add(e, LN_2_PARTS.0, -linear));
    let lost = (without_exponent + x.offset.high) + r;

    let square = two_product(r, r);
    let high = multiply_add(square.high, -0.5, linear);
    let lost_again = multiply_add(square.high, -0.5, linear - high);

    let low_parts = multiply_add(square.low, -0.5, multiply_add(e, LN_2_PARTS.2, x.offset.low));
    pair(high, multiply_add(square.high * r, log_tail(r), (low_parts + lost_again) + lost))
}

/// ln x within 2^−37.3, relatively, for a positive normal x. Its low part reaches 2^−15.5 of its high one.
///
/// Both are due to the cubic term, near 1 + 2^−7. Anywhere, that term is below 2^−21 and errs by less than 2^−42.5.
#[device]
pub(crate) fn log_of(x: f32) -> Pair<f32> {
    log_of_reduced(reduce(x))
}

/// The same for a pair below 2^126. Away from 1, it errs by 2^−24·|`x.low`|/x more.
#[device]
pub(crate) fn log_of_pair(x: Pair<f32>) -> Pair<f32> {
    let mut reduced = reduce(x.high);
    let unscale = f32::from_bits(f32::ONE_BITS.wrapping_sub((reduced.exponent as u32) << 23));
    // The first term may be the smaller, but it is a multiple of the second's last bit, which is enough.
    let r = fast_two_sum(reduced.rest, x.low * unscale * reduced.factor);
    reduced.rest = r.high;
    let log = log_of_reduced(reduced);
    // The low part of r counts for itself over 1 + r.
    pair(log.high, log.low + multiply_add(r.low, r.high * r.high - r.high, r.low))
}

/// Whether x is a positive normal number.
#[device]
pub(super) fn is_positive_normal(x: f32) -> bool {
    (x >= f32::MIN_POSITIVE) & (x <= f32::MAX)
}

/// ln x: a multiple of ln 2, a logarithm from the table, and a series in what is left of x.
#[device]
pub fn log_in_pairs(x: f32) -> (f32, bool) {
    let (result, is_sure) = round_series(log_of(x));
    (result, is_sure & is_positive_normal(x))
}

/// `factor`·ln x.
#[device]
fn scaled_log(x: f32, factor: Pair<f32>) -> (f32, bool) {
    let log = log_of(x);
    let product = times(factor, log.high);
    let low = multiply_add(log.low, factor.high, product.low);
    let (result, is_sure) = round_series(pair(product.high, low));
    (result, is_sure & is_positive_normal(x))
}

/// log₂ x, from the natural logarithm.
#[device]
pub fn log2_in_pairs(x: f32) -> (f32, bool) {
    scaled_log(x, LOG2_E)
}

/// log₁₀ x, from the natural logarithm.
#[device]
pub fn log10_in_pairs(x: f32) -> (f32, bool) {
    scaled_log(x, LOG10_E)
}

/// Any of those logarithms, of zero or infinity.
#[device]
pub fn log_at_edges(x: f32) -> (f32, bool) {
    (if x == f32::INFINITY { x } else { f32::NEG_INFINITY }, (x == f32::INFINITY) | is_zero(x))
}

/// ln(1 + x), where the sum is a pair and so exact.
#[device]
pub fn log1p_in_pairs(x: f32) -> (f32, bool) {
    let (result, is_sure) = round_series(log_of_pair(two_sum(x, 1.0)));
    (result, is_sure & (x.abs() >= TINY) & (x > -1.0) & (x < PAIR_LIMIT))
}

/// ln(1 + x) where that rounds to x or is infinite.
#[device]
pub fn log1p_at_edges(x: f32) -> (f32, bool) {
    if x == -1.0 { (f32::NEG_INFINITY, true) } else { (x, x.abs() < TINY || x == f32::INFINITY) }
}
