use vulp::prelude::*;

use super::arithmetic::{limited, times};
use super::coefficients::SQRT_2;
use super::erfc::scaled_erfc;
use crate::pair::{scale_f64, two_product_f64};

/// Past this, the result rounds to 0 or 1.
const SATURATED: f64 = 39.5;

/// The standard normal distribution function, within 0.85 ulp: ½·erfc(−x/√2), with that argument in a pair.
#[device]
pub fn normcdf_f64(x: f64) -> f64 {
    let y = limited(x, SATURATED);
    let result = scaled_erfc(scale_f64(times(SQRT_2, -0.5), y), two_product_f64(y, 0.5 * y), -1);
    if x.is_nan() { x } else { result }
}
