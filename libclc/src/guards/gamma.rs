//! The guard of `lgamma`.

use vulp::prelude::*;
use vulp_mathlib::format::Format;
use vulp_mathlib::pair::pair;

use super::scaling::size;

/// Below this, no float is near enough to a pole for `lgamma` to be small.
const LAST_SMALL_LGAMMA: f32 = -24.0;

/// For negative x, libclc subtracts two large logarithms, which cancel where |Γ| is near 1.
///
/// There and for a tiny x, this steps up to an argument near 1 instead, by Γ(x + n) = x·(x + 1)⋯(x + n − 1)·Γ(x).
#[device]
pub(super) fn lgamma<T: Format>(x: T, is_ordinary: bool) -> T {
    let is_plain = is_ordinary & x.is_sign_positive();
    let (argument, steps) = if is_plain {
        (x, 0)
    } else if (x.abs() < T::ONE) | ((x > T::from_f32(LAST_SMALL_LGAMMA)) & (x != x.floor())) {
        let steps = (T::HALF - x).to_i32() + 1;
        (x + T::from_i32(steps), steps)
    } else {
        (if is_ordinary { x } else { T::ONE }, 0)
    };
    let result = vulp::prelude::lgamma(argument);
    if is_plain { result } else { stepped_back(x, result, steps) }
}

/// ln |Γ(x)|, from that of x + `steps`. The product is kept in a pair.
#[device]
fn stepped_back<T: Format>(x: T, result: T, steps: i32) -> T {
    if steps == 0 {
        return if x.is_finite() { result } else { size(x) };
    }
    let mut product = pair(x, T::ZERO);
    for step in 1..steps {
        product = product * (x + T::from_i32(step));
    }
    // With one step nothing is lost, and x may be too small to divide by.
    let divisor = if steps == 1 { T::ONE } else { product.high };
    (result - product.low / divisor) - size(product.high).ln()
}
