//! The cube root.

use vulp::prelude::*;

use super::coefficients::cbrt_estimate;
use crate::format::power_of_two;

/// 8 to this power makes every subnormal normal.
const SUBNORMAL_SCALING: i32 = 8;
/// ⌈2^16/3⌉. Dividing by 3 would bring an assertion with it.
const THIRD: u32 = (1u32 << 16).div_ceil(3);

/// ∛x, within 0.8 ulp, and exact for a cube.
///
/// Splits |x| into m·8^k with 1 ≤ m < 8. A polynomial gives ∛m to 9 bits, and a step of Halley's method triples them.
#[device]
pub fn cbrt_f32(x: f32) -> f32 {
    let magnitude = x.abs();
    let is_subnormal = magnitude < f32::MIN_POSITIVE;
    let (normal, scaling) = if is_subnormal {
        (magnitude * const { (1 << (3 * SUBNORMAL_SCALING)) as f32 }, SUBNORMAL_SCALING)
    } else {
        (magnitude, 0)
    };
    // k is ⌊(field − 127)/3⌋, and 127 is 3·43 − 2.
    let k = ((((normal.to_bits() >> 23) + 2) * THIRD) >> 16) as i32 - 43;
    let m = f32::from_bits(normal.to_bits().wrapping_sub((k as u32).wrapping_mul(3 << 23)));

    let estimate = cbrt_estimate(m);
    let square = estimate * estimate;
    let step = square.mul_add(-estimate, m) / square.mul_add(2.0 * estimate, m);
    let root = (estimate.mul_add(step, estimate) * power_of_two::<f32>(k - scaling)).copysign(x);
    let if_finite = if x == 0.0 { x } else { root };
    if magnitude < f32::INFINITY { if_finite } else { x }
}
