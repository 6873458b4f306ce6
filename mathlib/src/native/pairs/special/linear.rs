//! The odd functions near zero, where they are linear and the low parts of pairs would underflow.

use vulp::prelude::*;

use crate::format::is_zero;
use crate::native::pairs::rounding::{round_and_test, two_to};
use crate::pair::Pair;

/// Below this, the cubic term is far past the last bit of a pair.
pub(super) const LINEAR: f32 = two_to(-60);
/// The slope is within 2^−50, and the product and the test round the low part three times.
const ERROR: f32 = two_to(-45);

/// slope·x, for a slope from ½ to 2. It is sure only below [`LINEAR`], and of nothing near the subnormals but zero.
#[device]
pub(super) fn linear(slope: Pair<f32>, x: f32) -> (f32, bool) {
    let (scaled, is_sure) = round_and_test(slope * (x.abs() * const { two_to(64) }), ERROR);
    let is_in_range = (x.abs() >= const { 2.0 * f32::MIN_POSITIVE }) & (x.abs() < LINEAR);
    ((scaled * const { two_to(-64) }).copysign(x), (is_sure & is_in_range) | is_zero(x))
}
