//! Exact operations that are right for subnormals, on a device that takes those for zero.
//!
//! Each leaves normal numbers to the device's own instruction, which must be correctly rounded. No subnormal ever meets
//! a float instruction: it is scaled up on its bits, and a result is scaled down in the same way.

use vulp::prelude::*;
use vulp_ir::{Function, OpKind, Result, Type};

use crate::routine;

pub(crate) fn function(op: OpKind, ty: Type) -> Option<Result<Function>> {
    match (op, ty) {
        (OpKind::ExtF, _) => Some(routine!(widen(_))),
        (OpKind::TruncF, _) => Some(routine!(narrow(_))),
        (_, Type::F64) => double::function(op),
        _ => single::function(op),
    }
}

#[device]
fn widen(x: f32) -> f64 {
    let is_tiny = single::is_tiny(x);
    let wide = f64::from(if is_tiny { single::lift_tiny(x) } else { x });
    if is_tiny { wide * const { f32::MIN_POSITIVE as f64 } } else { wide }
}

#[device]
fn narrow(x: f64) -> f32 {
    /// The f64s above this are as far apart as f32's subnormals, so adding it rounds to one, in the low bits.
    const ROUNDER: f64 = f32::from_bits(1) as f64 / f64::EPSILON;

    let nearest = x as f32;
    let sign = (x.to_bits() >> 32) as u32 & 1 << 31;
    if single::is_tiny(nearest) { f32::from_bits(sign | (x.abs() + ROUNDER).to_bits() as u32) } else { nearest }
}

/// `$root` is the square root of the least normal number.
macro_rules! operations {
    ($module:ident, $float:ty, $word:ty, $signed:ty, $root:expr, $unpack:ident $pack:ident) => {
        mod $module {
            use super::*;
            use crate::pair::{$pack as pack, $unpack as unpack};

            const FRACTION_BITS: u32 = <$float>::MANTISSA_DIGITS - 1;
            const FRACTION: $word = (1 << FRACTION_BITS) - 1;
            const SIGN: $word = 1 << (<$word>::BITS - 1);
            const EXPONENT: $word = <$float>::INFINITY.to_bits();
            const ONE: $word = <$float>::to_bits(1.0);
            const LEAST_NORMAL: $float = <$float>::MIN_POSITIVE;
            const ROOT_OF_LEAST_NORMAL: $float = $root;
            /// A subnormal is lost in a sum with a number this large, and no such sum is subnormal.
            const ABSORBING: $float = 4.0 * LEAST_NORMAL / <$float>::EPSILON;

            pub(super) fn function(op: OpKind) -> Option<Result<Function>> {
                Some(match op {
                    OpKind::AddF => routine!(add(_, _)),
                    OpKind::DivF => routine!(divide(_, _)),
                    OpKind::Sqrt => routine!(sqrt(_)),
                    OpKind::Floor => routine!(floor(_)),
                    OpKind::Ceil => routine!(ceil(_)),
                    _ => return None,
                })
            }

            /// Whether x is zero or subnormal.
            #[device]
            pub(super) fn is_tiny(x: $float) -> bool {
                x.to_bits() & EXPONENT == 0
            }

            /// A tiny x over the least normal number. It is lent a leading 1, which is then taken away.
            #[device]
            pub(super) fn lift_tiny(x: $float) -> $float {
                let magnitude = <$float>::from_bits(x.to_bits() & FRACTION | ONE) - 1.0;
                <$float>::from_bits(magnitude.to_bits() | x.to_bits() & SIGN)
            }

            /// The same for any x.
            #[device]
            fn lift(x: $float) -> $float {
                if is_tiny(x) { lift_tiny(x) } else { x * const { 1.0 / LEAST_NORMAL } }
            }

            /// Undoes [`lift`].
            #[device]
            fn lower(x: $float) -> $float {
                let subnormal = <$float>::from_bits((x.abs() + 1.0).to_bits() & FRACTION | x.to_bits() & SIGN);
                if x.abs() < 1.0 { subnormal } else { x * LEAST_NORMAL }
            }

            #[device]
            fn add(a: $float, b: $float) -> $float {
                if a.abs() < ABSORBING && b.abs() < ABSORBING { lower(lift(a) + lift(b)) } else { a + b }
            }

            /// A flushed operand or result makes the device's quotient zero, infinite or NaN, so one test finds them all.
            #[device]
            fn divide(a: $float, b: $float) -> $float {
                let quotient = a / b;
                if quotient.is_normal() { quotient } else { divide_significands(a, b) }
            }

            #[device]
            fn divide_significands(a: $float, b: $float) -> $float {
                let (x, x_exponent) = unpack(a);
                let (y, y_exponent) = unpack(b);
                let quotient = x / y;
                if !quotient.is_normal() {
                    return quotient;
                }
                // Rounding again to a subnormal needs the remainder's sign. It is so small that its low bits are all of it.
                let dividend = significand(x) << (FRACTION_BITS + u32::from(quotient.abs() < 1.0));
                let remainder = dividend.wrapping_sub(significand(quotient).wrapping_mul(significand(y))) as $signed;
                pack(quotient, remainder.signum() as i32 as $float * quotient, x_exponent - y_exponent)
            }

            /// That of a normal number, as an integer.
            #[device]
            fn significand(x: $float) -> $word {
                x.to_bits() & FRACTION | 1 << FRACTION_BITS
            }

            #[device]
            fn sqrt(x: $float) -> $float {
                let root = (if is_tiny(x) { lift_tiny(x) } else { x }).sqrt();
                if is_tiny(x) { root * ROOT_OF_LEAST_NORMAL } else { root }
            }

            #[device]
            fn floor(x: $float) -> $float {
                if x.to_bits().wrapping_sub(SIGN + 1) < FRACTION { -1.0 } else { x.floor() }
            }

            #[device]
            fn ceil(x: $float) -> $float {
                if x.to_bits().wrapping_sub(1) < FRACTION { 1.0 } else { x.ceil() }
            }
        }
    };
}

operations!(single, f32, u32, i32, f32::from_bits((127 - 63) << 23), unpack_f32 pack_f32);
operations!(double, f64, u64, i64, f64::from_bits((1023 - 511) << 52), unpack_f64 pack_f64);
