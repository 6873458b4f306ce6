//! What takes the gamma function to a negative argument: Γ(x)·Γ(1 − x) = π/sin πx.

use vulp::prelude::*;

use super::coefficients::SINC;
use super::pieces::look_up;
use crate::pair::Pair;

/// (sin πf)/π for |f| ≤ ½, within 2^−42.
#[device]
pub(super) fn sinpi_over_pi(f: f32) -> Pair<f32> {
    look_up(&SINC, f.abs()) * f
}
