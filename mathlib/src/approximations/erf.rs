//! The error function and its complement.

use vulp::prelude::*;

use super::bounds::at_most;
use super::coefficients::{erf_far, erf_near, erfc_tail};
use super::exp::{exp_m1_reduced, reduce, scale};

/// erf rounds to 1 above this.
const SATURATION: f32 = 4.0;
/// erfc rounds to zero above this.
const UNDERFLOW: f32 = 10.25;

/// erf x, within 2.6 ulp.
///
/// An odd polynomial below 1. Beyond, a polynomial follows the eighth root of erfc |x|, which falls gently enough to
/// need no exponential.
#[device]
pub fn erf_f32(x: f32) -> f32 {
    let near = x.mul_add(erf_near(x * x), x);
    let root = erf_far(x.abs() - 1.0);
    let square = root * root;
    let fourth = square * square;
    let far = if x.abs() > SATURATION { 1.0 } else { fourth.mul_add(-fourth, 1.0) };
    if x.abs() < 1.0 { near } else { far.copysign(x) }
}

/// 1 − erf x, within 4.5 ulp.
///
/// For positive x it is e^(−x²)/(1 + 2x) times a factor near 1, which is a polynomial in x/(x + 2). For negative x it
/// is 2 − erfc |x|.
#[device]
pub fn erfc_f32(x: f32) -> f32 {
    let a = at_most(x.abs(), UNDERFLOW);
    let square = a * a;
    let (r, k) = reduce(-square);
    // What the square lost would otherwise cost up to 64 ulp.
    let exp_m1 = exp_m1_reduced(r - a.mul_add(a, -square));

    let t = a / (a + 2.0);
    let factor = t.mul_add(erfc_tail(t), 1.0);
    let positive = scale(factor.mul_add(exp_m1, factor) / a.mul_add(2.0, 1.0), k);
    if x < 0.0 { 2.0 - positive } else { positive }
}
