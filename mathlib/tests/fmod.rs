//! The software remainders against Rust's `%`, bit for bit.

mod common;

use common::Float;
use fastrand::Rng;
use vulp_mathlib::fmod::fmod;

const SAMPLES: usize = 100_000;

fn check<F: Float>(fmod: fn(F, F) -> F) {
    let check = |x: F, y: F| {
        let got = fmod(x, y);
        let expected = x % y;
        assert!(got.same(expected), "{x:e} % {y:e} gave {got:e}, not {expected:e}");
    };

    let edges = F::edges();
    for &x in &edges {
        edges.iter().for_each(|&y| check(x, y));
    }

    let rng = &mut Rng::with_seed(2);
    for _ in 0..SAMPLES {
        let exponent = F::random_exponent(rng);
        let y = F::random(rng, exponent);
        for x_exponent in [F::random_exponent(rng), exponent + rng.i32(-1..3 * F::FRACTION_BITS)] {
            check(F::random(rng, x_exponent), y);
        }

        // Next to a multiple of y, where an estimated digit is most easily off by one.
        let quotient_exponent = rng.i32(0..2 * F::FRACTION_BITS);
        let quotient = F::round_from(F::random(rng, quotient_exponent).into().trunc());
        check((y * quotient).step(rng.i64(-1..=1)), y);
    }
}

#[test]
fn f64_is_exact() {
    check(fmod::<f64>);
}

#[test]
fn f32_is_exact() {
    check(fmod::<f32>);
}
