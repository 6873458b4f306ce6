//! The cosine of an angle in half turns.

use vulp::prelude::*;

use super::sinpi::sin_of_half_turns;
use super::words::magnitude_word;

/// cos πx, within 0.9 ulp: sin(π|x| + π/2), with the π/2 added to the quadrant. Half way between integers it is +0.
#[device]
pub fn cospi_f64(x: f64) -> f64 {
    let result = sin_of_half_turns(x.abs(), 1);
    if magnitude_word(result) == 0 { result.abs() } else { result }
}
