//! The sine and the cosine in pairs.

use vulp::prelude::*;

use super::coefficients::{COS, HALF_PI, SIN};
use super::{horner_step, round_and_test, two_to};
use crate::format::nearest;
use crate::pair::{add_small, normalized, pair, two_product, two_sum};

/// Below this, sin x rounds to x and cos x to 1.
const SMALL: f32 = 1.0 / 8192.0;
/// Up to this, the reduced angle is within 2^−53, which is enough for the sine of one that is not [`SMALL`].
const LARGEST: f32 = 131_072.0;

/// sin x: a series in what is left of x once the nearest multiple of π/2 is taken from it.
#[device]
pub fn sin_in_pairs(x: f32) -> (f32, bool) {
    let result = shifted_sine(x, 0);
    if x.abs() < SMALL { (x, true) } else { result }
}

/// cos x, by the same method.
#[device]
pub fn cos_in_pairs(x: f32) -> (f32, bool) {
    let result = shifted_sine(x, 1);
    if x.abs() < SMALL { (1.0, true) } else { result }
}

/// sin(x + quadrants·π/2). The quadrant chooses the coefficients, so the sine and the cosine share one series.
#[device]
fn shifted_sine(x: f32, quadrants: i32) -> (f32, bool) {
    let (k, count) = nearest(x * std::f32::consts::FRAC_2_PI);
    let first = two_product(k, HALF_PI.0);
    let second = two_product(k, -HALF_PI.1);
    let r = normalized(two_sum(x - first.high, -first.low) + pair(second.high, second.low - k * HALF_PI.2));
    let quadrant = count.wrapping_add(quadrants);

    let (c, factor) = if quadrant & 1 == 0 { (SIN, r) } else { (COS, pair(1.0, 0.0)) };
    let u = r * r;
    let tail = c[4].high + u.high * c[5].high;
    let series = add_small(c[3], u.high * tail);
    let series = horner_step(c[2], u, series);
    let series = horner_step(c[1], u, series);
    let (result, is_sure) = round_and_test(factor * horner_step(c[0], u, series), const { two_to(-37) });

    let signed = if quadrant & 2 == 0 { result } else { -result };
    (signed, is_sure && x.abs() < LARGEST && result.abs() >= 0.5 * SMALL)
}
