//! Finds a function's true value at one input, and how far a result is from that.

use std::ops::Range;

use rug::Float as Exact;

use crate::functions::Quick;
use crate::{FloatType, Function};

/// The bits that MPFR works with.
const PRECISION: u32 = 100;
/// For a value that is a tie as far as [`PRECISION`] tells, such as `atan2` of a tiny slope.
const GREAT_PRECISION: u32 = 1200;
/// A bound on the error of a [derived](Quick::Derived) reference, in ulp of f32. Far in the tails, `erfc` magnifies the
/// rounding of its argument 200 times, and a step of Newton's method from an f32 leaves 41 bits.
const DERIVED_ERROR: f64 = 1.0 / 32_768.0;
/// `lgamma` crosses zero here, so its error is measured in ulp of 1 at the least.
const LGAMMA_CROSSINGS: Range<f64> = -11.0..-2.0;

/// A function's true value.
pub(crate) struct Reference {
    /// Correctly rounded.
    pub nearest: f64,
    /// The true value less `nearest`, in ulp.
    excess: f64,
    /// An ulp is 2 to this power.
    ulp_exponent: i32,
    /// Whether it is known that the type holds the value itself.
    pub is_exact: bool,
}

/// How wrong a result is.
pub(crate) struct Deviation {
    pub ulp: f64,
    pub is_correctly_rounded: bool,
}

/// Equal in every bit, or both NaN.
pub(crate) fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

impl Reference {
    /// For a value that the type holds.
    fn exactly(value: f64, ty: FloatType) -> Self {
        Self { is_exact: true, ..Self::near(value, ty) }
    }

    /// For a value that is an f64, or near enough to one.
    fn near(value: f64, ty: FloatType) -> Self {
        if !value.is_finite() {
            return Self { nearest: value, excess: 0.0, ulp_exponent: 0, is_exact: false };
        }
        let ulp_exponent = ulp_exponent(libm::frexp(value).1, ty);
        let scaled = libm::ldexp(value, -ulp_exponent);
        let whole = scaled.round_ties_even();
        Self::new(whole, scaled - whole, ulp_exponent, ty)
    }

    /// For the value `whole + excess`, in ulp.
    fn new(whole: f64, excess: f64, ulp_exponent: i32, ty: FloatType) -> Self {
        // Rounding to the type changes only a value that overflows.
        Self { nearest: ty.near(libm::ldexp(whole, ulp_exponent)), excess, ulp_exponent, is_exact: false }
    }

    /// By MPFR, with more bits if the value looks like a tie.
    pub(crate) fn by_mpfr(function: Function, ty: FloatType, [x, y]: [f64; 2]) -> Self {
        if function.name() == "nextafter" {
            return Self::exactly(next_after(x, y, ty), ty);
        }
        let at = |precision| {
            let value = function.exact(Exact::with_val(precision, x), &Exact::with_val(precision, y));
            let Some(exponent) = value.get_exp() else { return Self::exactly(value.to_f64(), ty) };
            let ulp_exponent = ulp_exponent(exponent, ty);
            let scaled = value >> ulp_exponent;
            let whole = scaled.clone().round_even();
            let excess = scaled - &whole;
            Self { is_exact: excess.is_zero(), ..Self::new(whole.to_f64(), excess.to_f64(), ulp_exponent, ty) }
        };
        let reference = at(PRECISION);
        if reference.excess.abs() == 0.5 { at(GREAT_PRECISION) } else { reference }
    }

    /// By CORE-MATH where its f64 settles the rounding, for a type of up to 32 bits.
    pub(crate) fn quickly(function: Function, ty: FloatType, [x, y]: [f64; 2], got: f64) -> Self {
        let (value, doubt) = match function.0.quick {
            _ if function.name() == "nextafter" => return Self::by_mpfr(function, ty, [x, y]),
            Quick::Rounded(_, double) => (double(x, y), 0.0),
            Quick::Derived(formula) => (formula(x, y, got), DERIVED_ERROR),
        };
        let reference = Self::near(value, ty);
        if reference.excess.abs() >= 0.5 - doubt { Self::by_mpfr(function, ty, [x, y]) } else { reference }
    }

    /// The error of `got`, the result at `x`. `None` for a wrong zero, infinity, NaN or sign.
    pub(crate) fn error(&self, function: Function, ty: FloatType, x: f64, got: f64) -> Option<Deviation> {
        let is_zero = self.nearest == 0.0 && self.excess == 0.0;
        if is_zero || !self.nearest.is_finite() || !got.is_finite() {
            return same(got, self.nearest).then_some(Deviation { ulp: 0.0, is_correctly_rounded: true });
        }

        let ulp = (libm::ldexp(got - self.nearest, -self.ulp_exponent) - self.excess).abs();
        if function.name() == "lgamma" && LGAMMA_CROSSINGS.contains(&x) && self.nearest.abs() < 1.0 {
            let ulp = libm::ldexp(ulp, self.ulp_exponent + ty.fraction_bits());
            return Some(Deviation { ulp, is_correctly_rounded: ulp <= 0.5 });
        }
        if got.is_sign_negative() != self.nearest.is_sign_negative() {
            return None;
        }
        Some(Deviation { ulp, is_correctly_rounded: got == self.nearest })
    }
}

/// The exponent of the gap between the floats just below 2^`exponent`.
fn ulp_exponent(exponent: i32, ty: FloatType) -> i32 {
    (exponent - 1 - ty.fraction_bits()).max(ty.min_exponent())
}

/// C's `nextafter`, among the floats of `ty`.
fn next_after(x: f64, y: f64, ty: FloatType) -> f64 {
    match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(std::cmp::Ordering::Equal) => y,
        _ if x == 0.0 => ty.value(1).copysign(y),
        _ => ty.step(x, if (x < y) == (x > 0.0) { 1 } else { -1 }),
    }
}
