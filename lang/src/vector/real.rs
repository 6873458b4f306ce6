//! The methods of vectors of floats, and of other [`Real`] numbers.

use super::Vector;
use crate::prelude::device;
use crate::{Real, exact};

#[device]
impl<T: Real, const N: usize> Vector<T, N> {
    /// The root of the sum of the squares. It is right even where [`length_squared`](Self::length_squared) overflows or
    /// underflows.
    pub fn length(self) -> T {
        let square = self.length_squared();
        if is_well_in_range(square) {
            return square.sqrt();
        }
        exact::begin();
        let unit = unit_for(square);
        let length = (self * unit.recip()).length_squared().sqrt() * unit;
        exact::end();
        length
    }

    /// The vector of length 1 in this direction. A zero vector gives NaNs.
    pub fn normalize(self) -> Self {
        let square = self.length_squared();
        if is_well_in_range(square) {
            return self / square.sqrt();
        }
        exact::begin();
        let unit = unit_for(square);
        let length = (self / unit).length_squared().sqrt();
        // The quotient that grows comes first, so that a small element does not underflow on the way.
        let (lesser, greater) = if unit < length { (unit, length) } else { (length, unit) };
        let direction = self / lesser / greater;
        exact::end();
        direction
    }

    /// The [`length`](Self::length) of the difference.
    pub fn distance(self, other: Self) -> T {
        (self - other).length()
    }

    /// The [`length_squared`](Self::length_squared) of the difference.
    pub fn distance_squared(self, other: Self) -> T {
        (self - other).length_squared()
    }

    /// The point a fraction `t` of the way to `other`. It is just `self` at 0, and `other` at 1.
    pub fn lerp(self, other: Self, t: T) -> Self {
        self * (T::ONE - t) + other * t
    }

    /// The product of the elements, from the first to the last.
    pub fn product(self) -> T {
        let mut product = T::ONE;
        for k in 0..N {
            product *= self.0[k];
        }
        product
    }

    /// The least element. It skips NaNs.
    ///
    /// # Panics
    ///
    /// If `N` is 0.
    pub fn min_element(self) -> T {
        let mut least = self[0];
        for k in 1..N {
            least = least.min(self.0[k]);
        }
        least
    }

    /// The greatest element, likewise.
    pub fn max_element(self) -> T {
        let mut greatest = self[0];
        for k in 1..N {
            greatest = greatest.max(self.0[k]);
        }
        greatest
    }

    /// Whether all the elements are finite.
    pub fn is_finite(self) -> bool {
        let mut all = true;
        for k in 0..N {
            all &= self.0[k].is_finite();
        }
        all
    }

    /// Whether any element is a NaN.
    pub fn is_nan(self) -> bool {
        let mut any = false;
        for k in 0..N {
            any |= self.0[k].is_nan();
        }
        any
    }
}

/// Whether a sum of squares is finite, and so large that a term which underflowed does not count.
#[device]
fn is_well_in_range<T: Real>(square: T) -> bool {
    square >= T::MIN_POSITIVE / (T::EPSILON * T::EPSILON) && square <= T::MAX
}

/// For any other sum of squares, a power of two to measure the vector in.
#[device]
fn unit_for<T: Real>(square: T) -> T {
    let tiny = T::MIN_POSITIVE / T::EPSILON;
    if square < T::ONE { tiny } else { tiny.recip() }
}

/// Each row is a method of `Real`, with its further arguments: first vectors, and after a `;` one for all the elements.
macro_rules! elementwise {
    ($($method:ident($($vector:ident),* $(; $shared:ident: $ty:ty)?))*) => {
        #[device]
        impl<T: Real, const N: usize> Vector<T, N> {$(
            #[doc = concat!("[`f64::", stringify!($method), "`] on each element.")]
            pub fn $method(mut self, $($vector: Self,)* $($shared: $ty)?) -> Self {
                for k in 0..N {
                    self.0[k] = <T as Real>::$method(self.0[k], $($vector.0[k],)* $($shared)?);
                }
                self
            }
        )*}
    };
}

elementwise! {
    abs() signum() copysign(sign) min(other) max(other) clamp(min, max)
    floor() ceil() round() round_ties_even() trunc() fract() rem_euclid(divisor) div_euclid(divisor)
    recip() sqrt() cbrt() mul_add(factor, addend) powi(; exponent: i32) powf(; exponent: T)
    exp() exp2() exp_m1() ln() log2() log10() ln_1p()
    sin() cos() tan() asin() acos() atan() atan2(x) sinh() cosh() tanh()
}
