//! The methods that the crate `half` gives `f16` and `bf16`.

use std::marker::PhantomData;

use half::{bf16, f16};
use vulp_ir::OpKind;

use super::{ByValue, NotFloat, Preferred, Val, build, equal, greater, less, literal, not_equal};
use crate::types::Number;

/// `f16` or `bf16`.
pub trait ShortFloat: Number {
    const INFINITY_BITS: u16;
    const MIN_POSITIVE_BITS: u16;
}

macro_rules! short_floats {
    ($($ty:ident)*) => {$(
        impl NotFloat for $ty {}

        impl ShortFloat for $ty {
            const INFINITY_BITS: u16 = $ty::INFINITY.to_bits();
            const MIN_POSITIVE_BITS: u16 = $ty::MIN_POSITIVE.to_bits();
        }
    )*};
}

short_floats!(f16 bf16);

/// Holds the twins, since `Val<T>` has others of the same names.
struct Twins<T>(PhantomData<T>);

macro_rules! twins {
    ($($name:ident($($argument:ident: $from:ty),*) -> $to:ty $body:block)*) => {
        #[vulp_macros::methods(ShortFloatMethods<T: ShortFloat>, Preferred<ByValue>)]
        impl<T: ShortFloat> Twins<T> {$(
            #[track_caller]
            fn $name($($argument: Val<$from>),*) -> Val<$to> $body
        )*}
    };
}

twins! {
    from_f32(x: f32) -> T { x.cast_to() }
    from_f64(x: f64) -> T { x.cast_to() }
    from_f32_const(x: f32) -> T { x.cast_to() }
    from_f64_const(x: f64) -> T { x.cast_to() }
    to_f32(x: T) -> f32 { x.cast_to() }
    to_f64(x: T) -> f64 { x.cast_to() }
    to_f32_const(x: T) -> f32 { x.cast_to() }
    to_f64_const(x: T) -> f64 { x.cast_to() }
    from_bits(bits: u16) -> T { build([bits.id()], |b, [bits]| b.convert(OpKind::Bitcast, bits, T::IR_TYPE)) }
    to_bits(x: T) -> u16 { build([x.id()], |b, [x]| b.bits_of(x)) }
    is_nan(x: T) -> bool { greater(magnitude(x), literal(T::INFINITY_BITS)) }
    is_finite(x: T) -> bool { less(magnitude(x), literal(T::INFINITY_BITS)) }
    is_infinite(x: T) -> bool { equal(magnitude(x), literal(T::INFINITY_BITS)) }
    is_sign_negative(x: T) -> bool { not_equal(sign(x), literal(0)) }
    is_sign_positive(x: T) -> bool { equal(sign(x), literal(0)) }
    signum(x: T) -> T { x.signum() }
    copysign(x: T, other: T) -> T { Self::from_bits(magnitude(x) | sign(other)) }
    min(x: T, other: T) -> T { x.min(other) }
    max(x: T, other: T) -> T { x.max(other) }
    clamp(x: T, min: T, max: T) -> T { x.clamp(min, max) }

    is_normal(x: T) -> bool {
        less(magnitude(x) - literal(T::MIN_POSITIVE_BITS), literal(T::INFINITY_BITS - T::MIN_POSITIVE_BITS))
    }
}

/// The bits without the sign.
#[track_caller]
fn magnitude<T: ShortFloat>(x: Val<T>) -> Val<u16> {
    Twins::to_bits(x) & literal(0x7fff)
}

/// The sign bit, not shifted.
#[track_caller]
fn sign<T: ShortFloat>(x: Val<T>) -> Val<u16> {
    Twins::to_bits(x) & literal(0x8000)
}
