//! IEEE 754 binary64 in integers, rounding to nearest, and what else a device without 64-bit types lacks.
//!
//! An f64 is passed as its bits. The compiler does comparisons and signs itself, and splits the integers into words.
//! A kernel holds a copy of a routine for each use, so they are written to be short. Arithmetic is correctly rounded.
//!
//! A `field` is a biased exponent. A sticky bit is a last bit that is set if any bit below it was dropped, which is all
//! that rounding needs to know of those.

mod arithmetic;
mod conversions;
mod integers;
mod lost_bits;

use vulp::prelude::*;
use vulp_ir::{Function, OpKind, Result, Type};

pub use self::arithmetic::{add, divide, floor, multiply, square_root};
pub use self::conversions::{from_f32, from_integer, integer_to_f32, to_f32, to_integer};
pub use self::integers::quotient;
pub use self::lost_bits::product_error;
use crate::routine;

const SIGN: u64 = 1 << 63;
const FRACTION: u64 = (1 << 52) - 1;
const INFINITY: u64 = f64::INFINITY.to_bits();
const NAN: u64 = INFINITY | 1 << 51;
const BIAS: i32 = 1023;

/// The body of `op`, if this module has one. `ty` is the float that a conversion from an integer gives.
pub(crate) fn function(op: OpKind, ty: Type) -> Option<Result<Function>> {
    Some(match (op, ty) {
        (OpKind::AddF, _) => routine!(add(_, _)),
        (OpKind::MulF, _) => routine!(multiply(_, _)),
        (OpKind::DivF, _) => routine!(divide(_, _)),
        (OpKind::Sqrt, _) => routine!(square_root(_)),
        (OpKind::Floor, _) => routine!(floor(_)),
        (OpKind::ExtF, _) => routine!(from_f32(_)),
        (OpKind::TruncF, _) => routine!(to_f32(_)),
        (OpKind::UIToFP, Type::F64) => routine!(from_integer(_)),
        (OpKind::UIToFP, _) => routine!(integer_to_f32(_)),
        (OpKind::FPToUI, _) => routine!(to_integer(_)),
        (OpKind::DivUI, _) => routine!(quotient(_, _)),
        _ => return None,
    })
}

/// A magnitude's significand, and its exponent field, which counts as 1 for a subnormal.
#[device]
fn split(magnitude: u64) -> (u64, i32) {
    let field = ((magnitude >> 52) as i32).max(1);
    (magnitude - (((field - 1) as u64) << 52), field)
}

/// [`split`], with the leading 1 in the top bit even for a subnormal. Zero stays zero.
#[device]
fn normalized(magnitude: u64) -> (u64, i32) {
    let (significand, field) = split(magnitude);
    let zeros = significand.leading_zeros();
    (significand.wrapping_shl(zeros), field + 11 - zeros as i32)
}

/// x >> count for x below 2^63, with the last bit set if anything was lost, so that it never looks like a tie.
#[device]
fn shift_sticky(x: u64, count: i32) -> u64 {
    let count = (count as u32).min(63);
    x >> count | (x & !(u64::MAX << count) != 0) as u64
}

/// The bits of the f64 nearest a significand whose leading 1 is bit 62, or lower if `field` is 1.
#[device]
fn round(significand: u64, field: i32) -> u64 {
    let rounded = (significand + (0x1ff + (significand as u32 >> 10 & 1)) as u64) >> 10;
    // The leading 1 adds to the exponent, and so does a carry out of the fraction.
    let magnitude = (((field - 1) as u64) << 52).wrapping_add(rounded);
    if field > 2 * BIAS { INFINITY } else { magnitude }
}

/// [`round`] for any `field`, and a leading 1 that is bit 61 or 62. `field` is the exponent of bit 62.
#[device]
fn pack(significand: u64, field: i32) -> u64 {
    let (significand, field) =
        if significand >> 62 == 0 { (significand << 1, field - 1) } else { (significand, field) };
    round(shift_sticky(significand, (1 - field).max(0)), field.max(1))
}
