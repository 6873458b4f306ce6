//! The inverse trigonometric functions.

use std::f32::consts::{FRAC_PI_2, PI};

use vulp::prelude::*;

use super::coefficients::{asin_tail, atan_tail};

/// asin x, within 2.4 ulp.
///
/// A polynomial up to ½, and π/2 − acos |x| beyond.
#[device]
pub fn asin_f32(x: f32) -> f32 {
    let angle = reduced_arcsine(x);
    (if x.abs() > 0.5 { angle.mul_add(-2.0, FRAC_PI_2) } else { angle }).copysign(x)
}

/// acos x, within 1.3 ulp.
///
/// π/2 − asin x up to ½ in magnitude. Beyond, acos |x| = 2·asin √((1 − |x|)/2).
#[device]
pub fn acos_f32(x: f32) -> f32 {
    let angle = reduced_arcsine(x);
    let outer = if x < 0.0 { angle.mul_add(-2.0, PI) } else { 2.0 * angle };
    if x.abs() > 0.5 { outer } else { FRAC_PI_2 - angle }
}

/// atan x, within 2.2 ulp.
///
/// A polynomial up to 1, and π/2 − atan(1/|x|) beyond.
#[device]
pub fn atan_f32(x: f32) -> f32 {
    let is_steep = x.abs() > 1.0;
    let angle = reduced_arctangent(if is_steep { 1.0 / x.abs() } else { x });
    (if is_steep { FRAC_PI_2 - angle } else { angle }).copysign(x)
}

/// The angle of the point (x, y), within 2.7 ulp.
///
/// The polynomial of [`atan_f32`] in the smaller magnitude over the larger, reflected into the point's octant.
#[device]
pub fn atan2_f32(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (smaller, larger) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros count as a point on the axis, and two infinities as one on the diagonal.
    let if_equal = if larger == 0.0 { 0.0 } else { 1.0 };
    let angle = reduced_arctangent(if smaller == larger { if_equal } else { smaller / larger });
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if (x.to_bits() as i32) < 0 { PI - angle } else { angle }).copysign(y)
}

/// asin x if |x| ≤ ½, and otherwise half of acos |x|, which is NaN past 1.
#[device]
fn reduced_arcsine(x: f32) -> f32 {
    let half_gap = x.abs().mul_add(-0.5, 0.5);
    let (sine, u) = if x.abs() > 0.5 { (half_gap.sqrt(), half_gap) } else { (x, x * x) };
    (sine * u).mul_add(asin_tail(u), sine)
}

/// atan x, for |x| ≤ 1.
#[device]
fn reduced_arctangent(x: f32) -> f32 {
    let u = x * x;
    x.mul_add(u * atan_tail(u), x)
}
