use vulp::prelude::*;

use super::quadrant::reduce;
use super::sin::sin_in_quadrant;

/// cos x, within 0.9 ulp: the sine, a quadrant on.
#[device]
pub fn cos_f64(x: f64) -> f64 {
    let (r, quadrant) = reduce(x.abs());
    sin_in_quadrant(r, quadrant.wrapping_add(1))
}
