//! The natural logarithm in pairs.

use vulp::prelude::*;

use super::coefficients::{LN_2, LOG};
use super::{horner_step, quotient, round_and_test, two_to};
use crate::format::Format;
use crate::pair::{add_small, fast_two_sum, pair};

const SQRT_HALF_BITS: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();

/// ln x. With x = m·2^e and √½ ≤ m < √2, it is e·ln 2 plus an odd series in s = (m − 1)/(m + 1).
#[device]
pub fn log_in_pairs(x: f32) -> (f32, bool) {
    let offset = x.to_bits().wrapping_sub(SQRT_HALF_BITS);
    let m = f32::from_bits(SQRT_HALF_BITS + (offset & f32::FRACTION_MASK));
    let e = (offset as i32 >> 23) as f32;

    let s = quotient(pair(m - 1.0, 0.0), fast_two_sum(1.0, m));
    let u = s * s;
    let tail = LOG[3].high + u.high * (LOG[4].high + u.high * LOG[5].high);
    let series = add_small(LOG[2], u.high * tail);
    let series = horner_step(LOG[1], u, series);
    let log_m = s * horner_step(LOG[0], u, series);

    let whole = fast_two_sum(e * LN_2.0, e * LN_2.1);
    let (result, is_sure) = round_and_test(pair(whole.high, whole.low + e * LN_2.2) + log_m, const { two_to(-37) });
    (result, is_sure && x >= f32::MIN_POSITIVE && x <= f32::MAX)
}
