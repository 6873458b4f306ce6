//! The complementary error function.

use vulp::prelude::*;

use super::arithmetic::{clamp_magnitude, quotient, round_scaled};
use super::coefficients::{ERFC_0, ERFC_1, erfc_tail};
use super::erf::erf_over_x;
use super::expm1::{expm1_reduced, inverse_power};
use crate::format::power_of_two;
use crate::pair::{Pair, one_plus, pair, rounded, scale, two_product};

/// Where the interval of `erfc_tail` starts.
const TAIL_FROM: f64 = 0.75;
/// From here on, erfc x rounds to zero.
const UNDERFLOW: f64 = 28.0;

/// 1 − erf x, within 0.85 ulp.
///
/// Near zero it is just that, in pairs. Beyond, it is e^(−x²)/(|x| + ½) times a polynomial in (|x| − 3)/(|x| + 3) that
/// stays within 6% of 0.61, taken from 2 for a negative x.
#[device]
pub fn erfc_f64(x: f64) -> f64 {
    let z = clamp_magnitude(x, UNDERFLOW);
    let result = scaled_erfc(pair(z, 0.0), two_product(z, z), 0);
    if x.is_nan() { x } else { result }
}

/// 2^exponent·erfc z, for |z| ≤ 28, given z² too.
#[device]
pub(super) fn scaled_erfc(z: Pair<f64>, square: Pair<f64>, exponent: i32) -> f64 {
    if z.high.abs() < TAIL_FROM {
        let minus_erf = erf_over_x(square) * scale(z, -1.0);
        return rounded(one_plus(minus_erf)) * power_of_two::<f64>(exponent);
    }

    let (p, k) = expm1_reduced(scale(square, -1.0));
    let gaussian = one_plus(p);
    let magnitude = scale(z, 1.0_f64.copysign(z.high));
    let tail = gaussian * erfc_over_gaussian(magnitude);
    if z.high < 0.0 {
        rounded(pair(2.0, 0.0) + scale(tail, -inverse_power(-k))) * power_of_two::<f64>(exponent)
    } else {
        round_scaled(tail, k + exponent)
    }
}

/// e^(z²)·erfc z, for z from ¾ to 28.
#[device]
pub(super) fn erfc_over_gaussian(z: Pair<f64>) -> Pair<f64> {
    let t = quotient(z + pair(-3.0, 0.0), z + pair(3.0, 0.0));
    let polynomial = ERFC_0 + t * (ERFC_1 + pair(t.high * erfc_tail(t.high), 0.0));
    quotient(polynomial, z + pair(0.5, 0.0))
}
