//! The circular functions and the roots, in pairs.

use vulp_mathlib::native::pairs::*;

use crate::sweep::check_pairs;

#[test]
fn sin() {
    check_pairs("sin", sin_in_pairs, core_math::sinf, -100.0..100.0, &[0.0]);
}

#[test]
fn cos() {
    check_pairs("cos", cos_in_pairs, core_math::cosf, -100.0..100.0, &[0.0]);
}
