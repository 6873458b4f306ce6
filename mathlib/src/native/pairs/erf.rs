//! The error function in pairs.

use vulp::prelude::*;

use super::coefficients::ERF;
use super::{round_and_test, two_to};
use crate::format::nearest;
use crate::pair::pair;

/// Below this, the low parts of products may be subnormal.
const SMALLEST: f32 = 1e-20;
/// From here on, erf x rounds to 1.
const SATURATED: f32 = 4.0;

/// erf x: x times a polynomial around the nearest multiple of ½.
#[device]
pub fn erf_in_pairs(x: f32) -> (f32, bool) {
    let magnitude = if x.abs() < SATURATED { x.abs() } else { SATURATED };
    let (halves, piece) = nearest(2.0 * magnitude);
    let t = magnitude - 0.5 * halves;
    // The limit changes nothing, but lets the compiler drop the bounds check.
    let c = ERF[(piece as u32).min(const { ERF.len() as u32 - 1 }) as usize];

    let tail = c[6].high + t * (c[7].high + t * (c[8].high + t * (c[9].high + t * c[10].high)));
    let middle = c[3] + (c[4] + (c[5] + pair(t * tail, 0.0)) * t) * t;
    let series = c[0] + (c[1] + (c[2] + middle * t) * t) * t;
    let (result, is_sure) = round_and_test(series * magnitude, const { two_to(-37) });
    (result.copysign(x), (is_sure && x.abs() >= SMALLEST) || x.to_bits() == 0)
}
