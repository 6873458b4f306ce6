use vulp::prelude::*;

use super::arithmetic::rounded;
use super::erfinv::{inverse, or_at_ends};
use crate::pair::{fast_two_sum_f64, unpack_f64};

/// The x with erfc x = p, within 0.85 ulp: erfinv(1 − p), with that argument in a pair and p kept whole.
#[device]
pub fn erfcinv_f64(p: f64) -> f64 {
    let nearer = if p <= 1.0 { p } else { 2.0 - p };
    let rest = unpack_f64(nearer);
    or_at_ends(rounded(inverse(fast_two_sum_f64(1.0, -nearer), rest)), rest.0).copysign(1.0 - p)
}
