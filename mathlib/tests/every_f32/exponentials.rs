//! The exponentials and logarithms, in pairs.

use vulp_mathlib::native::pairs::*;

use crate::sweep::check_pairs;

#[test]
fn exp() {
    check_pairs("exp", exp_in_pairs, core_math::expf, -80.0..80.0, &[0.0]);
}

#[test]
fn log() {
    check_pairs("log", log_in_pairs, core_math::logf, 0.001..1000.0, &[1.0]);
}

#[test]
fn tanh() {
    check_pairs("tanh", tanh_in_pairs, core_math::tanhf, -4.0..4.0, &[0.0]);
}
