//! The twins of the standard library's operator and conversion traits. `#[device]` implements one beside each `impl`,
//! and adds one beside each bound.

mod compare;
mod functions;
mod question;

pub use self::compare::*;
pub use self::functions::*;
pub use self::question::*;
use super::overflow::{check_binary, check_unary};
use super::{Iterate, Val, Value, deref, iterate, read, refer, refer_mut, variable, write};
use crate::types::{Euclidean, Integer, Number, Scalar, for_each_scalar, implement};

/// A scalar type that is named, and so has operators on references. A type parameter has only those of its bounds.
pub trait Named {}

/// Declares the twins of an operator's trait and of its assigning one.
macro_rules! declare {
    ($name:ident $method:ident $assigning:ident $assign:ident) => {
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
        pub trait $assigning<Rhs = Self>: Sized + 'static {
            #[track_caller]
            fn $assign(left: Val<&'static mut Self>, right: Val<Rhs>) -> Val<()>;
        }
    };
}

/// What `reference` refers to.
#[track_caller]
fn load<T>(reference: Val<&'static T>) -> Val<T> {
    read(deref(reference))
}

/// Declares those for operators that take two of one type, and implements them for scalars and references to scalars.
macro_rules! binary {
    ($($name:ident $method:ident $assigning:ident $assign:ident $op:tt $bound:ident;)*) => {$(
        declare!($name $method $assigning $assign);

        #[diagnostic::do_not_recommend]
        impl<T: $bound> $name for T {
            type Output = T;

            fn $method(left: Val<T>, right: Val<T>) -> Val<T> {
                check_binary(stringify!($op), left, right);
                left $op right
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $bound + Named> $name<&'static T> for T {
            type Output = T;

            fn $method(left: Val<T>, right: Val<&'static T>) -> Val<T> {
                <T as $name>::$method(left, load(right))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $bound> $name<T> for &'static T {
            type Output = T;

            fn $method(left: Val<Self>, right: Val<T>) -> Val<T> {
                <T as $name>::$method(load(left), right)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $bound> $assigning for T {
            fn $assign(left: Val<&'static mut T>, right: Val<T>) -> Val<()> {
                let place = deref(left);
                write(place, <T as $name>::$method(read(place), right))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $bound + Named> $assigning<&'static T> for T {
            fn $assign(left: Val<&'static mut T>, right: Val<&'static T>) -> Val<()> {
                <T as $assigning>::$assign(left, load(right))
            }
        }
    )*};
}

binary! {
    Add add AddAssign add_assign + Number;
    Sub sub SubAssign sub_assign - Number;
    Mul mul MulAssign mul_assign * Number;
    Div div DivAssign div_assign / Number;
    Rem rem RemAssign rem_assign % Number;
    BitAnd bitand BitAndAssign bitand_assign & Scalar;
    BitOr bitor BitOrAssign bitor_assign | Scalar;
    BitXor bitxor BitXorAssign bitxor_assign ^ Scalar;
}

/// What an integer can be shifted by: an integer, or a reference to one.
pub trait Count: Sized {
    type Integer: Integer;

    #[track_caller]
    fn value(count: Val<Self>) -> Val<Self::Integer>;
}

impl<T: Integer> Count for T {
    type Integer = T;

    fn value(count: Val<T>) -> Val<T> {
        count
    }
}

macro_rules! shifts {
    ($($name:ident $method:ident $assigning:ident $assign:ident $op:tt;)*) => {$(
        declare!($name $method $assigning $assign);

        #[diagnostic::do_not_recommend]
        impl<T: Integer, U: Count> $name<U> for T {
            type Output = T;

            fn $method(left: Val<T>, right: Val<U>) -> Val<T> {
                let count = U::value(right);
                check_binary(stringify!($op), left, count);
                left $op count
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Integer, U: Count> $assigning<U> for T {
            fn $assign(left: Val<&'static mut T>, right: Val<U>) -> Val<()> {
                let place = deref(left);
                write(place, <T as $name<U>>::$method(read(place), right))
            }
        }
    )*};
}

shifts! {
    Shl shl ShlAssign shl_assign <<;
    Shr shr ShrAssign shr_assign >>;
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

        #[diagnostic::do_not_recommend]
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

/// The operators that have a reference on the left and no value on the right. One `impl` for all `&T` would overlap
/// that for `T`. Each holds only if the type has the operator on values, which with `for<…>` is no error if not.
macro_rules! on_references {
    ($($ty:ty),*) => {$(
        impl Named for $ty {}
        on_references!(@binary $ty: Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor);
        on_references!(@unary $ty: Neg neg, Not not);
    )*};
    (@binary $ty:ty: $($name:ident $method:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl $name for &'static $ty where for<'any> $ty: $name<Output = $ty> {
            type Output = $ty;

            fn $method(left: Val<Self>, right: Val<Self>) -> Val<$ty> {
                <$ty as $name>::$method(load(left), load(right))
            }
        }
    )*};
    (@unary $ty:ty: $($name:ident $method:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl $name for &'static $ty where for<'any> $ty: $name<Output = $ty> {
            type Output = $ty;

            fn $method(value: Val<Self>) -> Val<$ty> {
                <$ty as $name>::$method(load(value))
            }
        }
    )*};
}

for_each_scalar!(on_references);

macro_rules! shifts_on_references {
    ($($ty:ty)*) => {$(
        impl Count for &'static $ty {
            type Integer = $ty;

            fn value(count: Val<Self>) -> Val<$ty> {
                load(count)
            }
        }

        shifts_on_references!(@left $ty: Shl shl, Shr shr);
    )*};
    (@left $ty:ty: $($name:ident $method:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<U: Count> $name<U> for &'static $ty {
            type Output = $ty;

            fn $method(left: Val<Self>, right: Val<U>) -> Val<$ty> {
                <$ty as $name<U>>::$method(load(left), right)
            }
        }
    )*};
}

shifts_on_references!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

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

/// The twin of `std::convert::Into`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot convert `{Self}` to `{T}`",
    note = "for a type of your own, put `#[device]` on its `impl From`"
)]
pub trait Into<T>: Sized {
    #[track_caller]
    fn __into(value: Val<Self>) -> Val<T>;
}

impl<T, U: From<T>> Into<U> for T {
    fn __into(value: Val<T>) -> Val<U> {
        U::from(value)
    }
}

/// The twin of `std::ops::Index`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot index `{Self}` by `{I}`",
    note = "for a type of your own, put `#[device]` on its `impl Index`"
)]
pub trait Index<I>: 'static {
    type Output: ?Sized + 'static;

    #[track_caller]
    fn index(container: Val<&'static Self>, index: Val<I>) -> Val<&'static Self::Output>;

    /// The place `container[index]`.
    #[track_caller]
    fn __place(container: Val<Self>, index: Val<I>) -> Val<Self::Output> {
        deref(Self::index(refer(container), index))
    }
}

/// The twin of `std::ops::IndexMut`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot change `{Self}` through an index of type `{I}`",
    note = "for a type of your own, put `#[device]` on its `impl IndexMut`"
)]
pub trait IndexMut<I>: Index<I> {
    #[track_caller]
    fn index_mut(container: Val<&'static mut Self>, index: Val<I>) -> Val<&'static mut Self::Output>;

    /// The place `container[index]`, to write to.
    #[track_caller]
    fn __place_mut(container: Val<Self>, index: Val<I>) -> Val<Self::Output> {
        deref(Self::index_mut(refer_mut(container), index))
    }
}

/// The twin of `std::iter::Sum`.
#[diagnostic::on_unimplemented(
    message = "kernels cannot sum `{A}` into `{Self}`",
    note = "for a type of your own, put `#[device]` on its `impl Sum`"
)]
pub trait Sum<A = Self>: Value + Sized {
    #[track_caller]
    fn sum<I: Iterate<Item = A>>(items: Val<I>) -> Val<Self>;
}

/// The twin of `std::iter::Product`, which only numbers have.
#[diagnostic::on_unimplemented(message = "kernels take the product only of numbers; for `{Self}`, use `fold`")]
pub trait Product<A = Self>: Value + Sized {
    #[track_caller]
    fn product<I: Iterate<Item = A>>(items: Val<I>) -> Val<Self>;
}

/// `f16` and `bf16` are left out, since the host totals those in `f32`.
macro_rules! totals {
    ($($name:ident $method:ident $assigning:ident $assign:ident $start:expr;)*) => {$(
        totals!(@one $name $method $assigning $assign $start, T, |item| item);
        totals!(@one $name $method $assigning $assign $start, &'static T, |item| load(item));
    )*};
    (@one $name:ident $method:ident $assigning:ident $assign:ident $start:expr, $ty:ty, |$item:ident| $value:expr) => {
        #[diagnostic::do_not_recommend]
        impl<T: Euclidean> $name<$ty> for T {
            fn $method<I: Iterate<Item = $ty>>(items: Val<I>) -> Val<T> {
                let total = variable($start);
                let _call = super::enter_library();
                iterate(items, |$item| <T as $assigning>::$assign(refer_mut(total), $value));
                read(total)
            }
        }
    };
}

// A sum of floats starts from −0, which unlike +0 leaves every value as it is.
totals! {
    Sum sum AddAssign add_assign -Val::<T>::from_small(0);
    Product product MulAssign mul_assign Val::<T>::from_small(1);
}
