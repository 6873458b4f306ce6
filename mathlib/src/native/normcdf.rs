//! The standard normal distribution function.

use vulp::prelude::*;

use super::coefficients::SQRT_2;
use super::erfc::scaled_erfc;
use super::words::clamp_magnitude;
use crate::pair::{scale, two_product};

/// Past this, the result rounds to 0 or 1.
const SATURATED: f64 = 39.5;

/// Φ(x), within 0.85 ulp: ½·erfc(−x/√2), with that argument in a pair.
#[device]
pub fn normcdf_f64(x: f64) -> f64 {
    let y = clamp_magnitude(x, SATURATED);
    let z = scale(SQRT_2, -0.5) * y;
    let result = scaled_erfc(z, two_product(y, 0.5 * y), -1);
    if x.is_nan() { x } else { result }
}
