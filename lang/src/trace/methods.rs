//! The standard library's methods on numbers. Those that are not one op follow its documented results.

use vulp_ir::OpKind;

use super::Float;
use super::control::check_reporting;
use super::node::Node;
use super::operators::by_type;
use super::ops::Primitive;
use super::overflow::{check_power, check_unary};
use super::tracer::{begin_exact, end_exact, with_tracer};
use super::{
    OfNumber, Val, build, equal, greater, less, less_or_equal, literal, not_equal, read, tuple, variable, while_loop,
    write,
};
use crate::types::{Euclidean, Integer, Number, Scalar, Signed, Unsigned};

/// `if condition { then } else { otherwise }` without a branch.
#[track_caller]
pub(super) fn select<T: Scalar>(condition: Val<bool>, then: Val<T>, otherwise: Val<T>) -> Val<T> {
    build([condition.id(), then.id(), otherwise.id()], |b, [condition, x, y]| b.select(condition, x, y))
}

/// Defines methods of `Val`, and a trait of their selectors, for the types that have those methods on the host.
///
/// The trait's bounds are those types, and the `impl`'s may be wider, for use in this module. The methods take `self`
/// by value, and give their ops the caller's location.
macro_rules! methods {
    (trait $selectors:ident<$($on_host:ident)and+>; impl<$t:ident: $bound:ident $(+ $more:ident)*> {
        $($name:ident($($parameters:tt)*) -> $result:ty $body:block)*
    }) => {
        #[vulp_macros::methods($selectors<$t: $($on_host +)+>, OfNumber<$t>)]
        impl<$t: $bound $(+ $more)*> Val<$t> {$(
            #[track_caller]
            pub fn $name($($parameters)*) -> $result $body
        )*}
    };
}

macro_rules! unary_ops {
    ($($result:ty: $($name:ident $kind:ident),*;)*) => {
        methods! {
            trait FloatFunctions<Float>;
            impl<T: Float> { $($($name(self) -> $result { self.unary(OpKind::$kind) })*)* }
        }
    };
}

// On the host, integers have these from `Ord`, whose selectors are in `standard`.
methods! {
    trait OrderMethods<Float>;
    impl<T: Number> {
        min(self, other: Self) -> Self { self.binary(by_type::<T>(OpKind::MinNumF, OpKind::MinSI, OpKind::MinUI), other) }
        max(self, other: Self) -> Self { self.binary(by_type::<T>(OpKind::MaxNumF, OpKind::MaxSI, OpKind::MaxUI), other) }

        clamp(self, min: Self, max: Self) -> Self {
            let message = "`clamp` was given min > max, or a NaN for one of them";
            check_reporting(less_or_equal(min, max), message, [("min", min), ("max", max)]);
            let is_below = less(self, min);
            let at_most_max = select(greater(self, max), max, self);
            select(is_below, min, at_most_max)
        }
    }
}

methods! {
    trait EuclideanMethods<Euclidean>;
    impl<T: Number> {
        rem_euclid(self, divisor: Self) -> Self {
            let remainder = self % divisor;
            select(less(remainder, Self::from_small(0)), remainder + divisor.magnitude(), remainder)
        }

        div_euclid(self, divisor: Self) -> Self {
            let zero = Self::from_small(0);
            let one = Self::from_small(1);
            // A quotient that is an ulp low would truncate to a whole 1 less.
            begin_exact();
            let quotient = self / divisor;
            let quotient = if T::IR_TYPE.is_float() { quotient.unary(OpKind::Trunc) } else { quotient };
            end_exact();
            let needs_adjusting = less(self % divisor, zero);
            let adjusted = select(greater(divisor, zero), quotient - one, quotient + one);
            select(needs_adjusting, adjusted, quotient)
        }
    }
}

methods! {
    trait SignMethods<Signed>;
    impl<T: Number> {
        abs(self) -> Self {
            check_unary("-", self);
            self.magnitude()
        }

        signum(self) -> Self {
            let zero = Self::from_small(0);
            let one = Self::from_small(1);
            if T::IR_TYPE.is_float() {
                return select(self.unary(OpKind::IsNan), self, one.binary(OpKind::CopySign, self));
            }
            greater(self, zero).cast_to::<T>() - less(self, zero).cast_to()
        }
    }
}

/// The twins of the conversions of [`Float`], and what the methods below share.
impl<T: Number> Val<T> {
    #[track_caller]
    pub(super) fn from_f32(value: Val<f32>) -> Self {
        value.cast_to()
    }

    #[track_caller]
    pub(super) fn to_f32(self) -> Val<f32> {
        self.cast_to()
    }

    #[track_caller]
    pub(super) fn from_f64(value: Val<f64>) -> Self {
        value.cast_to()
    }

    #[track_caller]
    pub(super) fn to_f64(self) -> Val<f64> {
        self.cast_to()
    }

    /// The absolute value, which wraps.
    #[track_caller]
    fn magnitude(self) -> Self {
        let kind = if T::IR_TYPE.is_float() { OpKind::AbsF } else { OpKind::AbsI };
        if T::IS_SIGNED { self.unary(kind) } else { self }
    }

    /// `self` to a power. Squares and multiplies, from the exponent's lowest bit up, with no loop if that is `known`.
    #[track_caller]
    fn power(self, exponent: Val<u32>, known: Option<u32>) -> Self {
        if let Some(exponent) = known {
            let mut result = Self::from_small(1);
            let mut square = self;
            for bit in 0..u32::BITS - exponent.leading_zeros() {
                if exponent >> bit & 1 == 1 {
                    result = result * square;
                }
                square = square * square;
            }
            return result;
        }

        let result = variable(Self::from_small(1));
        let square = variable(self);
        let rest = variable(exponent);
        let step = || {
            let odd = not_equal(read(rest) & literal(1), literal(0));
            write(result, select(odd, read(result) * read(square), read(result)));
            write(square, read(square) * read(square));
            write(rest, read(rest) >> literal(1))
        };
        while_loop(|| not_equal(read(rest), literal(0)), step);
        read(result)
    }
}

impl<T: Scalar> Val<T> {
    /// The bits of a literal or constant.
    pub(super) fn constant_bits(self) -> Option<u64> {
        with_tracer(|tracer| if let Node::Constant(_, bits) = tracer.node(self.id()) { Some(bits) } else { None })
    }
}

unary_ops! {
    Self: sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan;
    Self: sinh Sinh, cosh Cosh, tanh Tanh, asinh Asinh, acosh Acosh, atanh Atanh;
    Self: exp Exp, exp2 Exp2, exp_m1 ExpM1, ln Log, log2 Log2, log10 Log10, ln_1p Log1p, sqrt Sqrt, cbrt Cbrt;
    Self: floor Floor, ceil Ceil, trunc Trunc, round Round, round_ties_even RoundEven;
    Val<bool>: is_nan IsNan, is_infinite IsInf, is_finite IsFinite;
}

methods! {
    trait FloatMethods<Float>;
    impl<T: Float> {
        atan2(self, x: Self) -> Self { self.binary(OpKind::Atan2, x) }
        powf(self, exponent: Self) -> Self { self.binary(OpKind::Pow, exponent) }
        hypot(self, other: Self) -> Self { self.binary(OpKind::Hypot, other) }
        copysign(self, sign: Self) -> Self { self.binary(OpKind::CopySign, sign) }
        sin_cos(self) -> Val<(T, T)> { tuple((self.sin(), self.cos())) }
        log(self, base: Self) -> Self { self.ln() / base.ln() }
        recip(self) -> Self { Self::from_small(1) / self }
        fract(self) -> Self { self - self.trunc() }
        to_degrees(self) -> Self { self * literal(T::ONE.to_degrees()) }
        to_radians(self) -> Self { self * literal(T::ONE.to_radians()) }
        to_bits(self) -> Val<T::Bits> { build([self.id()], |b, [value]| b.bits_of(value)) }
        is_normal(self) -> Val<bool> { self.unary(OpKind::IsNormal) }
        is_sign_negative(self) -> Val<bool> { !self.is_sign_positive() }
        is_sign_positive(self) -> Val<bool> { equal(self.to_bits() >> literal(T::IR_TYPE.bits() - 1), Val::from_small(0)) }

        mul_add(self, factor: Self, addend: Self) -> Self {
            build([self.id(), factor.id(), addend.id()], |b, operands| b.apply(OpKind::Fma, &operands))
        }

        powi(self, exponent: Val<i32>) -> Self {
            let known = exponent.constant_bits().map(|bits| (bits as i32).unsigned_abs());
            let power = self.power(exponent.unsigned_abs(), known);
            select(less(exponent, literal(0)), power.recip(), power)
        }

        from_bits(bits: Val<T::Bits>) -> Self { build([bits.id()], |b, [bits]| b.convert(OpKind::Bitcast, bits, T::IR_TYPE)) }
    }
}

methods! {
    trait IntegerMethods<Integer and Primitive>;
    impl<T: Integer> {
        wrapping_add(self, other: Self) -> Self { self + other }
        wrapping_sub(self, other: Self) -> Self { self - other }
        wrapping_mul(self, other: Self) -> Self { self * other }
        wrapping_neg(self) -> Self { -self }
        wrapping_shl(self, count: Val<u32>) -> Self { self << count }
        wrapping_shr(self, count: Val<u32>) -> Self { self >> count }
        wrapping_pow(self, exponent: Val<u32>) -> Self { self.power(exponent, exponent.constant_bits().map(|bits| bits as u32)) }
        pow(self, exponent: Val<u32>) -> Self {
            check_power(self, exponent);
            self.wrapping_pow(exponent)
        }
        abs_diff(self, other: Self) -> Val<T::Unsigned> { (self.max(other) - self.min(other)).cast_to() }
        leading_zeros(self) -> Val<u32> { self.unary::<T>(OpKind::Ctlz).cast_to() }
        trailing_zeros(self) -> Val<u32> { self.unary::<T>(OpKind::Cttz).cast_to() }
        count_ones(self) -> Val<u32> { self.unary::<T>(OpKind::CtPop).cast_to() }
        count_zeros(self) -> Val<u32> { (!self).count_ones() }
        rotate_right(self, count: Val<u32>) -> Self { self.rotate_left(-count) }
        rotate_left(self, count: Val<u32>) -> Self { self << count | self.binary(OpKind::ShrUI, (-count).cast_to()) }
        saturating_add(self, other: Self) -> Self { self.saturate(self + other, less(other, Self::from_small(0))) }
        saturating_sub(self, other: Self) -> Self {
            if T::IS_SIGNED { self.saturate(self - other, greater(other, Self::from_small(0))) } else { self.max(other) - other }
        }
    }
}

methods! {
    trait SignedMethods<Integer and Signed>;
    impl<T: Integer + Signed> {
        wrapping_abs(self) -> Self { self.magnitude() }
        unsigned_abs(self) -> Val<T::Unsigned> { self.magnitude().cast_to() }
    }
}

methods! {
    trait UnsignedMethods<Unsigned>;
    impl<T: Unsigned> {
        div_ceil(self, divisor: Self) -> Self { self / divisor + not_equal(self % divisor, Self::from_small(0)).cast_to() }

        is_multiple_of(self, divisor: Self) -> Val<bool> {
            let zero = Self::from_small(0);
            let remainder = select(equal(divisor, zero), self, self.binary(OpKind::RemUI, divisor));
            equal(remainder, zero)
        }
    }
}

impl<T: Integer> Val<T> {
    /// Saturates `wrapped`, the result of a wrapping step from `self`, which should have gone down only if `goes_down`.
    /// If it went the other way, it overflowed.
    #[track_caller]
    fn saturate(self, wrapped: Self, goes_down: Val<bool>) -> Self {
        let ones = !Self::from_small(0);
        let largest = ones.binary(OpKind::ShrUI, Self::from_small(T::IS_SIGNED.into()));
        let is_exact = equal(less(wrapped, self), goes_down);
        let limit = select(goes_down, !largest, largest);
        select(is_exact, wrapped, limit)
    }
}
