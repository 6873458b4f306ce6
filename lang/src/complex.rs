//! Complex numbers, in the kernel language.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::exact;
use crate::prelude::*;

/// `re + im·i`, in kernels, in buffers and on the host.
///
/// It has `+`, `-`, `*` and `/`, with a complex or a real number on either side. In generic code the real one goes on
/// the right. A product is the plain formula, and neither that nor a quotient recovers an infinity from NaNs.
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

    /// e to this power.
    pub fn exp(self) -> Self {
        // e^re may overflow where its product with a cosine does not, so past 64 it is applied in two halves.
        let is_large = self.re > T::from_f64(64.0);
        let factor = (if is_large { self.re * T::from_f64(0.5) } else { self.re }).exp();
        let turned = Self::from_polar(factor, self.im);
        exact::begin();
        let result = turned * if is_large { factor } else { T::ONE };
        exact::end();
        Self::new(result.re, if self.im == T::ZERO { self.im } else { result.im })
    }

    /// The logarithm whose imaginary part is from −π to π.
    pub fn ln(self) -> Self {
        let half = T::from_f64(0.5);
        let large = self.larger_part();
        let small = self.re.abs().min(self.im.abs());
        let re = if large > half && large < T::from_f64(2.0) && !(self.re + self.im).is_nan() {
            // Rounding a magnitude near 1 would lose the logarithm's leading digits.
            exact::begin();
            let excess = (large - T::ONE) * (large + T::ONE) + small * small;
            exact::end();
            excess.ln_1p() * half
        } else if large > T::MAX * half {
            (self * half).abs().ln() + T::from_f64(std::f64::consts::LN_2)
        } else {
            self.abs().ln()
        };
        Self::new(re, self.arg())
    }

    /// The square root whose real part is not negative. On the negative axis, the sign of a zero `im` picks the side.
    pub fn sqrt(self) -> Self {
        exact::begin();
        let root = self.principal_root();
        exact::end();
        root
    }

    fn principal_root(self) -> Self {
        let large = self.larger_part();
        if self.im.is_infinite() {
            return Self::new(T::INFINITY, self.im);
        } else if self.re == T::ZERO && self.im == T::ZERO {
            return Self::new(T::ZERO, self.im);
        }
        // The root of the scale that keeps |re| + |self| finite and normal.
        let scale = if large > T::MAX * T::from_f64(0.25) {
            T::from_f64(0.5)
        } else if large < T::MIN_POSITIVE / T::EPSILON {
            T::EPSILON.recip()
        } else {
            T::ONE
        };
        let scaled = self.scaled(scale * scale);
        let major = ((scaled.re.abs() + scaled.abs()) * T::from_f64(0.5)).sqrt() / scale;
        let minor = self.im / (major + major);
        if self.re < T::ZERO { Self::new(minor.abs(), major.copysign(self.im)) } else { Self::new(major, minor) }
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
