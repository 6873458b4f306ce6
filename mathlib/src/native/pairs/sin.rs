use std::f32::consts::FRAC_2_PI;

use vulp::prelude::*;

use super::coefficients::{COS, HALF_PI, SIN};
use super::{rounded, step};
use crate::pair::{add_f32, add_small_f32, fast_two_sum_f32, multiply_f32, nearest_f32, two_product_f32, two_sum_f32};

/// Below this, sin x rounds to x and cos x to 1.
const SMALL: f32 = 1.0 / 8192.0;
/// Up to this, the reduced angle is within 2^−53, which is enough for the sine of one that is not [`SMALL`].
const LARGEST: f32 = 131_072.0;

/// sin x.
#[device]
pub fn sin_in_pairs(x: f32) -> (f32, bool) {
    let result = sin_past(x, 0);
    if x.abs() < SMALL { (x, true) } else { result }
}

/// cos x.
#[device]
pub fn cos_in_pairs(x: f32) -> (f32, bool) {
    let result = sin_past(x, 1);
    if x.abs() < SMALL { (1.0, true) } else { result }
}

/// sin(x + quadrants·π/2). The quadrant chooses the coefficients, so the sine and the cosine share one series.
#[device]
fn sin_past(x: f32, quadrants: i32) -> (f32, bool) {
    let (k, count) = nearest_f32(x * FRAC_2_PI);
    let first = two_product_f32(k, HALF_PI.0);
    let second = two_product_f32(k, -HALF_PI.1);
    let (high, low) = add_f32(two_sum_f32(x - first.0, -first.1), (second.0, second.1 - k * HALF_PI.2));
    let r = fast_two_sum_f32(high, low);
    let quadrant = count.wrapping_add(quadrants);

    let (c, factor) = if quadrant & 1 == 0 { (SIN, r) } else { (COS, (1.0, 0.0)) };
    let u = multiply_f32(r, r);
    let tail = c[4].0 + u.0 * c[5].0;
    let series = step(c[0], u, step(c[1], u, step(c[2], u, add_small_f32(c[3], u.0 * tail))));
    let (result, is_sure) = rounded(multiply_f32(factor, series));
    (if quadrant & 2 == 0 { result } else { -result }, is_sure && x.abs() < LARGEST && result.abs() >= 0.5 * SMALL)
}
