use vulp::prelude::*;

use super::coefficients::ERF;
use super::rounded;
use crate::pair::{add_f32, nearest_f32, scale_f32};

/// Below this, the low parts of products may be subnormal.
const TINY: f32 = 1e-20;
/// From here on, erf x rounds to 1.
const SATURATED: f32 = 4.0;

/// erf x: x times a polynomial around the nearest multiple of ½.
#[device]
pub fn erf_in_pairs(x: f32) -> (f32, bool) {
    let size = if x.abs() < SATURATED { x.abs() } else { SATURATED };
    let (halves, piece) = nearest_f32(2.0 * size);
    // The limit changes nothing, but lets the compiler drop the bounds check.
    let t = size - 0.5 * halves;
    let c = ERF[(piece as u32).min(const { ERF.len() as u32 - 1 }) as usize];
    let tail = c[6].0 + t * (c[7].0 + t * (c[8].0 + t * (c[9].0 + t * c[10].0)));
    let series = step(c[3], t, step(c[4], t, add_f32(c[5], (t * tail, 0.0))));
    let (result, is_sure) = rounded(scale_f32(step(c[0], t, step(c[1], t, step(c[2], t, series))), size));
    (result.copysign(x), (is_sure && x.abs() >= TINY) || x.to_bits() == 0)
}

#[device]
fn step(constant: (f32, f32), t: f32, rest: (f32, f32)) -> (f32, f32) {
    add_f32(constant, scale_f32(rest, t))
}
