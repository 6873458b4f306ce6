use fastrand::Rng;
use vulp_mathlib::division::quotient::{divide, is_nearest, near_quotient};
use vulp_mathlib::division::seeds::Seeds;

use crate::common::Float;
use crate::devices::{OPPOSITES, OTHERS};
use crate::{check, stride};

/// Every pair of edges, then pairs whose quotients are anywhere, near either end of the range, and all but exact.
fn pairs<F: Float + Seeds>(count: usize) -> impl Iterator<Item = (F, F)> {
    let edges = F::edges().into_iter().flat_map(|a| F::edges().into_iter().map(move |b| (a, b)));
    let mut rng = Rng::with_seed(19);
    let random = std::iter::repeat_with(move || {
        let width = <F as Float>::FRACTION_BITS;
        let exponent = F::random_exponent(&mut rng);
        let b = F::random(&mut rng, exponent);
        let gap = match rng.u8(..4) {
            0 => rng.i32(-4..4),
            1 => F::MIN_EXPONENT + rng.i32(-4..4 * width),
            2 => F::MAX_EXPONENT + rng.i32(-4..4),
            _ => F::random_exponent(&mut rng),
        };
        let a = if rng.bool() {
            F::random(&mut rng, exponent + gap)
        } else {
            (F::random(&mut rng, gap) * b).step(rng.i64(-1..=1))
        };
        (a, b)
    });
    edges.chain(random.take(count))
}

/// The inverse of an odd number, modulo 2^64. Each step doubles the bits that are right.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(inverse))))
}

/// The significands whose quotients by the significand `b` are the nearest to ties, on both sides. All are integers.
///
/// A tie is an odd m over 2^k, for k of `precision` or one more. So this solves a·2^k = b·m + gap for the least gaps.
fn hard_dividends(b: u64, precision: u32) -> impl Iterator<Item = u64> {
    let zeros = b.trailing_zeros();
    let odd = b >> zeros;
    let solve = move |shift: u32, gap: i64| {
        let modulus = 1 << (shift - zeros);
        let residue = (gap.wrapping_neg() as u64).wrapping_mul(inverse(odd)) % modulus;
        // The largest such m that has one bit more than a significand.
        let m = (2 << precision) - modulus + residue;
        let a = (i128::from(odd) * i128::from(m) + i128::from(gap)) / i128::from(modulus);
        (m >> precision == 1).then_some(a as u64)
    };
    let all = [precision, precision + 1].into_iter().flat_map(move |shift| [-3, -1, 1, 3].map(|gap| solve(shift, gap)));
    // One that is too long serves as well if it is even.
    all.flatten().map(|a| a >> a.trailing_zeros().min(63)).filter(move |a| a >> precision == 0)
}

fn hard_pairs<F: Float>(divisors: impl Iterator<Item = u64>) -> impl Iterator<Item = (F, F)> {
    let float = |whole: u64| F::round_from(whole as f64);
    divisors.flat_map(move |b| hard_dividends(b, F::FRACTION_BITS as u32 + 1).map(move |a| (float(a), float(b))))
}

/// The ends of the binade, of which all ones is the best known hard divisor, and then `others`.
fn divisors(precision: u32, others: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    (0..600).flat_map(move |k| [(1 << (precision - 1)) + k, (1 << precision) - 1 - k]).chain(others)
}

#[test]
fn the_hard_dividends_are_hard() {
    let pairs = Vec::from_iter(hard_pairs::<f32>(((1 << 23) + 1..1 << 24).step_by(8010)));
    assert!(pairs.len() > 1000);
    for (a, b) in pairs {
        // An f64 has 29 more bits, of which a tie has only the first.
        let beyond_f32 = (f64::from(a) / f64::from(b)).to_bits() % (1 << 29);
        assert!(beyond_f32.abs_diff(1 << 28) < 1 << 7, "{a} / {b}");
    }
}

#[test]
fn near_ties_for_every_f32_divisor() {
    let pairs = hard_pairs::<f32>(divisors(24, (1 << 23..1 << 24).step_by(stride())));
    check(pairs, |(a, b), fuses| divide(a, b, fuses), |(a, b)| a / b);
}

#[test]
fn near_ties_in_f64() {
    let mut rng = Rng::with_seed(64);
    let random = std::iter::repeat_with(|| rng.u64(1 << 52..1 << 53)).take((1 << 22) / stride());
    check(hard_pairs::<f64>(divisors(53, random)), |(a, b), fuses| divide(a, b, fuses), |(a, b)| a / b);
}

#[test]
fn operands_of_every_kind() {
    let count = 40_000.max((1 << 25) / stride());
    check(pairs::<f32>(count), |(a, b), fuses| divide(a, b, fuses), |(a, b)| a / b);
    check(pairs::<f64>(count), |(a, b), fuses| divide(a, b, fuses), |(a, b)| a / b);
}

/// Outside its range, a seed may be anything. So the test must refuse each wrong float, wherever it is from.
#[test]
fn the_test_passes_no_wrong_quotient() {
    fn check_type<F: Float + Seeds>() {
        let wrong = |(a, b): (F, F)| [-2, -1, 1, 2].map(|steps| (a / b).step(steps)).map(|near| (a, b, near));
        let specials = |(a, b): (F, F)| [F::ZERO, F::INFINITY, F::MAX, F::ONE, -(a / b)].map(|near| (a, b, near));
        let count = 10_000.max((1 << 23) / stride());
        let cases = pairs::<F>(count).flat_map(|pair| wrong(pair).into_iter().chain(specials(pair)));
        let cases = cases.filter(|&(a, b, near)| !near.same(a / b));
        check(cases, |(a, b, near), fuses| f32::from(is_nearest(a, b, near, fuses)), |_| 0.0);
    }
    check_type::<f32>();
    check_type::<f64>();
}

#[test]
fn ordinary_quotients_and_those_by_nearly_one_seldom_take_the_rare_path() {
    let mut rng = Rng::with_seed(5);
    let mut ordinary = || (1.0 + rng.f32()) * 2f32.powi(rng.i32(-30..30));
    let random = Vec::from_iter((0..50_000).map(|_| (ordinary(), ordinary())));
    let nearly_one = (-20..=20).map(|steps| 1.0_f32.step(steps));
    let by_nearly_one = Vec::from_iter(nearly_one.flat_map(|b| [1.0, 3.0, 0.5, 10.0].map(|a| (a, b))));

    for device in OPPOSITES.into_iter().chain(OTHERS) {
        let is_rare = |&&(a, b): &&(f32, f32)| !is_nearest(a, b, near_quotient(a, b, device.fuses()), device.fuses());
        let mut counts = [0; 2];
        device.run(&mut || counts = [&random, &by_nearly_one].map(|pairs| pairs.iter().filter(is_rare).count()));
        assert!(counts[0] <= 2 && (counts[1] == 0 || !device.fuses()), "{counts:?} on {device:?}");
    }
}
