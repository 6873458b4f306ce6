//! The rounding error of a product, for code whose results do not depend on whether subnormals are flushed.

use vulp::prelude::*;

use super::{BIAS, FRACTION, SIGN};

/// The significand and the exponent field, which is 0 for a zero.
#[device]
fn parts(x: f64) -> (u64, i32) {
    (x.to_bits() & FRACTION | 1 << 52, (x.to_bits() >> 52) as i32 & 0x7ff)
}

/// a·b + `negated` exactly, where that is −(a·b) rounded, and finite. A subnormal operand or result counts as zero.
///
/// The sum is so small that the low 64 bits of both terms tell it.
#[device]
pub fn product_error(a: f64, b: f64, negated: f64) -> f64 {
    let (x, x_field) = parts(a);
    let (y, y_field) = parts(b);
    let (rounded, rounded_field) = parts(negated);
    // The biased exponent of the exact product's last bit.
    let unit = x_field + y_field - BIAS - 104;
    let exact_low = x.wrapping_mul(y);
    // The rounded product's last bit is 52 or more above that, so only the top word of its low 64 bits is not zero.
    let rounded_low = ((rounded as u32).wrapping_shl((rounded_field - unit - 84) as u32) as u64) << 32;
    let error = exact_low.wrapping_sub(rounded_low);

    let significand = (error as i64).unsigned_abs();
    let zeros = significand.leading_zeros();
    let field = unit + 63 - zeros as i32;
    let magnitude = (((field - 1) as u64) << 52).wrapping_add(significand.wrapping_shl(zeros.wrapping_sub(11)));
    let bits = (error ^ !negated.to_bits()) & SIGN | magnitude;
    let is_zero = (zeros == 64) | (field.min(x_field).min(y_field) < 1);
    f64::from_bits(if is_zero { 0 } else { bits })
}
