//! The twins of the standard library's operator and conversion traits. `#[device]` implements one beside each `impl`,
//! and adds one beside each bound.

use super::control::check_reporting;
use super::operators::{equal_scalars, unequal_scalars};
use super::overflow::{check_binary, check_unary};
use super::sequence::index_unchecked;
use super::{Ref, Val, as_slice, branch, check, count, literal, read, variable, write};
use crate::types::{Data, Integer, Number, Scalar, for_each_tuple, implement};

/// Declares the twins of an operator's trait and of its assigning one, and implements both for scalars.
macro_rules! binary {
    ($($name:ident $method:ident $assigning:ident $assign:ident $op:tt <$($t:ident: $bound:ident),*> $right:ident;)*) => {$(
        #[diagnostic::on_unimplemented(
            message = "kernels cannot use this operator on `{Self}` and `{Rhs}`",
            note = "for a type of your own, put `#[device]` on the operator's `impl`"
        )]
        pub trait $name<Rhs = Self>: Sized {
            type Output;

            #[track_caller]
            fn $method(left: Val<Self>, right: Val<Rhs>) -> Val<Self::Output>;
        }

        #[diagnostic::on_unimplemented(
            message = "kernels cannot use this operator on `{Self}` and `{Rhs}`",
            note = "for a type of your own, put `#[device]` on the operator's `impl`"
        )]
        pub trait $assigning<Rhs = Self>: Sized {
            #[track_caller]
            fn $assign(left: Val<Ref<Self>>, right: Val<Rhs>) -> Val<()>;
        }

        impl<$($t: $bound),*> $name<$right> for T {
            type Output = T;

            fn $method(left: Val<T>, right: Val<$right>) -> Val<T> {
                check_binary(stringify!($op), left, right);
                left $op right
            }
        }

        impl<$($t: $bound),*> $assigning<$right> for T {
            fn $assign(left: Val<Ref<T>>, right: Val<$right>) -> Val<()> {
                let place = left.pointee();
                write(place, <T as $name<$right>>::$method(read(place), right))
            }
        }
    )*};
}

binary! {
    Add add AddAssign add_assign + <T: Number> T;
    Sub sub SubAssign sub_assign - <T: Number> T;
    Mul mul MulAssign mul_assign * <T: Number> T;
    Div div DivAssign div_assign / <T: Number> T;
    Rem rem RemAssign rem_assign % <T: Number> T;
    BitAnd bitand BitAndAssign bitand_assign & <T: Scalar> T;
    BitOr bitor BitOrAssign bitor_assign | <T: Scalar> T;
    BitXor bitxor BitXorAssign bitxor_assign ^ <T: Scalar> T;
    Shl shl ShlAssign shl_assign << <T: Integer, U: Integer> U;
    Shr shr ShrAssign shr_assign >> <T: Integer, U: Integer> U;
}

macro_rules! unary {
    ($($name:ident $method:ident $op:tt $bound:ident;)*) => {$(
        #[diagnostic::on_unimplemented(
            message = "kernels cannot use this operator on `{Self}`",
            note = "for a type of your own, put `#[device]` on the operator's `impl`"
        )]
        pub trait $name: Sized {
            type Output;

            #[track_caller]
            fn $method(value: Val<Self>) -> Val<Self::Output>;
        }

        impl<T: $bound> $name for T {
            type Output = T;

            fn $method(value: Val<T>) -> Val<T> {
                check_unary(stringify!($op), value);
                $op value
            }
        }
    )*};
}

unary! {
    Neg neg - Number;
    Not not ! Scalar;
}

/// The two sides of `place += value`, not yet evaluated. Their types decide which Rust evaluates first.
pub struct Operands<P, V>(pub P, pub V);

/// What Rust has built-in operators for. A type parameter is not one, whatever it turns out to be.
pub trait Primitive {}

implement!(Primitive for f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, bool);

impl<A: Primitive, B: Primitive, P: Fn() -> Val<A>, V: Fn() -> Val<B>> Operands<P, V> {
    /// A built-in operator evaluates its right side first.
    pub fn evaluate(self) -> (Val<A>, Val<B>) {
        let value = self.1();
        (self.0(), value)
    }
}

/// Any other operator is a method call, so it goes from left to right. The inherent `evaluate` wins if it applies.
pub trait LeftFirst<A, B> {
    fn evaluate(self) -> (A, B);
}

impl<A, B, P: Fn() -> A, V: Fn() -> B> LeftFirst<A, B> for Operands<P, V> {
    fn evaluate(self) -> (A, B) {
        (self.0(), self.1())
    }
}

/// The twin of `std::convert::From`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot convert `{T}` to `{Self}`",
    note = "for a type of your own, put `#[device]` on its `impl From`"
)]
pub trait From<T>: Sized {
    #[track_caller]
    fn from(value: Val<T>) -> Val<Self>;
}

impl<T: Scalar, U: Scalar> From<U> for T {
    fn from(value: Val<U>) -> Val<T> {
        value.cast_to()
    }
}

/// The twin of `PartialEq`. A `#[device]` trait may extend it, so its methods have names that no user's will.
#[diagnostic::on_unimplemented(
    message = "kernels cannot compare `{Self}`",
    note = "for a struct of your own, put `#[device]` above `#[derive(PartialEq)]`, or on its `impl PartialEq`"
)]
pub trait Equal: Sized {
    #[track_caller]
    fn __equal(left: Val<Self>, right: Val<Self>) -> Val<bool>;

    #[track_caller]
    fn __not_equal(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        !Self::__equal(left, right)
    }

    /// Fails the launch unless `condition` holds, and reports the two sides if they are scalars.
    #[track_caller]
    fn __check(condition: Val<bool>, message: &str, _left: Val<Self>, _right: Val<Self>) {
        check(condition, message);
    }
}

/// `left == right`.
#[track_caller]
pub fn equal<T: Equal>(left: Val<T>, right: Val<T>) -> Val<bool> {
    T::__equal(left, right)
}

/// `left != right`.
#[track_caller]
pub fn not_equal<T: Equal>(left: Val<T>, right: Val<T>) -> Val<bool> {
    T::__not_equal(left, right)
}

impl<T: Scalar> Equal for T {
    fn __equal(left: Val<T>, right: Val<T>) -> Val<bool> {
        equal_scalars(left, right)
    }

    fn __not_equal(left: Val<T>, right: Val<T>) -> Val<bool> {
        unequal_scalars(left, right)
    }

    fn __check(condition: Val<bool>, message: &str, left: Val<T>, right: Val<T>) {
        check_reporting(condition, message, [("left", left), ("right", right)]);
    }
}

/// `so_far && left.index == right.index`, for a part of type `P`.
pub fn and_equal<T, P: Equal>(so_far: Val<bool>, left: Val<T>, right: Val<T>, index: usize) -> Val<bool> {
    branch(so_far, || equal::<P>(left.part(index), right.part(index)), || literal(false))
}

impl<T: Equal + Data, const N: usize> Equal for [T; N] {
    fn __equal(left: Val<Self>, right: Val<Self>) -> Val<bool> {
        if !Self::__shape().is_long_array() {
            return (0..N).fold(literal(true), |so_far, index| and_equal::<Self, T>(so_far, left, right, index));
        }
        let so_far = variable(literal(true));
        count(literal(0), literal(N), |k| {
            let compare = || equal(index_unchecked(as_slice(left), k), index_unchecked(as_slice(right), k));
            write(so_far, branch(read(so_far), compare, || literal(false)))
        });
        read(so_far)
    }
}

macro_rules! tuple_equality {
    ($(($index:tt $ty:ident))*) => {
        impl<$($ty: Equal),*> Equal for ($($ty,)*) {
            fn __equal(_left: Val<Self>, _right: Val<Self>) -> Val<bool> {
                let so_far = literal(true);
                $(let so_far = and_equal::<Self, $ty>(so_far, _left, _right, $index);)*
                so_far
            }
        }
    };
}

for_each_tuple!(tuple_equality);
