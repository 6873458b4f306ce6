//! Dual numbers, which carry a derivative through a computation by the chain rule.

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E, LOG10_E};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::prelude::device;
use crate::{Real, RealConstants};

/// A value and its derivative. A function that is generic over [`Real`] takes one, and so gives its own derivative.
///
/// The value is what the function gives for a `T`, bit for bit. Comparisons look only at it, so the derivative is that of
/// the branch which is taken. A `Dual<Dual<T>>` carries second derivatives.
///
/// A method passes a derivative of zero on as zero, even where its own slope is infinite, as that of `sqrt` is at 0. So
/// `cbrt(x³)` gets the derivative 0 at 0, and not 1.
#[device]
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Dual<T> {
    /// The value.
    pub value: T,
    /// Its derivative with respect to the variable.
    pub derivative: T,
}

#[device]
impl<T: Real> Dual<T> {
    /// A value with this derivative.
    pub const fn new(value: T, derivative: T) -> Self {
        Self { value, derivative }
    }

    /// A value whose derivative is 0.
    pub const fn constant(value: T) -> Self {
        Self::new(value, T::ZERO)
    }

    /// The variable to differentiate by, whose derivative is 1.
    pub const fn variable(value: T) -> Self {
        Self::new(value, T::ONE)
    }

    /// The result of a function that has this `value` and this `slope` at `self.value`.
    pub fn chain(self, value: T, slope: T) -> Self {
        Self::new(value, self.derivative.__times_slope(slope))
    }

    /// The same for a function of `self` and `other`, with a slope for each.
    fn chain_both(self, other: Self, value: T, slope: T, other_slope: T) -> Self {
        Self::new(value, self.derivative.__times_slope(slope) + other.derivative.__times_slope(other_slope))
    }

    /// A `value` that was chosen from those of `self` and `other`. A tie has the derivative of `self`.
    fn chosen(self, other: Self, value: T) -> Self {
        Self::new(value, if value == self.value { self.derivative } else { other.derivative })
    }
}

#[device]
impl<T: Real> RealConstants for Dual<T> {
    const ZERO: Self = Self::constant(T::ZERO);
    const ONE: Self = Self::constant(T::ONE);
    const PI: Self = Self::constant(T::PI);
    const EPSILON: Self = Self::constant(T::EPSILON);
    const MIN_POSITIVE: Self = Self::constant(T::MIN_POSITIVE);
    const MAX: Self = Self::constant(T::MAX);

    fn from_f64(value: f64) -> Self {
        Self::constant(T::from_f64(value))
    }

    fn from_f32(value: f32) -> Self {
        Self::constant(T::from_f32(value))
    }
}

/// Implements `Real`. Each row of `slopes` is a function and its slope, from its argument `$x` and its result `$y`.
macro_rules! real {
    (
        slopes |$x:ident, $y:ident| { $($smooth:ident: $slope:expr;)* }
        steps { $($step:ident)* }
        tests { $($test:ident)* }
        $($other:tt)*
    ) => {
        #[device]
        impl<T: Real> Real for Dual<T> {
            $(fn $smooth(self) -> Self {
                let $x = self.value;
                let $y = $x.$smooth();
                self.chain($y, $slope)
            })*

            $(fn $step(self) -> Self {
                Self::constant(self.value.$step())
            })*

            $(fn $test(self) -> bool {
                self.value.$test()
            })*

            $($other)*
        }
    };
}

real! {
    slopes |x, y| {
        sqrt: T::from_f64(0.5) / y.abs();
        cbrt: T::from_f64(1.0 / 3.0) / (y * y);
        recip: -(y * y);
        exp: y;
        exp2: y * T::from_f64(LN_2);
        exp_m1: x.exp();
        ln: x.recip();
        log2: T::from_f64(LOG2_E) / x;
        log10: T::from_f64(LOG10_E) / x;
        ln_1p: (T::ONE + x).recip();
        sin: x.cos();
        cos: -x.sin();
        tan: T::ONE + y * y;
        asin: ((T::ONE - x) * (T::ONE + x)).sqrt().recip();
        acos: -((T::ONE - x) * (T::ONE + x)).sqrt().recip();
        atan: (T::ONE + x * x).recip();
        sinh: x.cosh();
        cosh: x.sinh();
        tanh: sech_squared(x);
        asinh: x.hypot(T::ONE).recip();
        acosh: ((x - T::ONE).sqrt() * (x + T::ONE).sqrt()).recip();
        atanh: ((T::ONE - x) * (T::ONE + x)).recip();
        to_degrees: T::ONE.to_degrees();
        to_radians: T::ONE.to_radians();
        abs: x.signum();
        fract: T::ONE;
    }
    steps { floor ceil trunc round round_ties_even signum }
    tests { is_nan is_finite is_infinite is_sign_negative }

    fn div_euclid(self, divisor: Self) -> Self {
        Self::constant(self.value.div_euclid(divisor.value))
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let quotient = self.value.div_euclid(divisor.value);
        self.chain_both(divisor, self.value.rem_euclid(divisor.value), T::ONE, -quotient)
    }

    fn copysign(self, sign: Self) -> Self {
        let is_kept = self.is_sign_negative() == sign.is_sign_negative();
        Self::new(self.value.copysign(sign.value), if is_kept { self.derivative } else { -self.derivative })
    }

    fn min(self, other: Self) -> Self {
        self.chosen(other, self.value.min(other.value))
    }

    fn max(self, other: Self) -> Self {
        self.chosen(other, self.value.max(other.value))
    }

    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self::new(self.value.mul_add(factor.value, addend.value), (self * factor + addend).derivative)
    }

    fn powi(self, exponent: i32) -> Self {
        let x = self.value;
        let power = x.powi(exponent);
        let slope = if exponent == 0 {
            T::ZERO
        } else {
            // The least exponent has none below it.
            let lower = if exponent < 0 { power / x } else { x.powi(exponent - 1) };
            from_integer::<T>(exponent) * lower
        };
        self.chain(power, slope)
    }

    fn powf(self, exponent: Self) -> Self {
        let x = self.value;
        let power = x.powf(exponent.value);
        // Where the first factor is zero, the power is constant whatever the second.
        let by_base = exponent.value.__times_slope(x.powf(exponent.value - T::ONE));
        let by_exponent = power.__times_slope(x.ln());
        self.chain_both(exponent, power, by_base, by_exponent)
    }

    fn hypot(self, other: Self) -> Self {
        let length = self.value.hypot(other.value);
        if length == T::ZERO {
            // The tip of the cone has a slope only from one side, as `abs` has.
            return Self::new(length, self.derivative.hypot(other.derivative));
        }
        self.chain_both(other, length, self.value / length, other.value / length)
    }

    fn atan2(self, x: Self) -> Self {
        // The square of the length could overflow.
        let length = self.value.hypot(x.value);
        self.chain_both(x, self.value.atan2(x.value), x.value / length / length, -self.value / length / length)
    }

    fn __times_slope(self, slope: Self) -> Self {
        let by_slope = self.value.__times_slope(slope.derivative);
        Self::new(self.value.__times_slope(slope.value), self.derivative.__times_slope(slope.value) + by_slope)
    }
}

/// The slope of `tanh`, in a form that neither cancels nor overflows.
#[device]
fn sech_squared<T: Real>(x: T) -> T {
    let decay = (T::from_f64(-2.0) * x.abs()).exp();
    let sum = T::ONE + decay;
    T::from_f64(4.0) * decay / (sum * sum)
}

/// Converts `n` in two parts that an `f32` holds exactly, so that a kernel needs no `f64`.
#[device]
fn from_integer<T: Real>(n: i32) -> T {
    let low = n % 4096;
    T::from_f32((n - low) as f32) + T::from_f32(low as f32)
}

#[device]
impl<T: Real> PartialEq for Dual<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

#[device]
impl<T: Real> PartialOrd for Dual<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if self.value < other.value {
            Some(Ordering::Less)
        } else if self.value > other.value {
            Some(Ordering::Greater)
        } else if self.value == other.value {
            Some(Ordering::Equal)
        } else {
            None
        }
    }

    fn lt(&self, other: &Self) -> bool {
        self.value < other.value
    }

    fn le(&self, other: &Self) -> bool {
        self.value <= other.value
    }

    fn gt(&self, other: &Self) -> bool {
        self.value > other.value
    }

    fn ge(&self, other: &Self) -> bool {
        self.value >= other.value
    }
}

#[device]
impl<T: Real> From<T> for Dual<T> {
    fn from(value: T) -> Self {
        Self::constant(value)
    }
}

#[device]
impl<T: Real> Neg for Dual<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.value, -self.derivative)
    }
}

/// Each row has the derivative of the result `$y`: for two duals `$a` and `$b`, and then for `$a` and a plain `$x`.
macro_rules! operators {
    (|$a:ident, $b:ident, $x:ident, $y:ident| $($name:ident $method:ident $assigning:ident $assign:ident $op:tt $both:expr, $plain:expr;)*) => {$(
        #[device]
        impl<T: Real> $name for Dual<T> {
            type Output = Self;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                let $y = $a.value $op $b.value;
                Self::new($y, $both)
            }
        }

        #[device]
        impl<T: Real> $name<T> for Dual<T> {
            type Output = Self;

            fn $method(self, $x: T) -> Self {
                let $a = self;
                Self::new($a.value $op $x, $plain)
            }
        }

        #[device]
        impl<T: Real> $assigning for Dual<T> {
            fn $assign(&mut self, other: Self) {
                *self = *self $op other;
            }
        }

        #[device]
        impl<T: Real> $assigning<T> for Dual<T> {
            fn $assign(&mut self, other: T) {
                *self = *self $op other;
            }
        }

        operators!(@left $name $method $op: f32 f64);
    )*};
    (@left $name:ident $method:ident $op:tt: $($float:ident)*) => {$(
        #[device]
        impl $name<Dual<$float>> for $float {
            type Output = Dual<$float>;

            fn $method(self, other: Dual<$float>) -> Dual<$float> {
                Dual::new(self, 0.0) $op other
            }
        }
    )*};
}

operators! { |a, b, x, y|
    Add add AddAssign add_assign + a.derivative + b.derivative, a.derivative;
    Sub sub SubAssign sub_assign - a.derivative - b.derivative, a.derivative;
    Mul mul MulAssign mul_assign * a.derivative * b.value + a.value * b.derivative, a.derivative * x;
    Div div DivAssign div_assign / (a.derivative - y * b.derivative) / b.value, a.derivative / x;
}
