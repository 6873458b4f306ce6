//! The reciprocal of the square root in pairs.

use vulp::prelude::*;

use super::round_corrected;
use crate::format::is_zero;
use crate::hardware::{cancelling_multiply_add, estimate_reciprocal_root, multiply_add};
use crate::native::pairs::rounding::two_to;
use crate::pair::two_product;

/// From here on, the halves of x in Dekker's product are not subnormal.
const SMALLEST: f32 = two_to(-100);

/// 1/√x. With the device's estimate y, and e = 1 − x·y², it is y + y·e/2.
///
/// The next term of that series is at most 6 roundings of the correction, and computing it takes at most 6 more.
#[device]
pub fn rsqrt_in_pairs(x: f32) -> (f32, bool) {
    let estimate = estimate_reciprocal_root(x);
    let root = two_product(x, estimate);
    let miss = multiply_add(-root.low, estimate, cancelling_multiply_add(-root.high, estimate, 1.0));
    let (result, is_sure) = round_corrected(estimate, 0.5, estimate * miss);
    (result, is_sure & (x >= SMALLEST) & (x <= f32::MAX))
}

/// 1/√x for a zero, for infinity, and for a tiny x, which is scaled up. If the device flushes that, it is not sure.
#[device]
pub fn rsqrt_at_edges(x: f32) -> (f32, bool) {
    if is_zero(x) {
        (f32::INFINITY.copysign(x), true)
    } else if x < SMALLEST {
        let (scaled, is_sure) = rsqrt_in_pairs(x * const { two_to(64) });
        (scaled * const { two_to(32) }, is_sure)
    } else {
        (0.0, x == f32::INFINITY)
    }
}
