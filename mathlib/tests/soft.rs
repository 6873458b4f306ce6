//! f64 in integers against the host's own, bit for bit.

mod common;

use common::Float;
use fastrand::Rng;
use vulp_mathlib::soft;

const SAMPLES: usize = 1_000_000;

/// Every pair of edges, then pairs that overlap, cancel, and reach the ends of the range in a product or quotient.
fn pairs() -> impl Iterator<Item = (f64, f64)> {
    let edges = f64::edges();
    let mut rng = Rng::with_seed(3);
    let fixed: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
    let random = move |_| {
        let first = f64::random_exponent(&mut rng);
        let end = [-1074, -1022, 1023][rng.usize(..3)];
        let second = [first, end - first, first - end, f64::random_exponent(&mut rng)][rng.usize(..4)];
        let spread = [1, 3, 60][rng.usize(..3)];
        let second = second + rng.i32(-spread..=spread);
        let a = f64::random(&mut rng, first);
        (a, if rng.u8(..16) == 0 { -a.step(rng.i64(0..3)) } else { f64::random(&mut rng, second) })
    };
    fixed.into_iter().chain((0..SAMPLES).map(random))
}

#[test]
fn arithmetic_is_correctly_rounded() {
    for (a, b) in pairs() {
        let x = a.to_bits();
        let y = b.to_bits();
        let got = [soft::add(x, y), soft::multiply(x, y), soft::divide(x, y), soft::square_root(x), soft::floor(x)];
        for (index, (got, right)) in got.into_iter().zip([a + b, a * b, a / b, a.sqrt(), a.floor()]).enumerate() {
            assert!(
                f64::from_bits(got).same(right),
                "operation {index} on {a:e} and {b:e} gave {got:x}, not {right:e}"
            );
        }
    }
}

#[test]
fn what_a_product_loses_is_exact_unless_it_is_near_the_subnormals() {
    let is_usual = |a: f64, b: f64| (a.is_normal() && b.is_normal() && (a * b).abs() > 1e-270) || a == 0.0 || b == 0.0;
    for (a, b) in pairs().filter(|&(a, b)| is_usual(a, b) && (a * b).is_finite()) {
        let lost = a.mul_add(b, -(a * b));
        assert!(soft::product_error(a, b, -(a * b)).same(lost), "{a:e} times {b:e} loses {lost:e}");
    }
}

#[test]
fn conversions_are_correctly_rounded() {
    let mut rng = Rng::with_seed(4);
    let mut near_f32 = || {
        let exponent = rng.i32(-152..=129);
        f64::random(&mut rng, exponent)
    };
    for x in f64::edges().into_iter().chain((0..SAMPLES).map(|_| near_f32())) {
        let single = x as f32;
        let whole = x.abs() as u64 ^ x.to_bits() << 60 >> 60;
        assert!(f32::from_bits(soft::to_f32(x.to_bits())).same(single), "{x:e} to f32");
        assert!(f64::from_bits(soft::from_f32(single.to_bits())).same(single.into()), "{single:e} to f64");
        assert_eq!(soft::from_integer(whole), (whole as f64).to_bits(), "{whole} to f64");
        assert_eq!(soft::integer_to_f32(whole), (whole as f32).to_bits(), "{whole} to f32");
        if x.abs() < u64::MAX as f64 {
            assert_eq!(soft::to_integer(x.to_bits()), x.abs() as u64, "{x:e} to an integer");
        }
    }
}

#[test]
fn quotients_of_integers_are_right() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..SAMPLES {
        let [a, b] = [(); 2].map(|()| [rng.u64(..), u64::MAX][rng.usize(..5) / 4] >> rng.u32(..64));
        assert_eq!(soft::quotient(a, b.max(1)), a / b.max(1), "{a} by {b}");
    }
}
