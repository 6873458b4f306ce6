//! The free functions of `mem`, `cmp`, `array` and `iter`.

use vulp_macros::library;

use super::intrinsics::exchange;

#[library(core::mem::swap)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    exchange(a, b);
}
