//! The inverses of `erf` and `erfc`, which the references lack, by Newton's method on their `erf` and `erfc`.
//!
//! Each solves for an x ≥ 0, given y = erf x and its complement 1 − y, and uses whichever of those is smaller.

use std::f64::consts::FRAC_2_SQRT_PI;

use rug::Float as Exact;
use rug::float::{Constant, Special};

/// A step this small, relatively, leaves an error of about its square.
const CONVERGED: f64 = 1e-14;

pub(crate) fn erfinv(y: Exact) -> Exact {
    solve(y.clone().abs(), 1 - y.clone().abs()).copysign(&y)
}

pub(crate) fn erfcinv(p: Exact) -> Exact {
    let y: Exact = 1 - p.clone();
    solve(y.clone().abs(), if p <= 1 { p } else { 2 - p }).copysign(&y)
}

/// The x with erf x = y, to the precision of `y`.
fn solve(y: Exact, complement: Exact) -> Exact {
    if y.is_zero() {
        return y;
    }
    if complement.is_nan() || complement <= 0 {
        return Exact::with_val(y.prec(), if complement.is_zero() { Special::Infinity } else { Special::Nan });
    }

    let mut x = Exact::with_val(y.prec(), bisect(y.to_f64(), complement.to_f64()));
    let half_root_pi = Exact::with_val(y.prec(), Constant::Pi).sqrt() / 2;
    loop {
        let residual = if y < complement { &y - x.clone().erf() } else { x.clone().erfc() - &complement };
        let step: Exact = residual * x.clone().square().exp() * &half_root_pi;
        x += &step;
        if (step / &x).abs() < CONVERGED {
            return x;
        }
    }
}

/// y − erf x, which is positive if x is below the root.
fn residual(x: f64, y: f64, complement: f64) -> f64 {
    if y < complement { y - core_math::erf(x) } else { core_math::erfc(x) - complement }
}

/// The root, as nearly as f64 tells. It bisects the bits, so 63 steps cover every binade.
fn bisect(y: f64, complement: f64) -> f64 {
    let mut below = 0;
    let mut above = 28f64.to_bits();
    while above - below > 1 {
        let middle = below.midpoint(above);
        if residual(f64::from_bits(middle), y, complement) > 0.0 {
            below = middle;
        } else {
            above = middle;
        }
    }
    f64::from_bits(above)
}

/// The root in f64, by one step from `seed`, which doubles its good bits. If the seed is far off, it is not used.
fn refine(y: f64, complement: f64, seed: f64) -> f64 {
    if complement.is_nan() || complement <= 0.0 {
        return if complement == 0.0 { f64::INFINITY } else { f64::NAN };
    }
    let step = residual(seed, y, complement) * core_math::exp(seed * seed) / FRAC_2_SQRT_PI;
    if step.abs() <= 1e-6 * seed { seed + step } else { bisect(y, complement) }
}

/// [`erfinv`] in f64. `seed` is the result that is being judged.
pub(crate) fn quick_erfinv(y: f64, seed: f64) -> f64 {
    refine(y.abs(), 1.0 - y.abs(), seed.abs()).copysign(y)
}

/// [`erfcinv`] in f64, likewise.
pub(crate) fn quick_erfcinv(p: f64, seed: f64) -> f64 {
    let y = 1.0 - p;
    refine(y.abs(), if p <= 1.0 { p } else { 2.0 - p }, seed.abs()).copysign(y)
}
