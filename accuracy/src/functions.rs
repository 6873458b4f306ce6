//! The table of functions: for each, its error limits, the host's version, and the references that judge it.

use std::fmt;

use vulp::{Math, math};
#[cfg(feature = "mpfr")]
use {
    self::Quick::Derived,
    crate::inverses,
    crate::references::{exponent, fraction, ldexp, normcdf, normcdfinv, quick_ldexp},
    core_math as cm,
    rug::{Float as Exact, ops::Pow},
    std::f64::consts::SQRT_2,
};

use self::Kind::{Added, Standard};
use crate::FloatType;

/// A math function. One of a single argument ignores the second of a pair.
#[derive(Clone, Copy)]
pub struct Function(pub(crate) &'static Row);

/// A function's entry in the table.
pub(crate) struct Row {
    name: &'static str,
    arity: usize,
    kind: Kind,
    pub host_f64: fn(f64, f64) -> f64,
    pub host_f32: fn(f32, f32) -> f32,
    /// By MPFR, to the precision of its first argument.
    #[cfg(feature = "mpfr")]
    exact: fn(Exact, &Exact) -> Exact,
    #[cfg(feature = "mpfr")]
    pub quick: Quick,
}

/// What the libraries promise of a function.
#[derive(Clone, Copy)]
enum Kind {
    /// `libclc` has it, and is held to this limit. That is OpenCL's, but for the gamma functions.
    Standard(f64),
    /// Every library takes it from `native`.
    Added,
    /// It is correctly rounded in every library.
    Exact,
}

/// References that are quick enough for every f32.
#[derive(Clone, Copy)]
pub(crate) enum Quick {
    /// CORE-MATH's correctly rounded functions.
    Rounded(fn(f32, f32) -> f32, fn(f64, f64) -> f64),
    /// A formula in CORE-MATH's f64 functions, which may also use the result that is being judged.
    Derived(fn(f64, f64, f64) -> f64),
}

/// A [`Row`], in one of three forms, each of which fills in the next:
///
/// - `name(x), kind, MPFR's value, CORE-MATH's f32 function`, whose f64 function has the same name as ours.
/// - `name(x), kind, MPFR's value => quick reference`, for a function of `vulp::math`.
/// - `"name", (x) the host's value, kind, MPFR's value => quick reference`.
///
/// `@` makes a closure of two arguments from an expression in one or two.
macro_rules! row {
    ($name:ident($($x:ident),+), $kind:expr, $exact:expr, $single:ident) => {
        row!($name($($x),+), $kind, $exact => Quick::Rounded(row!(@ ($($x),+) cm::$single($($x),+)), row!(@ ($($x),+) cm::$name($($x),+))))
    };
    ($name:ident($($x:ident),+), $kind:expr, $exact:expr => $quick:expr) => {
        row!(stringify!($name), ($($x),+) math::$name($($x),+), $kind, $exact => $quick)
    };
    ($name:expr, ($($x:ident),+) $host:expr, $kind:expr, $exact:expr => $quick:expr) => {
        Row {
            name: $name,
            arity: [$(stringify!($x)),+].len(),
            kind: $kind,
            host_f64: row!(@ ($($x),+) $host),
            host_f32: row!(@ ($($x),+) $host),
            #[cfg(feature = "mpfr")]
            exact: row!(@ ($($x),+) $exact),
            #[cfg(feature = "mpfr")]
            quick: $quick,
        }
    };
    (@ ($x:ident) $body:expr) => { |$x, _| $body };
    (@ ($x:ident, $y:ident) $body:expr) => { |$x, $y| $body };
}

static ROWS: [Row; 40] = [
    row!(sin(x), Standard(4.0), x.sin(), sinf),
    row!(cos(x), Standard(4.0), x.cos(), cosf),
    row!(tan(x), Standard(5.0), x.tan(), tanf),
    row!(asin(x), Standard(4.0), x.asin(), asinf),
    row!(acos(x), Standard(4.0), x.acos(), acosf),
    row!(atan(x), Standard(5.0), x.atan(), atanf),
    row!(atan2(y, x), Standard(6.0), y.atan2(x), atan2f),
    row!(sinh(x), Standard(4.0), x.sinh(), sinhf),
    row!(cosh(x), Standard(4.0), x.cosh(), coshf),
    row!(tanh(x), Standard(5.0), x.tanh(), tanhf),
    row!(asinh(x), Standard(4.0), x.asinh(), asinhf),
    row!(acosh(x), Standard(4.0), x.acosh(), acoshf),
    row!(atanh(x), Standard(5.0), x.atanh(), atanhf),
    row!(exp(x), Standard(3.0), x.exp(), expf),
    row!(exp2(x), Standard(3.0), x.exp2(), exp2f),
    row!(expm1(x), Standard(3.0), x.exp_m1(), expm1f),
    row!(log(x), Standard(3.0), x.ln(), logf),
    row!(log2(x), Standard(3.0), x.log2(), log2f),
    row!(log10(x), Standard(3.0), x.log10(), log10f),
    row!(log1p(x), Standard(2.0), x.ln_1p(), log1pf),
    row!(pow(x, y), Standard(16.0), x.pow(y), powf),
    row!(hypot(x, y), Standard(4.0), x.hypot(y), hypotf),
    row!(cbrt(x), Standard(2.0), x.cbrt(), cbrtf),
    // MPFR's own gives +∞ for −0, where IEEE 754 has −∞.
    row!(rsqrt(x), Standard(2.0), x.sqrt().recip(), rsqrtf),
    row!(erf(x), Standard(16.0), x.erf(), erff),
    row!(erfc(x), Standard(16.0), x.erfc(), erfcf),
    row!(lgamma(x), Standard(16.0), x.ln_abs_gamma().0, lgammaf),
    row!(tgamma(x), Standard(7.0), x.gamma(), tgammaf),
    row!(exp10(x), Added, x.exp10(), exp10f),
    row!(sinpi(x), Added, x.sin_pi(), sinpif),
    row!(cospi(x), Added, x.cos_pi(), cospif),
    row!(erfinv(x), Added, inverses::erfinv(x) => Derived(|x, _, got| inverses::quick_erfinv(x, got))),
    row!(erfcinv(x), Added, inverses::erfcinv(x) => Derived(|x, _, got| inverses::quick_erfcinv(x, got))),
    row!(normcdf(x), Added, normcdf(x) => Derived(|x, _, _| 0.5 * cm::erfc(-x / SQRT_2))),
    row!(normcdfinv(x), Added, normcdfinv(x) => Derived(|x, _, got| -SQRT_2 * inverses::quick_erfcinv(2.0 * x, -got / SQRT_2) + 0.0)),
    row!("frexp_fraction", (x) math::frexp(x).0, Kind::Exact, fraction(x) => Derived(|x, _, _| libm::frexp(x).0)),
    row!("frexp_exponent", (x) math::frexp(x).1 as _, Kind::Exact, exponent(x) => Derived(|x, _, _| libm::frexp(x).1.into())),
    row!("ldexp", (x, n) if n.is_nan() { n } else { math::ldexp(x, n as i32) }, Kind::Exact, ldexp(x, n) => Derived(quick_ldexp)),
    // The judge steps through the type's own floats for this one.
    row!(nextafter(x, y), Kind::Exact, x.min(y) => Derived(|x, _, _| x)),
    row!(remainder(x, y), Kind::Exact, x.remainder(y) => Derived(|x, y, _| libm::remainder(x, y))),
];

impl Function {
    /// Every function.
    pub fn all() -> impl Iterator<Item = Self> {
        ROWS.iter().map(Self)
    }

    /// The function with this C name, if there is one. `sincos` and `frexp` give one for each of their results.
    pub fn named(name: &str) -> Vec<Self> {
        let names = match name {
            "sincos" => &["sin", "cos"][..],
            "frexp" => &["frexp_fraction", "frexp_exponent"],
            _ => &[name],
        };
        Self::all().filter(|function| names.contains(&function.name())).collect()
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// How many arguments it takes.
    pub fn arity(self) -> usize {
        self.0.arity
    }

    /// The most error in ulp that `library` may have, if it makes a promise. 0.5 means correctly rounded.
    pub fn limit(self, library: Math, ty: FloatType) -> Option<f64> {
        match (self.0.kind, library, ty) {
            (Kind::Exact, ..) => Some(0.5),
            (Added, _, FloatType::F64) | (_, Math::Native, FloatType::F64) => Some(1.0),
            (Added, ..) | (_, Math::Native, _) => Some(0.5),
            (Standard(limit), _, FloatType::F64) | (Standard(limit), Math::Libclc, FloatType::F32) => Some(limit),
            (_, Math::Libclc, _) => Some(1.0),
            _ => None,
        }
    }

    /// Its value by MPFR, to the precision of `x`. That of `nextafter` depends on the type, and is not this.
    #[cfg(feature = "mpfr")]
    #[doc(hidden)]
    pub fn exact(self, x: Exact, y: &Exact) -> Exact {
        (self.0.exact)(x, y)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name()).finish()
    }
}
