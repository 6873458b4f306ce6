//! The error and gamma functions, in pairs.

use vulp_mathlib::native::pairs::*;

use crate::sweep::check_pairs;

#[test]
fn erf() {
    check_pairs("erf", erf_in_pairs, core_math::erff, -4.0..4.0, &[0.0]);
}
