//! The operators that have a result, as twins call them.
//!
//! Where an operand lacks the operator, a call of the trait's own function would have a second error, for its `Output`.

use super::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub, Val};

macro_rules! binary {
    ($($name:ident $method:ident),*) => {$(
        #[track_caller]
        pub fn $method<L: $name<R, Output = O>, R, O>(left: Val<L>, right: Val<R>) -> Val<O> {
            L::$method(left, right)
        }
    )*};
}

binary!(Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor, BitXor bitxor, Shl shl, Shr shr);

#[track_caller]
pub fn neg<T: Neg<Output = O>, O>(value: Val<T>) -> Val<O> {
    T::neg(value)
}

#[track_caller]
pub fn not<T: Not<Output = O>, O>(value: Val<T>) -> Val<O> {
    T::not(value)
}
