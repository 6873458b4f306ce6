//! Shorter ways to write [`Operator::apply`].

use std::ops;

use super::Operator::{self, *};
use super::{DivRounding, Expr, GeluApproximation};

/// Each entry is a method, its operands besides `self`, and the operator that it applies.
macro_rules! methods {
    ($($method:ident($($operand:ident),*) $variant:ident $(($attribute:expr))?;)*) => {
        impl<'a> Expr<'a> {$(
            #[doc = concat!("Applies [`Operator::", stringify!($variant), "`]", $(" with `", stringify!($attribute), "`",)? ".")]
            #[track_caller]
            pub fn $method(&self, $($operand: impl Into<Expr<'a>>),*) -> Self {
                Operator::$variant $(($attribute))?.apply([self.clone(), $($operand.into()),*])
            }
        )*}
    };
}

methods! {
    rsqrt() Rsqrt; erf() Erf; gelu() Gelu(GeluApproximation::None); gelu_tanh() Gelu(GeluApproximation::Tanh);
    div_trunc(divisor) Div(DivRounding::Trunc); div_floor(divisor) Div(DivRounding::Floor); pow(exponent) Pow;
    clamp_min(min) ClampMin; clamp_max(max) ClampMax; clamp(min, max) Clamp; maximum(other) Maximum; minimum(other) Minimum;
    abs() Abs; reciprocal() Reciprocal; sqrt() Sqrt; sign() Sign; select(then, otherwise) Where;
    fmod(divisor) Fmod; remainder(divisor) Remainder; floor() Floor; ceil() Ceil; round() Round; trunc() Trunc;
    relu() Relu; leaky_relu(slope) LeakyRelu; hardtanh(min, max) Hardtanh; sigmoid() Sigmoid; isnan() IsNan; isinf() IsInf;
    eq(other) Eq; ne(other) Ne; lt(other) Lt; le(other) Le; gt(other) Gt; ge(other) Ge;
    logical_not() LogicalNot; logical_and(other) LogicalAnd; logical_or(other) LogicalOr; logical_xor(other) LogicalXor;
    exp() Exp; exp2() Exp2; expm1() Expm1; log() Log; log2() Log2; log10() Log10; log1p() Log1p;
    sin() Sin; cos() Cos; tan() Tan; asin() Asin; acos() Acos; atan() Atan; atan2(abscissa) Atan2;
    sinh() Sinh; cosh() Cosh; tanh() Tanh; asinh() Asinh; acosh() Acosh; atanh() Atanh;
}

/// Implements each operator for an expression and for a reference to one.
macro_rules! operators {
    ($($name:ident $method:ident($($right:ident)?) $operator:expr;)*) => {$(
        operators!(@one Expr<'a>, $name $method($($right)?) $operator);
        operators!(@one &Expr<'a>, $name $method($($right)?) $operator);
    )*};
    (@one $left:ty, $name:ident $method:ident() $operator:expr) => {
        impl<'a> ops::$name for $left {
            type Output = Expr<'a>;

            #[track_caller]
            fn $method(self) -> Expr<'a> {
                $operator.apply([self])
            }
        }
    };
    (@one $left:ty, $name:ident $method:ident($right:ident) $operator:expr) => {
        impl<'a, R: Into<Expr<'a>>> ops::$name<R> for $left {
            type Output = Expr<'a>;

            #[track_caller]
            fn $method(self, $right: R) -> Expr<'a> {
                $operator.apply([Expr::from(self), $right.into()])
            }
        }
    };
}

// There is no `%`, which is `fmod` in Rust and `remainder` in PyTorch.
operators! {
    Neg neg() Neg;
    Not not() BitwiseNot;
    Add add(other) Add;
    Sub sub(other) Sub;
    Mul mul(other) Mul;
    Div div(divisor) Div(DivRounding::None);
    BitAnd bitand(other) BitwiseAnd;
    BitOr bitor(other) BitwiseOr;
    BitXor bitxor(other) BitwiseXor;
    Shl shl(count) BitwiseLeftShift;
    Shr shr(count) BitwiseRightShift;
}
