//! The cosine.

use vulp::prelude::*;

use super::quadrant::reduce_angle;
use super::sin::sin_in_quadrant;

/// cos x, within 0.9 ulp: sin(|x| + π/2), with the π/2 added to the quadrant.
#[device]
pub fn cos_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce_angle(x.abs());
    sin_in_quadrant(r, quadrant.wrapping_add(1))
}
