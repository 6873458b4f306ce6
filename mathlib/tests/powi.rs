//! Integer powers of floats against MPFR.

extern crate vulp_lang as vulp;

mod common;

use common::Float;
use fastrand::Rng;
use rug::ops::Pow;
use vulp_ir::Function;
use vulp_mathlib::powi::{powi_f32, powi_f64};
use vulp_mathlib::routine;

const SAMPLES: usize = 4_000;
/// The largest |n| that has the tighter error limit.
const MODEST: u64 = 1000;

/// Checks the limits for a modest n and for any, which is an integer of as many bits as the float.
fn check<F: Float, N: TryFrom<i64>>(powi: fn(F, N) -> F, traced: &Function, limits: [f64; 2]) {
    let unused_bits = 64 - 8 * size_of::<N>();
    let least = i64::MIN >> unused_bits;
    let most = i64::MAX >> unused_bits;
    let check = |x: F, n: i64| {
        let got = powi(x, N::try_from(n).ok().unwrap());
        let exact = x.exact(2 * F::REFERENCE_BITS).pow(n);
        let representable = exact == F::round_from(exact.to_f64()).into();
        let limit = if representable { 0.0 } else { limits[usize::from(n.unsigned_abs() > MODEST)] };
        let error = got.ulps_from(exact);
        assert!(error <= limit, "{x:e}^{n} gave {got:e}, which is {error} ulp off");

        let interpreted = F::interpret(traced, &[x.bits(), n as u64 & u64::MAX >> unused_bits]);
        assert!(interpreted.same(got), "the IR of {x:e}^{n} gave {interpreted:e}, not {got:e}");
    };

    for x in F::edges() {
        (-5..=5).chain([least, least + 1, most - 1, most]).for_each(|n| check(x, n));
    }

    // Exact results: every power of two, and powers of small integers scaled down into the subnormals.
    for n in i64::from(F::MIN_EXPONENT - 2)..=i64::from(2 - F::MIN_EXPONENT) {
        [2.0, -0.5].into_iter().for_each(|x| check(F::round_from(x), n));
    }
    for base in (-31..=31).map(|base| F::round_from(base.into())) {
        for n in 1..40 {
            check(base, n.into());
            check(base * F::compose(F::MIN_EXPONENT / n, 0), n.into());
        }
    }

    let rng = &mut Rng::with_seed(4);
    for _ in 0..SAMPLES {
        let exponent = F::random_exponent(rng);
        check(F::random(rng, exponent), rng.i64(-3..=3));
        check(F::random(rng, 0), rng.i64(least..=most) >> rng.u32(..64));

        // An x at any distance from 1, with an n that takes it anywhere in the range, or to either end.
        let distance = rng.i32(-F::FRACTION_BITS - 1..4);
        let x = F::round_from(1.0) + F::random(rng, distance);
        for target in [F::random_exponent(rng), F::MAX_EXPONENT, F::MIN_EXPONENT + rng.i32(-2..2 * F::FRACTION_BITS)] {
            let n = (f64::from(target) + 2.0 * rng.f64()) / x.into().abs().log2();
            check(if rng.bool() { x } else { -x }, ((n as i64) ^ rng.i64(0..4)).clamp(least, most));
        }
    }
}

#[test]
fn f64_is_within_its_limit() {
    check(powi_f64, &routine!(powi_f64(_, _)).unwrap(), [0.501, 0.501]);
}

#[test]
fn f32_is_within_its_limit_in_32_bit_types() {
    let traced = routine!(powi_f32(_, _)).unwrap();
    common::assert_narrow(&traced);
    check(powi_f32, &traced, [0.51, 0.6]);
}
