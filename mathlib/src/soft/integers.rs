//! Division of 64-bit integers.

use vulp::prelude::*;

/// a/b for b ≠ 0, by restoring division: one iteration for each bit of the quotient, unless both fit 32 bits.
#[device]
pub fn quotient(a: u64, b: u64) -> u64 {
    if (a | b) >> 32 == 0 {
        return (a as u32 / (b as u32).max(1)) as u64;
    }

    let gap = b.leading_zeros() as i32 - a.leading_zeros() as i32;
    let mut rest: u64 = a;
    let mut step: u64 = b.wrapping_shl(gap as u32);
    let mut digits: u64 = 0;
    for _ in 0..gap + 1 {
        let fits = rest >= step;
        rest = if fits { rest - step } else { rest };
        step >>= 1;
        digits = digits << 1 | fits as u64;
    }
    digits
}
