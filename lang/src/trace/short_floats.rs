//! The methods that the crate `half` gives `f16` and `bf16`, apart from those of every number.

use half::{bf16, f16};
use vulp_compiler::ir::OpKind;

use super::{Methods, Val, build, equal, greater, less, literal, not_equal};
use crate::types::Scalar;

macro_rules! short_float {
    ($($ty:ident)*) => {$(
        short_float! {
            @impl $ty:
            from_f32_in_kernel(x: f32) -> $ty { x.cast_to() }
            from_f64_in_kernel(x: f64) -> $ty { x.cast_to() }
            from_f32_const_in_kernel(x: f32) -> $ty { x.cast_to() }
            from_f64_const_in_kernel(x: f64) -> $ty { x.cast_to() }
            to_f32_in_kernel(x: $ty) -> f32 { x.cast_to() }
            to_f64_in_kernel(x: $ty) -> f64 { x.cast_to() }
            to_f32_const_in_kernel(x: $ty) -> f32 { x.cast_to() }
            to_f64_const_in_kernel(x: $ty) -> f64 { x.cast_to() }
            from_bits_in_kernel(bits: u16) -> $ty { from_bits(bits) }
            to_bits_in_kernel(x: $ty) -> u16 { bits(x) }
            is_nan_in_kernel(x: $ty) -> bool { greater(magnitude(x), literal($ty::INFINITY.to_bits())) }
            is_finite_in_kernel(x: $ty) -> bool { less(magnitude(x), literal($ty::INFINITY.to_bits())) }
            is_infinite_in_kernel(x: $ty) -> bool { equal(magnitude(x), literal($ty::INFINITY.to_bits())) }
            is_sign_negative_in_kernel(x: $ty) -> bool { not_equal(sign(x), literal(0)) }
            is_sign_positive_in_kernel(x: $ty) -> bool { equal(sign(x), literal(0)) }
            signum_in_kernel(x: $ty) -> $ty { x.signum() }
            copysign_in_kernel(x: $ty, other: $ty) -> $ty { from_bits(magnitude(x) | sign(other)) }

            is_normal_in_kernel(x: $ty) -> bool {
                let (smallest, infinity) = ($ty::MIN_POSITIVE.to_bits(), $ty::INFINITY.to_bits());
                less(magnitude(x) - literal(smallest), literal(infinity - smallest))
            }
        }
    )*};
    (@impl $ty:ident: $($name:ident($($argument:ident: $from:ty),*) -> $to:ty $body:block)*) => {
        impl Methods<$ty> {$(
            #[track_caller]
            pub fn $name(&self, $($argument: Val<$from>),*) -> Val<$to> $body
        )*}
    };
}

short_float!(f16 bf16);

#[track_caller]
fn bits<T: Scalar>(x: Val<T>) -> Val<u16> {
    build([x.id()], |b, [x]| b.bits_of(x))
}

#[track_caller]
fn from_bits<T: Scalar>(bits: Val<u16>) -> Val<T> {
    build([bits.id()], |b, [bits]| b.convert(OpKind::Bitcast, bits, T::IR_TYPE))
}

#[track_caller]
fn magnitude<T: Scalar>(x: Val<T>) -> Val<u16> {
    bits(x) & literal(0x7fff)
}

#[track_caller]
fn sign<T: Scalar>(x: Val<T>) -> Val<u16> {
    bits(x) & literal(0x8000)
}
