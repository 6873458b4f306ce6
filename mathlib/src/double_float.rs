//! Arithmetic on sums of two f32s, each packed in a `u64` with the larger part on top.
//!
//! The larger part is always the sum rounded to f32, so equal numbers have equal parts. Sums and products are within
//! about 2^−46 of their values while the smaller part is a normal number, which is from 2^−100 up.

use vulp::prelude::*;
use vulp_ir::{Function, OpKind, Result};

use crate::pair::{
    fast_two_sum_f32, multiply_f32, nearest_f32, power_of_two_f32, scale_f32, two_product_f32, two_sum_f32,
};
use crate::{routine, soft};

/// How many more bits of fraction an f64 has.
const EXTRA_BITS: i32 = 29;

pub(crate) fn function(op: OpKind) -> Option<Result<Function>> {
    Some(match op {
        OpKind::AddF => routine!(add(_, _)),
        OpKind::MulF => routine!(multiply(_, _)),
        OpKind::DivF => routine!(divide(_, _)),
        OpKind::Sqrt => routine!(square_root(_)),
        OpKind::TruncF => routine!(from_f64(_)),
        OpKind::ExtF => routine!(to_f64(_)),
        _ => return None,
    })
}

#[device]
fn parts(packed: u64) -> (f32, f32) {
    (f32::from_bits((packed >> 32) as u32), f32::from_bits(packed as u32))
}

/// `plain` is the result from the larger parts alone, which is the right one for zeros, infinities and NaN.
#[device]
fn packed(sum: (f32, f32), plain: f32) -> u64 {
    let (high, low) = fast_two_sum_f32(sum.0, sum.1);
    let special = if high == 0.0 { high.copysign(plain) } else { plain };
    if high.is_finite() && high != 0.0 {
        (high.to_bits() as u64) << 32 | low.to_bits() as u64
    } else {
        (special.to_bits() as u64) << 32
    }
}

#[device]
fn add(a: u64, b: u64) -> u64 {
    let a = parts(a);
    let b = parts(b);
    let large = two_sum_f32(a.0, b.0);
    let small = two_sum_f32(a.1, b.1);
    let (high, low) = fast_two_sum_f32(large.0, large.1 + small.0);
    packed((high, low + small.1), large.0)
}

#[device]
fn multiply(a: u64, b: u64) -> u64 {
    let product = multiply_f32(parts(a), parts(b));
    packed(product, product.0)
}

#[device]
fn divide(a: u64, b: u64) -> u64 {
    let a = parts(a);
    let b = parts(b);
    let first = a.0 / b.0;
    let product = scale_f32(b, first);
    packed((first, ((a.0 - product.0) + (a.1 - product.1)) / b.0), first)
}

#[device]
fn square_root(a: u64) -> u64 {
    let a = parts(a);
    let first = a.0.sqrt();
    let square = two_product_f32(first, first);
    packed((first, (((a.0 - square.0) - square.1) + a.1) / (2.0 * first)), first)
}

/// The exponent of a normal f32.
#[device]
fn exponent(x: f32) -> i32 {
    (x.to_bits() >> 23 & 0xff) as i32 - 127
}

#[device]
fn from_f64(bits: u64) -> u64 {
    let high = f32::from_bits(soft::to_f32(bits));
    // The bits that rounding lost, which count as negative if it went up. A carry may have raised the exponent.
    let lost = (bits as u32).wrapping_sub(high.to_bits() << EXTRA_BITS) as i32;
    let scale = power_of_two_f32(((bits >> 52) as i32 & 0x7ff) - 1023).copysign(high);
    let low = lost as f32 * power_of_two_f32(-52) * scale;
    packed((high, if exponent(high) > -126 { low } else { 0.0 }), high)
}

#[device]
fn to_f64(a: u64) -> u64 {
    let (high, low) = parts(a);
    // The smaller part in ulp of the f64, which are half as large just below a power of two.
    let steps = low * power_of_two_f32(1 - exponent(high).max(-126)).copysign(high) * power_of_two_f32(51);
    let steps = if steps < 0.0 && high.to_bits() << 9 == 0 { 2.0 * steps } else { steps };
    let whole = if steps.abs() < 4_194_304.0 { nearest_f32(steps).1 } else { steps as i32 };
    soft::from_f32(high.to_bits()).wrapping_add(whole as u64)
}
