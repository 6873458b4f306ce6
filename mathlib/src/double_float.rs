//! The `double-float` mode's stand-in for f64: a [`Pair`] of f32s, packed in a `u64` with the high part on top.
//!
//! The high part is always the sum rounded to f32, so equal numbers have equal parts. Sums and products are within
//! about 2^−46 of their values while the low part is a normal number, which is from 2^−100 up.

use vulp::prelude::*;
use vulp_ir::{Function, OpKind, Result};

use crate::format::{nearest, power_of_two};
use crate::pair::{Pair, fast_two_sum, normalized, pair, residual, small_difference, two_product, two_sum};
use crate::{routine, soft};

/// How many more bits of fraction an f64 has than an f32.
const EXTRA_BITS: i32 = 29;
/// The largest f32 that [`nearest`] takes.
const NEAREST_LIMIT: f32 = (1 << 22) as f32;

/// The body of `op`, if this module has one.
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
fn decode(bits: u64) -> Pair<f32> {
    pair(f32::from_bits((bits >> 32) as u32), f32::from_bits(bits as u32))
}

/// `plain` is the result from the operands' high parts alone, which is the right one for zeros, infinities and NaN.
#[device]
fn encode(result: Pair<f32>, plain: f32) -> u64 {
    let Pair { high, low } = normalized(result);
    let special = if high == 0.0 { high.copysign(plain) } else { plain };
    if high.is_finite() && high != 0.0 {
        (high.to_bits() as u64) << 32 | low.to_bits() as u64
    } else {
        (special.to_bits() as u64) << 32
    }
}

/// Unlike `+` on pairs, this keeps its relative precision where the high parts cancel.
#[device]
fn add(a: u64, b: u64) -> u64 {
    let a = decode(a);
    let b = decode(b);
    let highs = two_sum(a.high, b.high);
    let lows = two_sum(a.low, b.low);
    let sum = fast_two_sum(highs.high, highs.low + lows.high);
    encode(pair(sum.high, sum.low + lows.low), highs.high)
}

#[device]
fn multiply(a: u64, b: u64) -> u64 {
    let product = decode(a) * decode(b);
    encode(product, product.high)
}

/// The quotient of the high parts, corrected by its remainder.
#[device]
fn divide(a: u64, b: u64) -> u64 {
    let a = decode(a);
    let b = decode(b);
    let quotient = a.high / b.high;
    let remainder = small_difference(a, b * quotient);
    encode(pair(quotient, remainder / b.high), quotient)
}

/// The root of the high part, and a step of Newton's method.
#[device]
fn square_root(a: u64) -> u64 {
    let a = decode(a);
    let root = a.high.sqrt();
    let remainder = residual(a.high, two_product(root, root)) + a.low;
    encode(pair(root, remainder / (2.0 * root)), root)
}

/// The exponent of a normal f32.
#[device]
fn exponent(x: f32) -> i32 {
    (x.to_bits() >> 23 & 0xff) as i32 - 127
}

/// The pair nearest the f64 with these bits.
#[device]
fn from_f64(bits: u64) -> u64 {
    let high = f32::from_bits(soft::to_f32(bits));
    // The bits that rounding lost, which count as negative if it went up. A carry may have raised the exponent.
    let lost = (bits as u32).wrapping_sub(high.to_bits() << EXTRA_BITS) as i32;
    let scale = power_of_two::<f32>(((bits >> 52) as i32 & 0x7ff) - 1023).copysign(high);
    let low = lost as f32 * power_of_two::<f32>(-52) * scale;
    encode(pair(high, if exponent(high) > -126 { low } else { 0.0 }), high)
}

/// The bits of the f64 nearest a pair: those of the high part, moved by as many ulp as the low part is worth.
#[device]
fn to_f64(a: u64) -> u64 {
    let Pair { high, low } = decode(a);
    let inverse_scale = power_of_two::<f32>(1 - exponent(high).max(-126)).copysign(high);
    let ulps = low * inverse_scale * power_of_two::<f32>(51);
    // Just below a power of two, an ulp is half as large.
    let ulps = if ulps < 0.0 && high.to_bits() << 9 == 0 { 2.0 * ulps } else { ulps };
    let whole_ulps = if ulps.abs() < NEAREST_LIMIT { nearest(ulps).1 } else { ulps as i32 };
    soft::from_f32(high.to_bits()).wrapping_add(whole_ulps as u64)
}
