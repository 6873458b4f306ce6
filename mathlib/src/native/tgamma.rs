//! The gamma function. [`mod@crate::tgamma`] has the one that goes with libclc, which relies on the device's division.

use vulp::prelude::*;

use super::arithmetic::round_scaled;
use super::exp::{OUT_OF_RANGE, reduce_pair};
use super::expm1::exp_precise;
use super::lgamma::{HEADROOM, is_negative_integer, scaled_lgamma};
use super::words::{clamp_magnitude, is_below};
use crate::format::unpack;
use crate::pair::{normalized, pair, scale};

/// Γ overflows from here on.
const OVERFLOW: f64 = 172.0;

/// Γ(x), within 0.7 ulp, and exact at the integers up to 23: the exponential of ln |Γ(x)|, which is kept in a pair.
#[device]
pub fn tgamma_f64(x: f64) -> f64 {
    let (significand, _) = unpack(x);
    if x.is_nan() || is_negative_integer(x) {
        return f64::NAN;
    }
    if significand == 0.0 || x >= OVERFLOW {
        return f64::INFINITY.copysign(x);
    }

    let log = normalized(scale(scaled_lgamma(x), HEADROOM));
    let high = clamp_magnitude(log.high, OUT_OF_RANGE);
    let low = if is_below(log.high, OUT_OF_RANGE) { log.low } else { 0.0 };
    let (power, k) = exp_precise(reduce_pair(pair(high, low)));

    // Γ is negative from −1 to 0, from −3 to −2, and so on.
    let half = 0.5 * x.abs();
    round_scaled(power, k).copysign(if half - half.floor() < 0.5 { significand } else { 1.0 })
}
