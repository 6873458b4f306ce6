//! The logarithm of the gamma function.

use vulp::prelude::*;

use super::coefficients::{LGAMMA, STIRLING_OFFSET};
use super::pieces::look_up;
use super::reflection::sinpi_over_pi;
use crate::format::is_zero;
use crate::hardware::{estimate_quotient, multiply_add};
use crate::native::pairs::exponential::log::{log_of, log_of_pair};
use crate::native::pairs::rounding::{round_within, two_to};
use crate::pair::{Pair, add_ordered, fast_two_sum, pair, scale};

/// The table gives 2^−39.5, Stirling's formula 2^−39.9, and the logarithm of a small argument 2^−41.3.
const ERROR: f32 = two_to(-39);
/// The reflection's logarithm also errs by 2^−41 absolutely, half of it from the sine. That is within `ERROR` of this.
const REFLECTION_SIZE: f32 = 0.5;
/// Where the table ends, and Stirling's formula takes over.
const STIRLING_FROM: f32 = 128.0;
/// Up to this, nothing overflows.
const LARGEST: f32 = two_to(120);

/// ln |Γ(x)|. From −½ down, that is −ln Γ(−x) − ln |x·(sin πx)/π|.
///
/// Those terms cancel near the zeros between −11 and −2, so there it is unsure more often.
#[device]
pub fn lgamma_in_pairs(x: f32) -> (f32, bool) {
    let is_reflected = x <= -0.5;
    let mut value = log_gamma(if is_reflected { -x } else { x });
    // What the error is a share of.
    let mut size = value.high;
    let mut is_in_range = (x.abs() >= f32::MIN_POSITIVE) & (x < LARGEST);
    if is_reflected {
        let fraction = (x - x.round_ties_even()).abs();
        let log = log_of_pair(sinpi_over_pi(fraction) * -x);
        size = value.high.abs() + log.high.abs() + REFLECTION_SIZE;
        value = scale(value + log, -1.0);
        is_in_range = fraction > 0.0;
    }

    let (result, is_sure) = round_within(value, size * ERROR);
    (result, is_sure & is_in_range)
}

/// lgamma x at the poles and the infinities.
#[device]
pub fn lgamma_at_edges(x: f32) -> (f32, bool) {
    let is_pole = is_zero(x) | ((x <= -1.0) & (x == x.round_ties_even()));
    (f32::INFINITY, is_pole | (x == f32::INFINITY))
}

/// ln |Γ(x)| for x > −½. Below ½, that is ln Γ(1 + x) − ln |x|.
#[device]
fn log_gamma(x: f32) -> Pair<f32> {
    let is_small = x < 0.5;
    let is_large = x >= STIRLING_FROM;
    let log = if is_small | is_large { log_of(x.abs()) } else { pair(0.0, 0.0) };
    if is_large {
        stirling(x, log)
    } else {
        add_ordered(scale(log, -1.0), log_factorial(if is_small { x } else { x - 1.0 }))
    }
}

/// ln Γ(1 + x) for x from −½ to 128. Its zeros at 0 and 1 are factored out of the table, so nothing cancels near them.
#[device]
fn log_factorial(x: f32) -> Pair<f32> {
    // The sum is exact even where x is the larger, since 1 is a multiple of its ulp.
    look_up(&LGAMMA, x) * (fast_two_sum(-1.0, x) * x)
}

/// ln Γ(x) for x ≥ 128, given ln x: (x − ½)(ln x − 1) + (ln 2π − 1)/2 + 1/(12x) − 1/(360x³).
///
/// The last two terms are under 2^−19.5 of the whole, so an estimate of 1/x is enough for them.
#[device]
fn stirling(x: f32, log: Pair<f32>) -> Pair<f32> {
    let inverse = estimate_quotient(1.0, x);
    let series = multiply_add(inverse * inverse, const { -1.0 / 360.0 }, const { 1.0 / 12.0 });
    let rest = pair(STIRLING_OFFSET.high, multiply_add(inverse, series, STIRLING_OFFSET.low));
    // ln x is from 4 to 84, so taking 1 from its high part is exact.
    let main = fast_two_sum(x, -0.5) * pair(log.high - 1.0, log.low);
    add_ordered(main, rest)
}
