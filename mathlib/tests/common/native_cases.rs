//! The `native` library's functions, limits and test arguments. The tests that run on a driver use them too.

use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};
use std::ops::Range;

use fastrand::Rng;
use rug::Float as Exact;
use rug::ops::Pow;
use vulp_mathlib::native::*;

use super::Float;

/// One rounding, after an f64 result that is within an ulp of its own.
const F32_LIMIT: f64 = 0.5 + 1.0 / (1 << 29) as f64;
/// `lgamma` crosses zero here, so its error is measured in ulp of 1 at the least.
const LGAMMA_CROSSINGS: Range<f64> = -11.0..-2.0;

/// A function. One of a single argument ignores the second.
pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) arity: usize,
    /// In ulp, for f64.
    limit: f64,
    double: fn(f64, f64) -> f64,
    single: fn(f32, f32) -> f32,
    reference: fn(Exact, &Exact) -> Exact,
}

macro_rules! rows {
    ($($name:literal, $limit:literal, $double:ident, $single:ident, |$x:ident $(, $y:ident)?| $reference:expr;)+) => {
        #[allow(unused_parens)]
        pub(crate) const FUNCTIONS: &[Row] = &[$(Row {
            name: $name,
            arity: [stringify!($x) $(, stringify!($y))?].len(),
            limit: $limit,
            double: |$x, _second| $double($x $(, { let $y = _second; $y })?),
            single: |$x, _second| $single($x $(, { let $y = _second; $y })?),
            reference: |$x, _second| { $(let $y = _second;)? $reference },
        }),+];
    };
}

rows! {
    "sin", 0.9, sin_f64, sin_f32, |x| x.sin();
    "cos", 0.9, cos_f64, cos_f32, |x| x.cos();
    "tan", 0.7, tan_f64, tan_f32, |x| x.tan();
    "asin", 0.8, asin_f64, asin_f32, |x| x.asin();
    "acos", 0.8, acos_f64, acos_f32, |x| x.acos();
    "atan", 0.85, atan_f64, atan_f32, |x| x.atan();
    "atan2", 0.85, atan2_f64, atan2_f32, |y, x| y.atan2(x);
    "sinh", 0.7, sinh_f64, sinh_f32, |x| x.sinh();
    "cosh", 0.6, cosh_f64, cosh_f32, |x| x.cosh();
    "tanh", 0.7, tanh_f64, tanh_f32, |x| x.tanh();
    "asinh", 0.6, asinh_f64, asinh_f32, |x| x.asinh();
    "acosh", 0.6, acosh_f64, acosh_f32, |x| x.acosh();
    "atanh", 0.6, atanh_f64, atanh_f32, |x| x.atanh();
    "exp", 0.8, exp_f64, exp_f32, |x| x.exp();
    "exp2", 0.8, exp2_f64, exp2_f32, |x| x.exp2();
    "expm1", 0.7, expm1_f64, expm1_f32, |x| x.exp_m1();
    "log", 0.6, log_f64, log_f32, |x| x.ln();
    "log2", 0.6, log2_f64, log2_f32, |x| x.log2();
    "log10", 0.6, log10_f64, log10_f32, |x| x.log10();
    "log1p", 0.6, log1p_f64, log1p_f32, |x| x.ln_1p();
    "pow", 0.85, pow_f64, pow_f32, |x, y| x.pow(y);
    "hypot", 0.501, hypot_f64, hypot_f32, |x, y| x.hypot(y);
    "cbrt", 0.501, cbrt_f64, cbrt_f32, |x| x.cbrt();
    // MPFR's own gives +∞ for −0, where IEEE 754 has −∞.
    "rsqrt", 0.501, rsqrt_f64, rsqrt_f32, |x| x.sqrt().recip();
    "erf", 0.85, erf_f64, erf_f32, |x| x.erf();
    "erfc", 0.85, erfc_f64, erfc_f32, |x| x.erfc();
    "lgamma", 0.7, lgamma_f64, lgamma_f32, |x| x.ln_abs_gamma().0;
    "tgamma", 0.7, tgamma_f64, tgamma_f32, |x| x.gamma();
}

/// A type that the library has its functions for.
pub(crate) trait Native: Float {
    fn on_host(row: &Row, arguments: [Self; 2]) -> Self;
    fn limit(row: &Row) -> f64;
}

impl Native for f64 {
    fn on_host(row: &Row, [x, y]: [Self; 2]) -> Self {
        (row.double)(x, y)
    }

    fn limit(row: &Row) -> f64 {
        row.limit
    }
}

impl Native for f32 {
    fn on_host(row: &Row, [x, y]: [Self; 2]) -> Self {
        (row.single)(x, y)
    }

    fn limit(_: &Row) -> f64 {
        F32_LIMIT
    }
}

impl Row {
    /// Checks each result against MPFR, and gives the largest error. A result that the type can hold must be exact.
    pub(crate) fn check<F: Native>(&self, cases: &[[F; 2]], results: &[F]) -> f64 {
        assert_eq!(cases.len(), results.len());
        let errors = cases.iter().zip(results).map(|(&[x, y], &got)| {
            let exact = (self.reference)(x.exact(96), &y.exact(96));
            let representable = exact == F::round_from(exact.to_f64()).into();
            let crossing = self.name == "lgamma" && LGAMMA_CROSSINGS.contains(&x.into());
            let error = if crossing && exact.to_f64().abs() < 1.0 {
                ((exact - got.into()) << F::FRACTION_BITS).to_f64().abs()
            } else {
                got.ulps_from(exact)
            };
            let within = error <= if representable { 0.0 } else { F::limit(self) };
            assert!(within, "{} gave {got:e}, which is {error} ulp off", self.describe([x, y]));
            error
        });
        errors.fold(0.0, f64::max)
    }

    pub(crate) fn describe<F: Float>(&self, [x, y]: [F; 2]) -> String {
        if self.arity == 1 { format!("{}({x:e})", self.name) } else { format!("{}({x:e}, {y:e})", self.name) }
    }

    /// Special values, hard cases and `count` seeded arguments.
    pub(crate) fn cases<F: Float>(&self, count: usize) -> Vec<[F; 2]> {
        let rng = &mut Rng::with_seed(8);
        let mut specials = F::edges();
        specials.extend([3.0, -3.0, 10.0, 1e22].map(F::round_from));
        specials.push(F::with_bits(u64::MAX));
        if self.arity == 2 {
            let pairs = specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y]));
            return pairs.chain((0..count).map(|_| self.two_arguments(rng))).collect();
        }
        let hard = self.hard_points::<F>().into_iter().map(F::round_from);
        let around = hard.flat_map(|x| (-2..=2).flat_map(move |steps| [x.step(steps), -x.step(steps)]));
        let arguments = specials.into_iter().chain(around).chain((0..count).map(|_| argument(rng)));
        arguments.map(|x| [x, x]).collect()
    }

    /// Magnitudes at which the function changes method, cancels, leaves the range or is exact.
    fn hard_points<F: Float>(&self) -> Vec<f64> {
        let ends =
            [F::MAX_EXPONENT - 1, F::MAX_EXPONENT + 1, F::MAX_EXPONENT + 2, -F::MIN_EXPONENT, 1 - F::MIN_EXPONENT];
        let mut points = vec![0.75, SQRT_2 - 1.0, SQRT_2, SQRT_2 + 1.0, 6.0, 20.0, 28.0, 40.0];
        points.extend([-54, -27, 20, 40, 60].map(|exponent| 2f64.powi(exponent)));
        points.extend(ends.into_iter().flat_map(|end| [f64::from(end), f64::from(end) * LN_2]));
        match self.name {
            "sin" | "cos" | "tan" => {
                points.extend((1..=32).map(|eighths| f64::from(eighths) * FRAC_PI_2 / 2.0));
                points.extend((0..=F::MAX_EXPONENT).map(near_multiple_of_half_pi::<F>));
            }
            "log10" => points.extend((1..=22).map(|n| 10f64.powi(n))),
            "cbrt" => points.extend((2..100).map(|n| f64::from(n * n * n))),
            "rsqrt" | "log2" => {
                points.extend((F::MIN_EXPONENT..=F::MAX_EXPONENT).step_by(7).map(|e| F::compose(e, 0).into()))
            }
            "lgamma" | "tgamma" => {
                points.extend((1..=50).chain(340..=370).map(|halves| f64::from(halves) / 2.0));
                points.extend((2..=22).flat_map(lgamma_zeros));
            }
            _ => {}
        }
        points
    }

    fn two_arguments<F: Float>(&self, rng: &mut Rng) -> [F; 2] {
        let x: F = argument(rng);
        let ratio = |rng: &mut Rng, most: i32| {
            let exponent = rng.i32(-most..=most);
            F::random(rng, exponent)
        };
        match (self.name, rng.u8(0..6)) {
            (_, 0) => [x, argument(rng)],
            ("pow", 1) => [rng.i32(-40..=40), rng.i32(-12..=12)].map(|n| F::round_from(n.into())),
            ("pow", kind) => {
                // An exponent that puts the result anywhere in range, or at either end.
                let ends = [F::MAX_EXPONENT, F::MIN_EXPONENT + rng.i32(-2..2 * F::FRACTION_BITS)];
                let target = if kind == 2 { ends[rng.usize(..2)] } else { F::random_exponent(rng) };
                let y = (f64::from(target) + 2.0 * rng.f64()) / x.into().abs().log2();
                [x, F::round_from(if x.into() < 0.0 { y.round() } else { y })]
            }
            (_, 1) => [x, x * ratio(rng, 120)],
            _ => [x, x * ratio(rng, 3)],
        }
    }
}

/// From every binade, and more densely from where the functions do their work.
fn argument<F: Float>(rng: &mut Rng) -> F {
    let uniform = |rng: &mut Rng, width: f64| F::round_from((2.0 * rng.f64() - 1.0) * width);
    let in_binades = |rng: &mut Rng, low: i32, high: i32| {
        let exponent = rng.i32(low..=high);
        F::random(rng, exponent)
    };
    match rng.u8(0..12) {
        0 | 1 => in_binades(rng, F::MIN_EXPONENT, F::MAX_EXPONENT),
        2 => in_binades(rng, F::MIN_EXPONENT, 60 - F::MAX_EXPONENT),
        3 => in_binades(rng, -60, 60),
        4 | 5 => in_binades(rng, -4, 3),
        6 => uniform(rng, 1.0),
        7 => uniform(rng, 3.0),
        8 => uniform(rng, 30.0),
        9 => uniform(rng, f64::from(2 - F::MIN_EXPONENT)),
        10 => F::round_from(if rng.bool() { 1.0 } else { -1.0 }) + in_binades(rng, -F::FRACTION_BITS, -1),
        _ => F::round_from(rng.i32(-190..=4).max(rng.i32(-190..=4)).into()) + in_binades(rng, -F::FRACTION_BITS, -1),
    }
}

/// A float below 2^(exponent + 1) that is very near a multiple of π/2, from the continued fraction of ulp/(π/2).
fn near_multiple_of_half_pi<F: Float>(exponent: i32) -> f64 {
    let shift = exponent - F::FRACTION_BITS;
    let mut rest = (Exact::with_val(1400, rug::float::Constant::Pi).recip() << (shift + 1)).fract();
    let (mut previous, mut multiple) = (0.0, 1.0);
    loop {
        rest.recip_mut();
        let next = rest.clone().floor().to_f64() * multiple + previous;
        if next >= 2f64.powi(F::FRACTION_BITS + 1) {
            return multiple * 2f64.powi(shift);
        }
        (previous, multiple, rest) = (multiple, next, rest.fract());
    }
}

/// The magnitudes of the two zeros of ln |Γ| between −n − 1 and −n, by bisection.
fn lgamma_zeros(n: i32) -> [f64; 2] {
    [n, n + 1].map(|pole| {
        let (mut above, mut below) = (f64::from(pole), f64::from(n) + 0.5);
        for _ in 0..54 {
            let middle = (above + below) / 2.0;
            *if (-middle).exact(64).ln_abs_gamma().0 > 0 { &mut above } else { &mut below } = middle;
        }
        below
    })
}
