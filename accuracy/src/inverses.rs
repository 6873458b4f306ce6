//! The inverses of `erf` and `erfc`, which the references lack, by Newton's method on their `erf` and `erfc`.
//!
//! Each solves for an x ≥ 0, given y = erf x and 1 − y, and uses whichever of those is smaller.

use std::f64::consts::FRAC_2_SQRT_PI;

use rug::Float as Exact;
use rug::float::{Constant, Special};

/// A step this small, relatively, leaves an error of about its square.
const SETTLED: f64 = 1e-14;

pub(crate) fn erfinv(y: Exact) -> Exact {
    solve(y.clone().abs(), 1 - y.clone().abs()).copysign(&y)
}

pub(crate) fn erfcinv(p: Exact) -> Exact {
    let y: Exact = 1 - p.clone();
    solve(y.clone().abs(), if p <= 1 { p } else { 2 - p }).copysign(&y)
}

fn solve(y: Exact, rest: Exact) -> Exact {
    if y.is_zero() {
        return y;
    }
    if rest.is_nan() || rest <= 0 {
        return Exact::with_val(y.prec(), if rest.is_zero() { Special::Infinity } else { Special::Nan });
    }
    let mut x = Exact::with_val(y.prec(), bisect(y.to_f64(), rest.to_f64()));
    let half_root_pi = Exact::with_val(y.prec(), Constant::Pi).sqrt() / 2;
    loop {
        let short_by = if y < rest { &y - x.clone().erf() } else { x.clone().erfc() - &rest };
        let step: Exact = short_by * x.clone().square().exp() * &half_root_pi;
        x += &step;
        if (step / &x).abs() < SETTLED {
            return x;
        }
    }
}

fn short_by(x: f64, y: f64, rest: f64) -> f64 {
    if y < rest { y - core_math::erf(x) } else { core_math::erfc(x) - rest }
}

/// The root, as nearly as f64 tells.
fn bisect(y: f64, rest: f64) -> f64 {
    let mut below = 0;
    let mut above = 28f64.to_bits();
    while above - below > 1 {
        let middle = below.midpoint(above);
        *if short_by(f64::from_bits(middle), y, rest) > 0.0 { &mut below } else { &mut above } = middle;
    }
    f64::from_bits(above)
}

/// One step from `seed`, which doubles its good bits.
fn refine(y: f64, rest: f64, seed: f64) -> f64 {
    if rest.is_nan() || rest <= 0.0 {
        return if rest == 0.0 { f64::INFINITY } else { f64::NAN };
    }
    let step = short_by(seed, y, rest) * core_math::exp(seed * seed) / FRAC_2_SQRT_PI;
    if step.abs() <= 1e-6 * seed { seed + step } else { bisect(y, rest) }
}

pub(crate) fn quick_erfinv(y: f64, seed: f64) -> f64 {
    refine(y.abs(), 1.0 - y.abs(), seed.abs()).copysign(y)
}

pub(crate) fn quick_erfcinv(p: f64, seed: f64) -> f64 {
    refine((1.0 - p).abs(), if p <= 1.0 { p } else { 2.0 - p }, seed.abs()).copysign(1.0 - p)
}
