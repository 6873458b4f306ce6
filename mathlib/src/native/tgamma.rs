use vulp::prelude::*;

use super::arithmetic::{limited, normalized, round_scaled, times};
use super::exp::OUT_OF_RANGE;
use super::expm1::expm1_reduced;
use super::lgamma::{HEADROOM, is_negative_integer, shrunk_lgamma};
use crate::pair::{one_plus_f64, unpack_f64};

/// Γ overflows from here on.
const OVERFLOW: f64 = 172.0;

/// Γ(x), within 0.7 ulp, and exact at the integers up to 23: the exponential of ln |Γ(x)|, which is kept in a pair.
///
/// [`crate::tgamma::tgamma_f64()`] is the one that the other libraries use, which relies on the device's division.
#[device]
pub fn tgamma_f64(x: f64) -> f64 {
    let (significand, _) = unpack_f64(x);
    if x.is_nan() || is_negative_integer(x) {
        return f64::NAN;
    }
    if significand == 0.0 || x >= OVERFLOW {
        return f64::INFINITY.copysign(x);
    }
    let (high, low) = normalized(times(shrunk_lgamma(x), HEADROOM));
    let (p, k) = expm1_reduced((limited(high, OUT_OF_RANGE), if high.abs() < OUT_OF_RANGE { low } else { 0.0 }));
    // Γ is negative from −1 to 0, from −3 to −2, and so on.
    let half = 0.5 * x.abs();
    round_scaled(one_plus_f64(p), k).copysign(if half - half.floor() < 0.5 { significand } else { 1.0 })
}
