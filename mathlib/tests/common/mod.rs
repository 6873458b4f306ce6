//! What the tests of f32 and f64 share.

#![allow(dead_code, reason = "each test file uses a part")]

pub(crate) mod fma_cases;
#[path = "../../../accuracy/src/patterns.rs"]
mod patterns;

use std::fmt::LowerExp;
use std::ops::{Add, Mul, Neg, Rem};

use fastrand::Rng;
use vulp_ir::Function;
use vulp_ir::eval::{Argument, call};

use self::patterns::Patterns;

/// Fails if `routine` has a value of more than 32 bits.
pub(crate) fn assert_narrow(routine: &Function) {
    for op in routine.walk(&routine.body) {
        let narrow = op.results.iter().all(|&value| routine.ty(value).bits() <= 32);
        assert!(narrow, "`{}` has a wide `{}` at {}", routine.name, op.kind.name(), op.span);
    }
}

/// f32 or f64.
pub(crate) trait Float:
    Copy + LowerExp + Into<f64> + Add<Output = Self> + Mul<Output = Self> + Rem<Output = Self> + Neg<Output = Self>
{
    const FRACTION_BITS: i32;
    /// The exponent of the largest float, and the bias of the exponent field.
    const MAX_EXPONENT: i32;
    const PATTERNS: Patterns = Patterns { fraction_bits: Self::FRACTION_BITS, max_exponent: Self::MAX_EXPONENT };
    const MIN_EXPONENT: i32 = Self::PATTERNS.min_exponent();
    /// Enough precision for a reference to measure errors against.
    const REFERENCE_BITS: u32 = Self::FRACTION_BITS as u32 + 24;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn round_from(x: f64) -> Self;
    fn fused(self, b: Self, c: Self) -> Self;

    /// The same value in MPFR, with that much precision for the results of its methods.
    fn exact(self, precision: u32) -> rug::Float {
        rug::Float::with_val(precision, self.into())
    }

    /// The exponent of the gap between the floats around x.
    fn ulp_exponent(x: &rug::Float) -> i32 {
        x.get_exp().map_or(Self::MIN_EXPONENT, |e| (e - 1 - Self::FRACTION_BITS).max(Self::MIN_EXPONENT))
    }

    /// The error in ulp. Infinite if the sign is wrong, or if either is not finite and they differ.
    fn ulps_from(self, exact: rug::Float) -> f64 {
        let rounded = Self::round_from(exact.to_f64());
        if !rounded.into().is_finite() || !self.into().is_finite() {
            return if self.same(rounded) { 0.0 } else { f64::INFINITY };
        }
        if self.into().is_sign_negative() != exact.is_sign_negative() {
            return f64::INFINITY;
        }
        let ulp = Self::ulp_exponent(&exact);
        ((exact - self.into()) >> ulp).to_f64().abs()
    }

    /// What the interpreter gives for a traced routine, from the bits of its arguments.
    fn interpret(routine: &Function, arguments: &[u64]) -> Self {
        let mut arguments: Vec<_> = arguments.iter().map(|&bits| Argument::Scalar(bits)).collect();
        Self::with_bits(call(routine, &mut arguments).unwrap()[0])
    }

    /// Equal in every bit, or both NaN.
    fn same(self, other: Self) -> bool {
        self.bits() == other.bits() || (self.into().is_nan() && other.into().is_nan())
    }

    /// The float that many steps further from zero.
    fn step(self, steps: i64) -> Self {
        Self::with_bits(self.bits().wrapping_add_signed(steps))
    }

    fn compose(exponent: i32, fraction: u64) -> Self {
        Self::with_bits(Self::PATTERNS.compose(exponent, fraction))
    }

    /// A float of either sign.
    fn random(rng: &mut Rng, exponent: i32) -> Self {
        let x = Self::compose(exponent, Self::PATTERNS.fraction(rng));
        if rng.bool() { x } else { -x }
    }

    fn random_exponent(rng: &mut Rng) -> i32 {
        rng.i32(Self::MIN_EXPONENT..=Self::MAX_EXPONENT)
    }

    /// Special values, and the ends and middle of the binades where something changes, in both signs.
    fn edges() -> Vec<Self> {
        let finite = Self::PATTERNS.edges().map(Self::with_bits);
        finite.chain([0.0, f64::INFINITY, f64::NAN].map(Self::round_from)).flat_map(|x| [x, -x]).collect()
    }
}

macro_rules! float {
    ($float:ty) => {
        impl Float for $float {
            const FRACTION_BITS: i32 = <$float>::MANTISSA_DIGITS as i32 - 1;
            const MAX_EXPONENT: i32 = <$float>::MAX_EXP - 1;

            fn bits(self) -> u64 {
                self.to_bits() as _
            }

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn round_from(x: f64) -> Self {
                x as _
            }

            fn fused(self, b: Self, c: Self) -> Self {
                self.mul_add(b, c)
            }
        }
    };
}

float!(f32);
float!(f64);
