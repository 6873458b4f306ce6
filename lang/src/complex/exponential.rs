//! Exponentials, logarithms, powers and roots.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::Complex;
use crate::exact;
use crate::prelude::*;

#[device]
impl<T: Float> Complex<T> {
    /// e to this power.
    pub fn exp(self) -> Self {
        // e^re may overflow where its product with a cosine does not, so past 64 it is applied in two halves.
        let is_large = self.re > T::from_f64(64.0);
        let factor = (if is_large { self.re * T::from_f64(0.5) } else { self.re }).exp();
        Self::turned(factor, if is_large { factor } else { T::ONE }, self.im)
    }

    /// 2 to this power.
    pub fn exp2(self) -> Self {
        let is_large = self.re > T::from_f64(64.0);
        let power = (if is_large { self.re - T::from_f64(64.0) } else { self.re }).exp2();
        let rest = if is_large { T::from_f64(const { (1_u128 << 64) as f64 }) } else { T::ONE };
        Self::turned(power, rest, self.im * T::from_f64(LN_2))
    }

    /// The number of magnitude `magnitude * factor` at `angle`. At an angle of zero it is real, even if it is infinite.
    fn turned(magnitude: T, factor: T, angle: T) -> Self {
        let unscaled = Self::from_polar(magnitude, angle);
        exact::begin();
        let result = unscaled.scaled(factor);
        exact::end();
        Self::new(result.re, if angle == T::ZERO { angle } else { result.im })
    }

    /// The logarithm whose imaginary part is from −π to π.
    pub fn ln(self) -> Self {
        let re = if self.is_near_unit_circle() {
            self.ln_near_unit_circle()
        } else {
            let (magnitude, exponent) = self.split_magnitude();
            magnitude.ln() + exponent * T::from_f64(LN_2)
        };
        Self::new(re, self.arg())
    }

    /// The logarithm to base 2.
    pub fn log2(self) -> Self {
        let re = if self.is_near_unit_circle() {
            self.ln_near_unit_circle() * T::from_f64(LOG2_E)
        } else {
            let (magnitude, exponent) = self.split_magnitude();
            magnitude.log2() + exponent
        };
        Self::new(re, self.arg() * T::from_f64(LOG2_E))
    }

    /// The logarithm to base 10.
    pub fn log10(self) -> Self {
        let re = if self.is_near_unit_circle() {
            self.ln_near_unit_circle() * T::from_f64(LOG10_E)
        } else {
            let (magnitude, exponent) = self.split_magnitude();
            magnitude.log10() + exponent * T::from_f64(LOG10_2)
        };
        Self::new(re, self.arg() * T::from_f64(LOG10_E))
    }

    /// The logarithm to a positive `base`.
    pub fn log(self, base: T) -> Self {
        self.ln() / base.ln()
    }

    /// Whether rounding the magnitude could lose its logarithm's leading digits.
    fn is_near_unit_circle(self) -> bool {
        let large = self.larger_part();
        (large > T::from_f64(0.5)) & (large < T::from_f64(2.0)) & !self.is_nan()
    }

    /// The logarithm of the magnitude, there.
    fn ln_near_unit_circle(self) -> T {
        let large = self.larger_part();
        let small = self.re.abs().min(self.im.abs());
        exact::begin();
        let excess = (large - T::ONE) * (large + T::ONE) + small * small;
        exact::end();
        excess.ln_1p() * T::from_f64(0.5)
    }

    /// The magnitude, as a number that is not subnormal and has not overflowed, and the power of two that it lacks. That
    /// exponent is a multiple of 3.
    fn split_magnitude(self) -> (T, T) {
        let large = self.larger_part();
        let (scale, exponent) = if large > T::MAX * T::from_f64(0.5) {
            (T::from_f64(0.125), T::from_f64(3.0))
        } else if large < T::MIN_POSITIVE {
            (T::from_f64(const { (1_u64 << 60) as f64 }), T::from_f64(-60.0))
        } else {
            (T::ONE, T::ZERO)
        };
        (self.scaled(scale).abs(), exponent)
    }

    /// The power by repeated products, whose error grows with the exponent.
    pub fn powi(self, exponent: i32) -> Self {
        // The reciprocal comes first, or a power that overflowed would turn a tiny result into NaNs.
        let base = if exponent < 0 { self.recip() } else { self };
        base.powu(exponent.unsigned_abs())
    }

    /// The same, for an unsigned exponent.
    pub fn powu(self, exponent: u32) -> Self {
        // The exponent's top bit gives the first factor, and each lower one a square.
        let top = 31 - (exponent | 1).leading_zeros();
        let mut power = self;
        for step in 0..top {
            power = power * power;
            if (exponent >> (top - 1 - step)) & 1 == 1 {
                power *= self;
            }
        }
        if exponent == 0 { Self::ONE } else { power }
    }

    /// The principal power, whose error grows with the exponent. It overflows only if the result's magnitude does.
    pub fn powf(self, exponent: T) -> Self {
        let (magnitude, shift) = self.split_magnitude();
        let factor = if shift == T::ZERO { T::ONE } else { shift.exp2().powf(exponent) };
        Self::turned(magnitude.powf(exponent), factor, self.arg() * exponent)
    }

    /// `(exponent * self.ln()).exp()`, whose error grows with that product. The zeroth power of anything is 1.
    pub fn powc(self, exponent: Self) -> Self {
        if exponent == Self::ZERO {
            Self::ONE
        } else if self == Self::ZERO && exponent.re > T::ZERO {
            Self::ZERO
        } else {
            (exponent * self.ln()).exp()
        }
    }

    /// The cube root whose angle is from −π/3 to π/3. So that of a negative number is not real.
    pub fn cbrt(self) -> Self {
        let (magnitude, exponent) = self.split_magnitude();
        let factor = if exponent == T::ZERO { T::ONE } else { (exponent / T::from_f64(3.0)).round().exp2() };
        Self::turned(magnitude.cbrt(), factor, self.arg() / T::from_f64(3.0))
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
}
