//! The `native` library by name: on the host, and in kernels whichever library their device has.

use vulp::__private::{Val, native as traced, tuple};
use vulp::{Float, twin};
use vulp_ir::OpKind;

use crate::native;

/// Each row is a function, its op, and the functions of `native` that the host calls for f64 and for f32. In a kernel it
/// is that op, which the compiler links like any other.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($x:ident),+) $op:ident $double:ident $single:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: Float>($($x: T),+) -> T {
            if size_of::<T>() == 8 {
                T::from_f64(native::$double($($x.to_f64()),+))
            } else {
                T::from_f32(native::$single($($x.to_f32()),+))
            }
        }

        twin!($name, <T: Float>($($x: Val<T>),+) -> Val<T> {
            traced(OpKind::$op, [$($x),+])
        });
    )*};
}

functions! {
    /// The sine of x radians.
    sin(x) Sin sin_f64 sin_f32;
    /// The cosine of x radians.
    cos(x) Cos cos_f64 cos_f32;
    /// The tangent of x radians.
    tan(x) Tan tan_f64 tan_f32;
    /// sin πx.
    sinpi(x) SinPi sinpi_f64 sinpi_f32;
    /// cos πx.
    cospi(x) CosPi cospi_f64 cospi_f32;
    /// The inverse sine, from −π/2 to π/2.
    asin(x) Asin asin_f64 asin_f32;
    /// The inverse cosine, from 0 to π.
    acos(x) Acos acos_f64 acos_f32;
    /// The inverse tangent, from −π/2 to π/2.
    atan(x) Atan atan_f64 atan_f32;
    /// The angle of the point (x, y), from −π to π.
    atan2(y, x) Atan2 atan2_f64 atan2_f32;
    /// The hyperbolic sine.
    sinh(x) Sinh sinh_f64 sinh_f32;
    /// The hyperbolic cosine.
    cosh(x) Cosh cosh_f64 cosh_f32;
    /// The hyperbolic tangent.
    tanh(x) Tanh tanh_f64 tanh_f32;
    /// The inverse hyperbolic sine.
    asinh(x) Asinh asinh_f64 asinh_f32;
    /// The inverse hyperbolic cosine.
    acosh(x) Acosh acosh_f64 acosh_f32;
    /// The inverse hyperbolic tangent.
    atanh(x) Atanh atanh_f64 atanh_f32;
    /// e^x.
    exp(x) Exp exp_f64 exp_f32;
    /// 2^x.
    exp2(x) Exp2 exp2_f64 exp2_f32;
    /// 10^x.
    exp10(x) Exp10 exp10_f64 exp10_f32;
    /// e^x − 1, without the cancellation for small x.
    expm1(x) ExpM1 expm1_f64 expm1_f32;
    /// The natural logarithm.
    log(x) Log log_f64 log_f32;
    /// The logarithm to base 2.
    log2(x) Log2 log2_f64 log2_f32;
    /// The logarithm to base 10.
    log10(x) Log10 log10_f64 log10_f32;
    /// ln(1 + x), without rounding the sum.
    log1p(x) Log1p log1p_f64 log1p_f32;
    /// x^y.
    pow(x, y) Pow pow_f64 pow_f32;
    /// √(x² + y²), without overflow or underflow on the way.
    hypot(x, y) Hypot hypot_f64 hypot_f32;
    /// The cube root.
    cbrt(x) Cbrt cbrt_f64 cbrt_f32;
    /// 1/√x.
    rsqrt(x) Rsqrt rsqrt_f64 rsqrt_f32;
    /// The error function.
    erf(x) Erf erf_f64 erf_f32;
    /// 1 − erf x, without the cancellation for large x.
    erfc(x) Erfc erfc_f64 erfc_f32;
    /// The inverse of [`erf()`].
    erfinv(y) ErfInv erfinv_f64 erfinv_f32;
    /// The inverse of [`erfc()`].
    erfcinv(p) ErfcInv erfcinv_f64 erfcinv_f32;
    /// The chance that a standard normal variable is below x.
    normcdf(x) NormCdf normcdf_f64 normcdf_f32;
    /// The inverse of [`normcdf()`].
    normcdfinv(p) NormCdfInv normcdfinv_f64 normcdfinv_f32;
    /// The gamma function.
    tgamma(x) Tgamma tgamma_f64 tgamma_f32;
    /// The natural logarithm of the gamma function's magnitude.
    lgamma(x) Lgamma lgamma_f64 lgamma_f32;
    /// The float after x on the way to y, or y if they are equal.
    nextafter(x, y) NextAfter nextafter_f64 nextafter_f32;
    /// x − n·y, exactly, where n is the integer nearest x/y, and the even one of two.
    remainder(x, y) Remainder remainder remainder;
    /// The f of [`frexp()`].
    fraction(x) Fraction fraction fraction;
    /// The e of [`frexp()`].
    exponent(x) Exponent exponent exponent;
    /// [`ldexp()`], with the exponent as a float.
    scale(x, n) Ldexp ldexp ldexp;
}

/// The sine and the cosine. In a kernel they share the reduction of the angle, unless that is past 2^20.
pub fn sincos<T: Float>(x: T) -> (T, T) {
    (sin(x), cos(x))
}

twin!(sincos, <T: Float>(x: Val<T>) -> Val<(T, T)> {
    tuple((sin::trace(x), cos::trace(x)))
});

/// (f, e) with x = f·2^e and ½ ≤ |f| < 1. A zero, an infinity or a NaN gives itself and 0.
pub fn frexp<T: Float>(x: T) -> (T, i32) {
    (fraction(x), exponent(x).to_f64() as i32)
}

twin!(frexp, <T: Float>(x: Val<T>) -> Val<(T, i32)> {
    tuple((fraction::trace(x), exponent::trace(x).cast_to()))
});

/// x·2^n, correctly rounded.
pub fn ldexp<T: Float>(x: T, n: i32) -> T {
    scale(x, T::from_f64(n.into()))
}

twin!(ldexp, <T: Float>(x: Val<T>, n: Val<i32>) -> Val<T> {
    scale::trace(x, n.cast_to())
});
