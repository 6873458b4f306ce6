//! Operands that are hard for a fused multiply-add.

use fastrand::Rng;

use super::Float;

/// Calls `check` on every three edge values, and on six random cases for each sample.
pub(crate) fn for_each<F: Float>(samples: usize, check: impl Fn(F, F, F)) {
    let edges = F::edges();
    for &a in &edges {
        for &b in &edges {
            edges.iter().for_each(|&c| check(a, b, c));
        }
    }

    let rng = &mut Rng::with_seed(1);
    let width = F::FRACTION_BITS;
    for _ in 0..samples {
        // The product's exponent: ordinary, near underflow, near overflow, or anywhere.
        let exponent = match rng.u8(0..4) {
            0 => rng.i32(-20..20),
            1 => F::MIN_EXPONENT + rng.i32(-4..4 * width),
            2 => F::MAX_EXPONENT + rng.i32(-4..4),
            _ => F::random_exponent(rng) + F::random_exponent(rng),
        };
        let a_exponent = if rng.bool() { exponent / 2 + rng.i32(-8..8) } else { F::random_exponent(rng) };
        let a = F::random(rng, a_exponent);
        let b = F::random(rng, exponent - a_exponent);

        // An addend anywhere, one that overlaps the product or nearly does, and one that cancels it.
        for c_exponent in [F::random_exponent(rng), exponent + rng.i32(-3 * width..3 * width)] {
            check(a, b, F::random(rng, c_exponent));
        }
        check(a, b, -(a * b).step(rng.i64(-2..=2)));
        check(a, b, F::round_from(0.0));

        // An addend that brings the sum within a hair of a tie: half an ulp, less the product's rounding error.
        let tie = a.fused(-b, a * b) + F::compose(exponent - width - rng.i32(0..2), 0);
        check(a, b, tie.step(rng.i64(-1..=1)));

        // A product within a hair of half an ulp of the addend, which rounding twice gets wrong.
        let b = F::round_from(F::compose(exponent, 0).into() / a.into()).step(rng.i64(-1..=1));
        check(a, b, F::random(rng, exponent + width + 1));
    }
}
