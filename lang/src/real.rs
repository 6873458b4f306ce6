//! The traits that make code generic over floats and over users' own numbers.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::exact;
use crate::prelude::device;

/// The constants and literals of a [`Real`].
///
/// Code that is generic over `T: Real` has these without an import. They are apart from that trait so that importing it
/// beside [`Float`](crate::Float) makes no name ambiguous.
#[device]
pub trait RealConstants: Copy {
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// π.
    const PI: Self;
    /// The gap between 1 and the next number.
    const EPSILON: Self;
    /// The least positive number that has full precision.
    const MIN_POSITIVE: Self;
    /// The greatest finite number.
    const MAX: Self;

    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;

    /// The same for an `f32`. Overriding it spares a kernel the `f64`.
    fn from_f32(value: f32) -> Self {
        Self::from_f64(value as f64)
    }
}

/// A number that stands for a real one: `f32`, `f64`, a [`Dual`](crate::Dual), or a type of your own.
///
/// Each method means what that of `f64` means, and on a float it is the float's own. Write a literal as
/// `T::from_f64(0.5)`.
///
/// An `impl` needs `#[device]`, and only the first seven methods. The others are built from those, without cancellation.
/// `powf` and `exp2` lose digits as the result's logarithm grows, and `mul_add`, `rem_euclid` and `div_euclid` round more than once.
#[device]
pub trait Real:
    RealConstants
    + Default
    + PartialEq
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// The square root.
    fn sqrt(self) -> Self;
    /// e to this power.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// The sine.
    fn sin(self) -> Self;
    /// The cosine.
    fn cos(self) -> Self;
    /// The angle of the point `(x, self)`, from −π to π.
    fn atan2(self, x: Self) -> Self;
    /// The greatest integer that is no greater.
    fn floor(self) -> Self;

    /// The least integer that is no less.
    fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// The integer part.
    fn trunc(self) -> Self {
        self.abs().floor().copysign(self)
    }

    /// The nearest integer. A tie goes away from zero.
    fn round(self) -> Self {
        let whole = self.trunc();
        if (self - whole).abs() >= Self::from_f64(0.5) { whole + self.signum() } else { whole }
    }

    /// The nearest integer. A tie goes to the even one.
    fn round_ties_even(self) -> Self {
        let half = Self::from_f64(0.5);
        if self.fract().abs() == half { (self * half).round() / half } else { self.round() }
    }

    /// What [`trunc`](Self::trunc) drops.
    fn fract(self) -> Self {
        self - self.trunc()
    }

    /// The quotient that leaves [`rem_euclid`](Self::rem_euclid).
    fn div_euclid(self, divisor: Self) -> Self {
        (self / divisor.abs()).floor() * divisor.signum()
    }

    /// The remainder that is not negative.
    fn rem_euclid(self, divisor: Self) -> Self {
        let remainder = self - self.div_euclid(divisor) * divisor;
        if remainder < Self::ZERO { remainder + divisor.abs() } else { remainder }
    }

    /// Whether it is a NaN.
    #[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
    fn is_nan(self) -> bool {
        self != self
    }

    /// Whether it is neither infinite nor a NaN.
    fn is_finite(self) -> bool {
        self.abs() <= Self::MAX
    }

    /// Whether it is infinite.
    fn is_infinite(self) -> bool {
        self.abs() > Self::MAX
    }

    /// Whether its sign is negative. A type that has a −0 overrides this, and the other methods then keep that sign.
    fn is_sign_negative(self) -> bool {
        self < Self::ZERO
    }

    /// The magnitude.
    fn abs(self) -> Self {
        if self.is_sign_negative() { -self } else { self }
    }

    /// 1 with its sign.
    fn signum(self) -> Self {
        if self.is_nan() { self } else { Self::ONE.copysign(self) }
    }

    /// Its magnitude, with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self {
        if self.is_sign_negative() == sign.is_sign_negative() { self } else { -self }
    }

    /// The lesser. It skips a NaN.
    fn min(self, other: Self) -> Self {
        if other < self || self.is_nan() { other } else { self }
    }

    /// The greater. It skips a NaN.
    fn max(self, other: Self) -> Self {
        if other > self || self.is_nan() { other } else { self }
    }

    /// The nearest number from `min` to `max`.
    ///
    /// # Panics
    ///
    /// Unless `min <= max`.
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "`clamp` was given min > max, or a NaN for one of them");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    /// `1 / self`.
    fn recip(self) -> Self {
        Self::ONE / self
    }

    /// `self * factor + addend`.
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    /// The power by repeated products.
    fn powi(self, exponent: i32) -> Self {
        let count = exponent.unsigned_abs();
        let mut power = Self::ONE;
        let mut square = self;
        for bit in 0..32 - count.leading_zeros() {
            if (count >> bit) & 1 == 1 {
                power *= square;
            }
            square = square * square;
        }
        if exponent < 0 { power.recip() } else { power }
    }

    /// Any power. A negative number has only whole ones.
    fn powf(self, exponent: Self) -> Self {
        let is_whole = exponent.floor() == exponent;
        let base = if is_whole || self.is_infinite() { self.abs() } else { self };
        let power = if exponent == Self::ZERO || base == Self::ONE { Self::ONE } else { (exponent * base.ln()).exp() };
        let is_odd = is_whole && (exponent * Self::from_f64(0.5)).fract().abs() > Self::ZERO;
        if is_odd { power.copysign(self) } else { power }
    }

    /// The cube root.
    fn cbrt(self) -> Self {
        if self == Self::ZERO || !self.is_finite() {
            return self;
        }
        // A step of Newton's method makes up for the digits that the logarithm loses.
        let three = Self::from_f64(3.0);
        let guess = (self.abs().ln() / three).exp().copysign(self);
        guess + (self / (guess * guess) - guess) / three
    }

    /// `sqrt(self² + other²)`. It overflows only if the result is too large.
    fn hypot(self, other: Self) -> Self {
        let (large, small) = if other.abs() > self.abs() { (other, self) } else { (self, other) };
        if large.is_infinite() || small.is_infinite() {
            return large.abs().max(small.abs());
        } else if small == Self::ZERO {
            return large.abs();
        }
        let ratio = small / large;
        large.abs() * (Self::ONE + ratio * ratio).sqrt()
    }

    /// 2 to this power.
    fn exp2(self) -> Self {
        (self * Self::from_f64(LN_2)).exp()
    }

    /// `exp(self) − 1`, without the cancellation near zero.
    fn exp_m1(self) -> Self {
        let power = self.exp();
        exact::begin();
        let excess = power - Self::ONE;
        let result = if excess == Self::ZERO {
            self
        } else if self.abs() < Self::ONE {
            // The logarithm has the same error as the difference, so their quotient has none.
            excess * (self / power.ln())
        } else {
            excess
        };
        exact::end();
        result
    }

    /// `ln(1 + self)`, without the cancellation near zero.
    fn ln_1p(self) -> Self {
        exact::begin();
        let sum = Self::ONE + self;
        // The quotient makes up for the rounding of the sum.
        let result = if sum == Self::ONE || self > Self::MAX { self } else { sum.ln() * (self / (sum - Self::ONE)) };
        exact::end();
        result
    }

    /// The logarithm to base 2.
    fn log2(self) -> Self {
        self.ln() * Self::from_f64(LOG2_E)
    }

    /// The logarithm to base 10.
    fn log10(self) -> Self {
        self.ln() * Self::from_f64(LOG10_E)
    }

    /// The logarithm to any base.
    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    /// Radians as degrees.
    fn to_degrees(self) -> Self {
        self * (Self::from_f64(180.0) / Self::PI)
    }

    /// Degrees as radians.
    fn to_radians(self) -> Self {
        self * (Self::PI / Self::from_f64(180.0))
    }

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// The tangent.
    fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The inverse sine.
    fn asin(self) -> Self {
        self.atan2(((Self::ONE - self) * (Self::ONE + self)).sqrt())
    }

    /// The inverse cosine.
    fn acos(self) -> Self {
        ((Self::ONE - self) * (Self::ONE + self)).sqrt().atan2(self)
    }

    /// The inverse tangent.
    fn atan(self) -> Self {
        self.atan2(Self::ONE)
    }

    /// The hyperbolic sine.
    fn sinh(self) -> Self {
        if self.abs() >= Self::ONE {
            return self.tanh() * self.cosh();
        }
        let excess = self.exp_m1();
        (excess + excess / (excess + Self::ONE)) * Self::from_f64(0.5)
    }

    /// The hyperbolic cosine.
    fn cosh(self) -> Self {
        // The exponential overflows before its half does.
        let half = Self::from_f64(0.5);
        let root = (self.abs() * half).exp();
        root * half * root + half / root / root
    }

    /// The hyperbolic tangent.
    fn tanh(self) -> Self {
        let two = Self::from_f64(2.0);
        let shortfall = (-two * self.abs()).exp_m1();
        (shortfall / (shortfall + two)).copysign(self)
    }

    /// The inverse hyperbolic sine.
    fn asinh(self) -> Self {
        let x = self.abs();
        if x * Self::EPSILON > Self::ONE {
            return (x.ln() + Self::from_f64(LN_2)).copysign(self);
        }
        (x + x * (x / (Self::ONE + x.hypot(Self::ONE)))).ln_1p().copysign(self)
    }

    /// The inverse hyperbolic cosine.
    fn acosh(self) -> Self {
        if self * Self::EPSILON > Self::ONE {
            return self.ln() + Self::from_f64(LN_2);
        }
        let excess = self - Self::ONE;
        (excess + excess.sqrt() * (self + Self::ONE).sqrt()).ln_1p()
    }

    /// The inverse hyperbolic tangent.
    fn atanh(self) -> Self {
        let x = self.abs();
        (((x + x) / (Self::ONE - x)).ln_1p() * Self::from_f64(0.5)).copysign(self)
    }

    /// The chain rule's product of this derivative and a function's `slope`. A derivative of zero stays zero, even where
    /// the slope is infinite or has no value.
    #[doc(hidden)]
    fn __times_slope(self, slope: Self) -> Self {
        if self == Self::ZERO { self } else { self * slope }
    }
}

#[device]
impl<T: crate::Float> RealConstants for T {
    const ZERO: Self = <T as crate::Float>::ZERO;
    const ONE: Self = <T as crate::Float>::ONE;
    const PI: Self = <T as crate::Float>::PI;
    const EPSILON: Self = <T as crate::Float>::EPSILON;
    const MIN_POSITIVE: Self = <T as crate::Float>::MIN_POSITIVE;
    const MAX: Self = <T as crate::Float>::MAX;

    fn from_f64(value: f64) -> Self {
        <T as crate::Float>::from_f64(value)
    }

    fn from_f32(value: f32) -> Self {
        <T as crate::Float>::from_f32(value)
    }
}

/// Implements each method by that of `Float`.
macro_rules! for_floats {
    ($($method:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        #[device]
        impl<T: crate::Float> Real for T {$(
            #[inline]
            fn $method(self, $($argument: $ty),*) -> $result {
                <T as crate::Float>::$method(self, $($argument),*)
            }
        )*}
    };
}

for_floats! {
    sqrt() -> Self; cbrt() -> Self; hypot(other: Self) -> Self; recip() -> Self;
    exp() -> Self; exp2() -> Self; exp_m1() -> Self; powi(exponent: i32) -> Self; powf(exponent: Self) -> Self;
    ln() -> Self; log2() -> Self; log10() -> Self; ln_1p() -> Self; log(base: Self) -> Self;
    to_degrees() -> Self; to_radians() -> Self;
    sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
    asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self;
    sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
    floor() -> Self; ceil() -> Self; trunc() -> Self; round() -> Self; round_ties_even() -> Self; fract() -> Self;
    div_euclid(divisor: Self) -> Self; rem_euclid(divisor: Self) -> Self; mul_add(factor: Self, addend: Self) -> Self;
    abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self;
    min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
    is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool; is_sign_negative() -> bool;
}
