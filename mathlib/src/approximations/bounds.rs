//! Bounds that let a NaN through, which `min` and `max` do not, and that assert nothing, which `clamp` does.

use vulp::prelude::*;

#[device]
pub(super) fn between(x: f32, least: f32, most: f32) -> f32 {
    at_most(if x < least { least } else { x }, most)
}

#[device]
pub(super) fn at_most(x: f32, most: f32) -> f32 {
    if x > most { most } else { x }
}
