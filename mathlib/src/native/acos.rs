//! The inverse cosine.

use vulp::prelude::*;

use super::asin::offset_arcsine;
use super::coefficients::HALF_PI;
use super::words::is_below;
use crate::pair::{pair, scale};

/// acos x, within 0.8 ulp.
///
/// It is π/2 − asin x up to ½ in magnitude. Beyond, it is 2·asin √((1 − |x|)/2), taken from π for a negative x.
#[device]
pub fn acos_f64(x: f64) -> f64 {
    let (offset, factor) = if is_below(x, 0.5) {
        (HALF_PI, if x.is_sign_negative() { 1.0 } else { -1.0 })
    } else if x.is_sign_negative() {
        (scale(HALF_PI, 2.0), -2.0)
    } else {
        (pair(0.0, 0.0), 2.0)
    };
    offset_arcsine(x.abs(), offset, factor)
}
