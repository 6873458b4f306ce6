use vulp::prelude::*;

use super::arithmetic::{horner_step, limited, quotient, round_scaled, rounded, times};
use super::coefficients::{ERFC_0, ERFC_1, erfc_tail};
use super::erf::erf_over_x;
use super::expm1::{expm1_reduced, inverse_power};
use crate::pair::{add_f64, multiply_f64, one_plus_f64, scale_f64, two_product_f64, two_sum_f64};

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
    if x.abs() < TAIL_FROM {
        return rounded(one_plus_f64(scale_f64(erf_over_x(x), -x)));
    }
    let y = limited(x.abs(), UNDERFLOW);
    let t = quotient(two_sum_f64(y, -3.0), two_sum_f64(y, 3.0));
    let factor = horner_step(ERFC_0, t, add_f64(ERFC_1, (t.0 * erfc_tail(t.0), 0.0)));
    let (p, k) = expm1_reduced(two_product_f64(y, -y));
    let tail = quotient(multiply_f64(one_plus_f64(p), factor), two_sum_f64(y, 0.5));
    if x < 0.0 {
        rounded(add_f64((2.0, 0.0), times(tail, -inverse_power(-k))))
    } else if x > 0.0 {
        round_scaled(tail, k)
    } else {
        x
    }
}
