//! The circular and hyperbolic functions, and their inverses. Each of one kind is one of the other, on turned axes.
//!
//! `tanh` and the inverses follow Kahan's formulas for branch cuts, in which no sum cancels.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::Complex;
use crate::exact;
use crate::prelude::*;

#[device]
impl<T: Float> Complex<T> {
    /// The sine.
    pub fn sin(self) -> Self {
        self.times_i().sinh().over_i()
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        self.times_i().cosh()
    }

    /// The tangent.
    pub fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    /// The hyperbolic sine.
    pub fn sinh(self) -> Self {
        let (sinh, cosh, factor) = hyperbolic_pair(self.re);
        Self::new(product(self.im.cos(), sinh, factor), product(self.im.sin(), cosh, factor))
    }

    /// The hyperbolic cosine.
    pub fn cosh(self) -> Self {
        let (sinh, cosh, factor) = hyperbolic_pair(self.re);
        Self::new(product(self.im.cos(), cosh, factor), product(self.im.sin(), sinh, factor))
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        let tan = self.im.tan();
        let sinh = self.re.sinh();
        exact::begin();
        let secant_squared = T::ONE + tan * tan;
        let sinh_squared = sinh * sinh;
        let result = if sinh_squared > T::EPSILON.recip() {
            // The real part rounds to ±1, where the formula below could overflow. Only an infinite `re` makes up for an
            // angle that is unknown.
            let re = if tan.is_nan() && self.re.is_finite() { tan } else { T::ONE.copysign(self.re) };
            Self::new(re, tan / secant_squared / sinh / sinh)
        } else {
            let cosh = (T::ONE + sinh_squared).sqrt();
            Self::new(secant_squared * cosh * sinh, tan) / (T::ONE + secant_squared * sinh_squared)
        };
        exact::end();
        result
    }

    /// The inverse sine, whose real part is from −π/2 to π/2. It is cut along the real axis beyond ±1.
    pub fn asin(self) -> Self {
        let (asin, _, height) = self.arcs();
        Self::new(asin, height.copysign(self.im))
    }

    /// The inverse cosine, whose real part is from 0 to π. It has the same cuts.
    pub fn acos(self) -> Self {
        let (_, acos, height) = self.arcs();
        Self::new(acos, -height.copysign(self.im))
    }

    /// The inverse tangent, whose real part is from −π/2 to π/2. It is cut along the imaginary axis beyond ±i.
    pub fn atan(self) -> Self {
        self.times_i().atanh().over_i()
    }

    /// The inverse hyperbolic sine, whose imaginary part is from −π/2 to π/2. It is cut along the imaginary axis beyond
    /// ±i.
    pub fn asinh(self) -> Self {
        self.times_i().asin().over_i()
    }

    /// The inverse hyperbolic cosine, whose real part is not negative. It is cut along the real axis below 1.
    pub fn acosh(self) -> Self {
        let (_, acos, height) = self.arcs();
        Self::new(height, acos.copysign(self.im))
    }

    /// The inverse hyperbolic tangent, whose imaginary part is from −π/2 to π/2. It is cut along the real axis beyond ±1.
    pub fn atanh(self) -> Self {
        let half = T::from_f64(0.5);
        let quarter = T::from_f64(0.25);
        let x = self.re.abs();
        let y = self.im.abs();
        exact::begin();
        let (re, im) = if self.is_far_out() {
            // The real part is that of the reciprocal.
            let radius = self.scaled(half).abs();
            let re = if radius.is_infinite() { T::ZERO } else { x / radius * quarter / radius };
            (re, T::from_f64(FRAC_PI_2))
        } else {
            let gap = T::ONE - x;
            // Beside the pole, y² may underflow.
            let re = if gap == T::ZERO && y < T::EPSILON {
                (T::from_f64(LN_2) - y.ln()) * half
            } else {
                (T::from_f64(4.0) * x / (gap * gap + y * y)).ln_1p() * quarter
            };
            (re, (y + y).atan2(gap * (T::ONE + x) - y * y) * half)
        };
        exact::end();
        Self::new(re.copysign(self.re), im.copysign(self.im))
    }

    /// The real parts of `asin` and of `acos`, and the magnitude of the imaginary part of either.
    fn arcs(self) -> (T, T, T) {
        let y = self.im.abs();
        if self.is_far_out() {
            let height = self.scaled(T::from_f64(0.5)).abs().ln() + T::from_f64(2.0 * LN_2);
            return (self.re.atan2(y), y.atan2(self.re), height);
        }
        let left = Self::new(T::ONE - self.re, y).sqrt();
        let right = Self::new(T::ONE + self.re, y).sqrt();
        let asin = self.re.atan2(left.re * right.re + left.im * right.im);
        let half_acos = left.re.atan2(right.re);
        let height = (left.re * right.im + left.im * right.re).asinh();
        (asin, half_acos + half_acos, height)
    }

    /// Whether it is so large that a 1 beside its square does not count.
    fn is_far_out(self) -> bool {
        (self.larger_part() > T::EPSILON.recip()) & !self.is_nan()
    }

    fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    fn over_i(self) -> Self {
        Self::new(self.im, -self.re)
    }
}

/// The sinh and the cosh of `x`, and a factor that both lack. Either may overflow where its product with a sine does not.
#[device]
fn hyperbolic_pair<T: Float>(x: T) -> (T, T, T) {
    let half = T::from_f64(0.5);
    if x.abs() > T::from_f64(64.0) {
        let root = (x.abs() * half).exp();
        ((root * half).copysign(x), root * half, root)
    } else {
        (x.sinh(), x.cosh(), T::ONE)
    }
}

/// `circular * hyperbolic * factor`, in that order. It is zero if the first is, even where the others have overflowed.
#[device]
fn product<T: Float>(circular: T, hyperbolic: T, factor: T) -> T {
    exact::begin();
    let product = if circular == T::ZERO { circular * hyperbolic.signum() } else { circular * hyperbolic * factor };
    exact::end();
    product
}
