use vulp::prelude::*;

use super::arithmetic::{horner_step, limited, quotient, round_scaled, rounded, times};
use super::coefficients::{ERFC_0, ERFC_1, erfc_tail};
use super::erf::erf_over_x;
use super::expm1::{expm1_reduced, inverse_power};
use crate::pair::{add_f64, multiply_f64, one_plus_f64, power_of_two_f64, two_product_f64};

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
    let z = limited(x, UNDERFLOW);
    let result = scaled_erfc((z, 0.0), two_product_f64(z, z), 0);
    if x.is_nan() { x } else { result }
}

/// 2^exponent·erfc z, for |z| ≤ 28.
#[device]
pub(super) fn scaled_erfc(z: (f64, f64), square: (f64, f64), exponent: i32) -> f64 {
    if z.0.abs() < TAIL_FROM {
        return rounded(one_plus_f64(multiply_f64(erf_over_x(square), times(z, -1.0)))) * power_of_two_f64(exponent);
    }
    let (p, k) = expm1_reduced(times(square, -1.0));
    let tail = multiply_f64(one_plus_f64(p), erfc_over_gaussian(times(z, 1.0_f64.copysign(z.0))));
    if z.0 < 0.0 {
        rounded(add_f64((2.0, 0.0), times(tail, -inverse_power(-k)))) * power_of_two_f64(exponent)
    } else {
        round_scaled(tail, k + exponent)
    }
}

/// e^(z²)·erfc z, for z from ¾ to 28.
#[device]
pub(super) fn erfc_over_gaussian(z: (f64, f64)) -> (f64, f64) {
    let t = quotient(add_f64(z, (-3.0, 0.0)), add_f64(z, (3.0, 0.0)));
    quotient(horner_step(ERFC_0, t, add_f64(ERFC_1, (t.0 * erfc_tail(t.0), 0.0))), add_f64(z, (0.5, 0.0)))
}
