//! The gamma functions against MPFR.

mod common;

use common::Float;
use fastrand::Rng;
use vulp_mathlib::tgamma::{tgamma_f32, tgamma_f32_narrow, tgamma_f64};

const SAMPLES: usize = 2_000;

/// Checks the error limit over ±`range`, which takes in overflow and underflow, and factorials up to Γ(`exact_to`).
fn check<F: Float>(tgamma: fn(F) -> F, limit: f64, range: i32, exact_to: u8) {
    let check = |x: F| {
        let got = tgamma(x);
        let error = got.ulps_from(x.exact(F::REFERENCE_BITS).gamma());
        assert!(error <= limit, "tgamma({x:e}) gave {got:e}, which is {error} ulp off");
    };

    let mut factorial = 1.0;
    for n in (1..=exact_to).map(f64::from) {
        assert_eq!(tgamma(F::round_from(n)).into(), factorial, "tgamma({n})");
        factorial *= n;
    }

    F::edges().into_iter().for_each(check);

    // The poles, and the half-integers, where the reduction changes sides.
    for halves in -2 * range..=2 * range {
        (-2..=2).for_each(|steps| check(F::round_from(f64::from(halves) / 2.0).step(steps)));
    }

    let rng = &mut Rng::with_seed(3);
    for _ in 0..SAMPLES {
        for width in [10, range] {
            check(F::round_from((2.0 * rng.f64() - 1.0) * f64::from(width)));
        }
        for exponent in [F::random_exponent(rng), rng.i32(-80..60)] {
            check(F::random(rng, exponent));
        }
        let pole = rng.i32(-range..0);
        let distance = rng.i32(-F::FRACTION_BITS..0);
        check(F::round_from(pole.into()) + F::random(rng, distance));
    }
}

#[test]
fn f64_is_within_its_limit() {
    check(tgamma_f64, 0.8, 190, 23);
}

#[test]
fn f32_is_within_its_limit() {
    check(tgamma_f32, 0.51, 45, 14);
}

#[test]
fn f32_narrow_is_within_its_limit() {
    check(tgamma_f32_narrow, 0.7, 45, 14);
}
