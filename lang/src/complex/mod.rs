//! Complex numbers, in the kernel language. This file has their arithmetic.

mod exponential;
mod trigonometric;

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::exact;
use crate::prelude::*;

/// `re + im·i`, in kernels, in buffers and on the host.
///
/// It has `+`, `-`, `*` and `/`, with a complex or a real number on either side. In generic code the real one goes on
/// the right. A product is the plain formula, and neither that nor a quotient recovers an infinity from NaNs.
///
/// A function with a branch cut gives its principal value. On the cut, the sign of the part that is zero picks the side.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

#[device]
impl<T> Complex<T> {
    /// `re + im·i`.
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }
}

#[device]
impl<T: Float> Complex<T> {
    /// 0.
    pub const ZERO: Self = Self::new(T::ZERO, T::ZERO);
    /// 1.
    pub const ONE: Self = Self::new(T::ONE, T::ZERO);
    /// The imaginary unit.
    pub const I: Self = Self::new(T::ZERO, T::ONE);

    /// The number with this magnitude, at an angle in radians.
    pub fn from_polar(magnitude: T, angle: T) -> Self {
        Self::new(magnitude * angle.cos(), magnitude * angle.sin())
    }

    /// The number of magnitude 1 at an angle in radians.
    pub fn cis(angle: T) -> Self {
        Self::new(angle.cos(), angle.sin())
    }

    /// The conjugate.
    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// The magnitude. It overflows only if the result is too large.
    pub fn abs(self) -> T {
        self.re.hypot(self.im)
    }

    /// `re² + im²`, which costs much less than [`abs`](Self::abs).
    pub fn abs_squared(self) -> T {
        self.re * self.re + self.im * self.im
    }

    /// The angle, from −π to π.
    pub fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    /// `1 / self`.
    pub fn recip(self) -> Self {
        Self::ONE / self
    }

    /// [`abs`](Self::abs), by its name in `num-complex`.
    pub fn norm(self) -> T {
        self.abs()
    }

    /// [`abs_squared`](Self::abs_squared), by its name in `num-complex`.
    pub fn norm_sqr(self) -> T {
        self.abs_squared()
    }

    /// [`recip`](Self::recip), by its name in `num-complex`.
    pub fn inv(self) -> Self {
        self.recip()
    }

    /// `|re| + |im|`.
    pub fn l1_norm(self) -> T {
        self.re.abs() + self.im.abs()
    }

    /// The magnitude and the angle.
    pub fn to_polar(self) -> (T, T) {
        (self.abs(), self.arg())
    }

    /// Whether either part is a NaN.
    pub fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    /// Whether a part is infinite, and neither is a NaN.
    pub fn is_infinite(self) -> bool {
        !self.is_finite() & !self.is_nan()
    }

    /// Whether both parts are finite.
    pub fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }

    fn larger_part(self) -> T {
        self.re.abs().max(self.im.abs())
    }

    /// Its product with a power of two.
    fn scaled(self, factor: T) -> Self {
        Self::new(self.re * factor, self.im * factor)
    }

    /// The power of two that keeps the sums in a division from overflowing, and its products from underflowing.
    fn safe_scale(self) -> T {
        let large = self.larger_part();
        if large > T::MAX * T::from_f64(0.25) {
            T::from_f64(0.25)
        } else if large < T::MIN_POSITIVE / T::EPSILON {
            (T::EPSILON * T::EPSILON).recip()
        } else {
            T::ONE
        }
    }
}

#[device]
impl<T: Float> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

#[device]
impl<T: Float> Sub for Complex<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

#[device]
impl<T: Float> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

/// Smith's method, on operands that are scaled away from the ends of the range. Division by zero gives NaNs.
#[device]
impl<T: Float> Div for Complex<T> {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        exact::begin();
        let up = self.safe_scale();
        let down = divisor.safe_scale();
        let Self { re: a, im: b } = self.scaled(up);
        let Self { re: c, im: d } = divisor.scaled(down);
        // Multiplying both by −i makes the divisor's real part the larger.
        let (a, b, c, d) = if d.abs() > c.abs() { (b, -a, d, -c) } else { (a, b, c, d) };
        let ratio = d / c;
        // If the ratio has underflowed, the other order of the products may not.
        let (b_part, a_part) = if ratio.abs() < T::MIN_POSITIVE && d != T::ZERO {
            (d * (b / c), d * (a / c))
        } else {
            (b * ratio, a * ratio)
        };
        let quotient = (Self::new(a + b_part, b - a_part) / (c + d * ratio)).scaled(down / up);
        exact::end();
        quotient
    }
}

#[device]
impl<T: Float> Neg for Complex<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}

#[device]
impl<T: Float> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Self::new(re, T::ZERO)
    }
}

/// `$z` is the complex number and `$x` the real one.
macro_rules! with_reals {
    ($($name:ident $method:ident $assigning:ident $assign:ident $op:tt |$z:ident, $x:ident| $right:expr, $left:expr;)*) => {$(
        #[device]
        impl<T: Float> $name<T> for Complex<T> {
            type Output = Self;

            fn $method(self, $x: T) -> Self {
                let $z = self;
                $right
            }
        }

        #[device]
        impl<T: Float> $assigning for Complex<T> {
            fn $assign(&mut self, other: Self) {
                *self = *self $op other;
            }
        }

        #[device]
        impl<T: Float> $assigning<T> for Complex<T> {
            fn $assign(&mut self, other: T) {
                *self = *self $op other;
            }
        }

        with_reals!(@left f32 $name $method |$z, $x| $left);
        with_reals!(@left f64 $name $method |$z, $x| $left);
    )*};
    (@left $real:ident $name:ident $method:ident |$z:ident, $x:ident| $left:expr) => {
        #[device]
        impl $name<Complex<$real>> for $real {
            type Output = Complex<$real>;

            fn $method(self, $z: Complex<$real>) -> Complex<$real> {
                let $x = self;
                $left
            }
        }
    };
}

with_reals! {
    Add add AddAssign add_assign + |z, x| Complex::new(z.re + x, z.im), z + x;
    Sub sub SubAssign sub_assign - |z, x| Complex::new(z.re - x, z.im), -z + x;
    Mul mul MulAssign mul_assign * |z, x| Complex::new(z.re * x, z.im * x), z * x;
    Div div DivAssign div_assign / |z, x| Complex::new(z.re / x, z.im / x), Complex::from(x) / z;
}
