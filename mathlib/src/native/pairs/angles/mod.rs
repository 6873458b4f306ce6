//! The circular functions and their inverses.
//!
//! Each looks up its value at a point near the argument. What a short series adds to that has a first term or two in
//! pairs, and a tail in plain f32, which ends in the result's low part.

mod asin;
mod atan;
mod coefficients;
mod octant;
mod sin;
mod sinpi;
mod tan;

use vulp::prelude::*;

pub use self::asin::{acos_in_pairs, asin_in_pairs};
pub use self::atan::{atan_at_edges, atan_in_pairs, atan2_at_edges, atan2_in_pairs};
pub use self::sin::{cos_in_pairs, sin_in_pairs};
pub use self::sinpi::{cospi_at_edges, cospi_in_pairs, sinpi_at_edges, sinpi_in_pairs};
pub use self::tan::tan_in_pairs;
use super::rounding::two_to;

/// The error of a tail, over its size: eight roundings, with that of the test. The sine's takes two more without an FMA,
/// but they cannot all be at their worst at once, and the most that is measured is six.
///
/// This is most of the error of a result, but the tail is mostly far below its largest. So a bound that follows the low
/// part is unsure several times less often than a fixed one.
const TAIL_ERROR: f32 = 8.0 * two_to(-24);

/// sin x, tan x, asin x or atan x, where that rounds to x.
#[device]
pub fn odd_near_zero(x: f32) -> (f32, bool) {
    (x, x.abs() < const { two_to(-13) })
}
