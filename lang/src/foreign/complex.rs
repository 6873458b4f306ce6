//! `num_complex::Complex`. Its quotient is the plain formula, unlike that of vulp's own.

use num_complex::Complex;
use vulp_macros::library;

use crate::prelude::*;
use crate::trace::Preferred;

#[library(Complex)]
#[derive(PartialEq)]
struct Complex<T> {
    re: T,
    im: T,
}

#[library(ComplexConstructor, Preferred<_>)]
impl<T> Complex<T> {
    fn new(re: T, im: T) -> Self {
        Complex { re, im }
    }
}

#[device]
fn square<T: Float>(z: Complex<T>) -> T {
    z.re * z.re + z.im * z.im
}

#[library(ComplexMethods, Preferred<_>)]
impl<T: Float> Complex<T> {
    fn i() -> Self {
        Complex { re: T::ZERO, im: T::ONE }
    }

    fn norm_sqr(&self) -> T {
        square(*self)
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn conj(&self) -> Self {
        Complex { re: self.re, im: -self.im }
    }

    fn inv(&self) -> Self {
        Complex { re: self.re / square(*self), im: -self.im / square(*self) }
    }

    fn scale(&self, factor: T) -> Self {
        Complex { re: self.re * factor, im: self.im * factor }
    }

    fn unscale(&self, divisor: T) -> Self {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }
}

/// Each row is an operator, and the parts of its result for the complex `$z` and `$w` and the real `$x`: first of
/// `z op w`, then of `z op x`, then of `x op z`.
macro_rules! operators {
    (|$z:ident, $w:ident, $x:ident| $($name:ident $method:ident $assigning:ident $assign:ident: $both:expr, $right:expr, $left:expr;)*) => {$(
        operators!(@right $name $method $assigning $assign |$z, $w: Complex<T>| $both);
        operators!(@right $name $method $assigning $assign |$z, $x: T| $right);
        operators!(@left $name $method |$x: f32, $z| $left);
        operators!(@left $name $method |$x: f64, $z| $left);
    )*};
    (@right $name:ident $method:ident $assigning:ident $assign:ident |$z:ident, $other:ident: $ty:ty| $parts:expr) => {
        #[library]
        impl<T: Float> $name<$ty> for Complex<T> {
            type Output = Self;

            fn $method(self, $other: $ty) -> Self {
                let $z = self;
                let (re, im) = $parts;
                Complex { re, im }
            }
        }

        #[library]
        impl<T: Float> $assigning<$ty> for Complex<T> {
            fn $assign(&mut self, $other: $ty) {
                let $z = *self;
                let (re, im) = $parts;
                *self = Complex { re, im };
            }
        }
    };
    (@left $name:ident $method:ident |$x:ident: $real:ty, $z:ident| $parts:expr) => {
        #[library]
        impl $name<Complex<$real>> for $real {
            type Output = Complex<$real>;

            fn $method(self, $z: Complex<$real>) -> Complex<$real> {
                let $x = self;
                let (re, im) = $parts;
                Complex { re, im }
            }
        }
    };
}

operators! {
    |z, w, x|
    Add add AddAssign add_assign: (z.re + w.re, z.im + w.im), (z.re + x, z.im), (x + z.re, z.im);
    Sub sub SubAssign sub_assign: (z.re - w.re, z.im - w.im), (z.re - x, z.im), (x - z.re, 0.0 - z.im);
    Mul mul MulAssign mul_assign:
        (z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re),
        (z.re * x, z.im * x),
        (x * z.re, x * z.im);
    Div div DivAssign div_assign:
        ((z.re * w.re + z.im * w.im) / square(w), (z.im * w.re - z.re * w.im) / square(w)),
        (z.re / x, z.im / x),
        (x * z.re / square(z), 0.0 - x * z.im / square(z));
}

#[library]
impl<T: Float> Neg for Complex<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Complex { re: -self.re, im: -self.im }
    }
}

/// A sum starts from +0, unlike one of floats.
macro_rules! sums {
    ($($item:ty),*) => {$(
        #[library]
        impl<T: Float> Sum<$item> for Complex<T> {
            fn sum<I: Iterator<Item = $item>>(items: I) -> Self {
                let (mut re, mut im) = (T::ZERO, T::ZERO);
                for item in items {
                    re += item.re;
                    im += item.im;
                }
                Complex { re, im }
            }
        }
    )*};
}

sums!(Complex<T>, &'static Complex<T>);

#[library]
impl<T: Float> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Complex { re, im: T::ZERO }
    }
}

#[device]
impl<T> From<Complex<T>> for crate::Complex<T> {
    fn from(Complex { re, im }: Complex<T>) -> Self {
        Self { re, im }
    }
}

#[device]
impl<T> From<crate::Complex<T>> for Complex<T> {
    fn from(crate::Complex { re, im }: crate::Complex<T>) -> Self {
        Self { re, im }
    }
}
