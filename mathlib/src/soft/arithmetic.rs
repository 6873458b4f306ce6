//! Sums, products, quotients, roots and floors.

use vulp::prelude::*;

use super::{BIAS, FRACTION, INFINITY, NAN, SIGN, normalized, pack, round, shift_sticky, split};

const MINUS_ONE: u64 = (-1f64).to_bits();
/// A quotient or root is found to this many bits: 53, one that may be a leading zero, and one that tells the half.
const DIGITS: u32 = 55;

/// a + b. It aligns the smaller magnitude with the larger, with nine guard bits below both.
#[device]
pub fn add(a: u64, b: u64) -> u64 {
    let (large, small) = if a & !SIGN < b & !SIGN { (b, a) } else { (a, b) };
    let (large_significand, field) = split(large & !SIGN);
    let (small_significand, small_field) = split(small & !SIGN);
    let aligned = shift_sticky(small_significand << 9, field - small_field);
    let subtracts = (a ^ b) & SIGN != 0;
    let sum = (large_significand << 9).wrapping_add(if subtracts { aligned.wrapping_neg() } else { aligned });

    let shift = (sum.leading_zeros() as i32 - 1).min(field);
    let rounded = large & SIGN | round(sum << shift, field + 1 - shift);
    let finite = if sum == 0 { a & b & SIGN } else { rounded };
    // Infinities that cancel set the quiet bit, and so become a NaN.
    if field > 2 * BIAS { large | ((sum == 0) as u64) << 51 } else { finite }
}

/// The top 64 bits of a·b, with the last set if any other is.
#[device]
fn high_product(a: u64, b: u64) -> u64 {
    let a_low = a as u32 as u64;
    let a_high = a >> 32;
    let b_low = b as u32 as u64;
    let b_high = b >> 32;
    let lowest = a_low * b_low;
    // Both factors are below 2^63, so this sum fits.
    let middle = a_high * b_low + a_low * b_high + (lowest >> 32);
    (a_high * b_high + (middle >> 32)) | (middle as u32 | lowest as u32 != 0) as u64
}

/// a·b.
#[device]
pub fn multiply(a: u64, b: u64) -> u64 {
    let (x, x_field) = normalized(a & !SIGN);
    let (y, y_field) = normalized(b & !SIGN);
    let product = pack(high_product(x >> 1, y >> 1) << 1, x_field + y_field - (BIAS - 1));

    let has_zero = (x & y) >> 63 == 0;
    let special = if has_zero | (a & !SIGN > INFINITY) | (b & !SIGN > INFINITY) { NAN } else { INFINITY };
    let finite = if has_zero { 0 } else { product };
    (a ^ b) & SIGN | if x_field.max(y_field) > 2 * BIAS { special } else { finite }
}

/// a/b, by restoring division: one bit of the quotient in each iteration.
#[device]
pub fn divide(a: u64, b: u64) -> u64 {
    let dividend = a & !SIGN;
    let divisor = b & !SIGN;
    let (x, x_field) = normalized(dividend);
    let (y, y_field) = normalized(divisor);

    let mut rest: u64 = x >> 2;
    let mut digits: u64 = 0;
    for _ in 0..DIGITS {
        let fits = rest >= y >> 2;
        rest = (if fits { rest - (y >> 2) } else { rest }) << 1;
        digits = digits << 1 | fits as u64;
    }

    let magnitude = if dividend.max(divisor) > INFINITY || (dividend == divisor && (x == 0 || dividend == INFINITY)) {
        NAN
    } else if dividend == INFINITY || y == 0 {
        INFINITY
    } else if divisor == INFINITY || x == 0 {
        0
    } else {
        pack(digits << (63 - DIGITS) | (rest != 0) as u64, x_field - y_field + BIAS)
    };
    (a ^ b) & SIGN | magnitude
}

/// √a, digit by digit: one bit of the root in each iteration.
#[device]
pub fn square_root(a: u64) -> u64 {
    let (significand, field) = normalized(a & !SIGN);
    // The radicand is from 1 to 4, and `rest` is what the root so far leaves of it, over the next digit's value.
    let mut rest = significand >> (3 + (field & 1));
    let mut root: u64 = 0;
    let mut digit: u64 = 1 << 59;
    for _ in 0..DIGITS {
        let step = 2 * root + digit;
        if rest >= step {
            rest -= step;
            root += digit;
        }
        rest <<= 1;
        digit >>= 1;
    }

    if significand == 0 || a == INFINITY {
        a
    } else if a > INFINITY {
        NAN
    } else {
        round(root << 3 | (rest != 0) as u64, (field + BIAS) >> 1)
    }
}

/// ⌊a⌋. It clears the bits below the binary point, after rounding the magnitude up if a is negative.
#[device]
pub fn floor(a: u64) -> u64 {
    let exponent = ((a & !SIGN) >> 52) as i32 - BIAS;
    let fraction = FRACTION >> (exponent as u32).min(52);
    if exponent >= 0 {
        (a + if a & SIGN == 0 { 0 } else { fraction }) & !fraction
    } else if a > SIGN {
        MINUS_ONE
    } else {
        a & SIGN
    }
}
