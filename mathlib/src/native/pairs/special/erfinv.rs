//! The inverses of erf, erfc and the standard normal distribution function.
//!
//! Each finds the x ≥ 0 with erf x = y and erfc x = q. It is y times a piecewise polynomial in q, whose pieces narrow
//! toward the pole at q = 0. For the one uniform argument in 1,000 that is nearest a pole, it is one in ln q.

use vulp::prelude::*;

use super::coefficients::{ERFCINV, ERFCINV_TAIL, ERFINV_SLOPE, SQRT_2};
use super::linear::{LINEAR, linear};
use super::pieces::{derivative, evaluate, piece_of};
use crate::hardware::multiply_add;
use crate::native::pairs::exponential::log::log_of;
use crate::native::pairs::rounding::{round_and_test, two_to};
use crate::pair::{Pair, fast_two_sum, pair, two_sum};

/// The first table gives 2^−42, and two products add 2^−44.5. The second gives 2^−42.8, and its argument adds 2^−42.4.
const ERROR: f32 = two_to(-41);

/// The x with erf x = y.
#[device]
pub fn erfinv_in_pairs(y: f32) -> (f32, bool) {
    let q = 1.0 - y.abs();
    let (result, is_sure) = round_and_test(inverse(pair(y.abs(), 0.0), q), ERROR);
    (result.copysign(y), is_sure & (y.abs() >= LINEAR) & (q > 0.0))
}

/// erfinv y for a tiny y, or ±1.
#[device]
pub fn erfinv_at_edges(y: f32) -> (f32, bool) {
    if y.abs() == 1.0 { (f32::INFINITY.copysign(y), true) } else { linear(ERFINV_SLOPE, y) }
}

/// The x with erfc x = p.
#[device]
pub fn erfcinv_in_pairs(p: f32) -> (f32, bool) {
    let q = if p > 1.0 { 2.0 - p } else { p };
    let (result, is_sure) = round_and_test(inverse(fast_two_sum(1.0, -q), q), ERROR);
    (result.copysign(1.0 - p), is_sure & (q >= f32::MIN_POSITIVE))
}

/// erfcinv p for 0 or 2.
#[device]
pub fn erfcinv_at_edges(p: f32) -> (f32, bool) {
    (f32::INFINITY.copysign(1.0 - p), (p.to_bits() == 0) | (p == 2.0))
}

/// The x with Φ(x) = p, which is −√2·erfcinv 2p.
#[device]
pub fn normcdfinv_in_pairs(p: f32) -> (f32, bool) {
    let q = 2.0 * if p > 0.5 { 1.0 - p } else { p };
    let (result, is_sure) = round_and_test(inverse(fast_two_sum(1.0, -q), q) * SQRT_2, ERROR);
    (result.copysign(p - 0.5), is_sure & (q >= f32::MIN_POSITIVE))
}

/// normcdfinv p for 0 or 1.
#[device]
pub fn normcdfinv_at_edges(p: f32) -> (f32, bool) {
    (f32::INFINITY.copysign(p - 0.5), (p.to_bits() == 0) | (p == 1.0))
}

/// erfinv y for 0 ≤ y < 1, given q = 1 − y. That must be a normal number, and may be rounded if it is over ½.
#[device]
fn inverse(y: Pair<f32>, q: f32) -> Pair<f32> {
    if q >= ERFCINV.start {
        let piece = piece_of(&ERFCINV, q);
        // This is q less the centre, exactly, even if q was rounded.
        let t = ((1.0 - piece.centre) - y.high) - y.low;
        evaluate(piece, t) * y
    } else {
        let log = log_of(q);
        let piece = piece_of(&ERFCINV_TAIL, -log.high);
        let t = two_sum(-log.high - piece.centre, -log.low);
        let x = evaluate(piece, t.high);
        pair(x.high, multiply_add(t.low, derivative(piece, t.high), x.low))
    }
}
