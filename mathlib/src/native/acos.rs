//! The inverse cosine.

use vulp::prelude::*;

use super::asin::offset_arcsine;

/// acos x, within 0.8 ulp.
///
/// It is π/2 − asin x up to ½ in magnitude. Beyond, it is 2·asin √((1 − |x|)/2), taken from π for a negative x.
#[device]
pub fn acos_f64(x: f64) -> f64 {
    let (quarters, factor) = if x.abs() <= 0.5 {
        (1.0, if x < 0.0 { 1.0 } else { -1.0 })
    } else if x < 0.0 {
        (2.0, -2.0)
    } else {
        (0.0, 2.0)
    };
    offset_arcsine(x.abs(), quarters, factor)
}
