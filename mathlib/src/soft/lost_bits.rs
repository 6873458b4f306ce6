//! What a product loses, for code whose results do not depend on whether subnormals are flushed.

use vulp::prelude::*;

use super::{BIAS, FRACTION, SIGN};

/// The significand and the exponent field, which is 0 for a zero.
#[device]
fn parts(x: f64) -> (u64, i32) {
    (x.to_bits() & FRACTION | 1 << 52, (x.to_bits() >> 52) as i32 & 0x7ff)
}

/// a·b + `negated`, where that is −(a·b) rounded, and finite. The sum is so small that the low bits of both tell it.
#[device]
pub fn product_error(a: f64, b: f64, negated: f64) -> f64 {
    let (x, x_field) = parts(a);
    let (y, y_field) = parts(b);
    let (kept, field) = parts(negated);
    let unit = x_field + y_field - BIAS - 104;
    let rest = x.wrapping_mul(y).wrapping_sub(((kept as u32).wrapping_shl((field - unit - 84) as u32) as u64) << 32);
    let size = (rest as i64).unsigned_abs();
    let zeros = size.leading_zeros();
    let field = unit + 63 - zeros as i32;
    let magnitude = (((field - 1) as u64) << 52).wrapping_add(size.wrapping_shl(zeros.wrapping_sub(11)));
    let bits = (rest ^ !negated.to_bits()) & SIGN | magnitude;
    f64::from_bits(if (zeros == 64) | (field.min(x_field).min(y_field) < 1) { 0 } else { bits })
}
