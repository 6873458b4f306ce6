use std::f32::consts::FRAC_1_SQRT_2;

use vulp::prelude::*;

use super::coefficients::{LN_2, LOG};
use super::{quotient, rounded, step};
use crate::pair::{add_f32, add_small_f32, fast_two_sum_f32, multiply_f32};

const SQRT_HALF_BITS: u32 = FRAC_1_SQRT_2.to_bits();

/// ln x. With x = m·2^e and √½ ≤ m < √2, it is e·ln 2 plus an odd series in (m − 1)/(m + 1).
#[device]
pub fn log_in_pairs(x: f32) -> (f32, bool) {
    let offset = x.to_bits().wrapping_sub(SQRT_HALF_BITS);
    let m = f32::from_bits(SQRT_HALF_BITS + (offset & (u32::MAX >> 9)));
    let e = (offset as i32 >> 23) as f32;
    let s = quotient((m - 1.0, 0.0), fast_two_sum_f32(1.0, m));
    let u = multiply_f32(s, s);
    let c = LOG;
    let tail = c[3].0 + u.0 * (c[4].0 + u.0 * c[5].0);
    let series = multiply_f32(s, step(c[0], u, step(c[1], u, add_small_f32(c[2], u.0 * tail))));
    let (high, low) = fast_two_sum_f32(e * LN_2.0, e * LN_2.1);
    let (result, is_sure) = rounded(add_f32((high, low + e * LN_2.2), series));
    (result, is_sure && x >= f32::MIN_POSITIVE && x <= f32::MAX)
}
