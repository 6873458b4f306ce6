//! Seeded inputs for float functions. None is subnormal, since drivers may flush those.

use std::f64::consts::{FRAC_PI_2, LN_2};

use fastrand::Rng;
use vulp::Float;

/// How many random cases each function gets. `VULP_TEST_SAMPLES` asks for a longer sweep.
pub(crate) fn count() -> usize {
    std::env::var("VULP_TEST_SAMPLES").map_or(20_000, |count| count.parse().unwrap())
}

fn precision<T: Float>() -> u32 {
    1 + (-T::EPSILON.to_f64().log2()) as u32
}

fn largest_exponent<T: Float>() -> i32 {
    1 - T::MIN_POSITIVE.to_f64().log2() as i32
}

pub(crate) fn specials<T: Float>() -> Vec<T> {
    let ordinary = [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 1e10, 1e22, 1e30, 1e100, 1e300, 6e-21, 16_777_217.0];
    let below_half = T::from_f64(0.5) - T::EPSILON / T::from_f64(4.0);
    let edges = [
        T::MIN_POSITIVE,
        T::MAX,
        T::INFINITY,
        T::ONE + T::EPSILON,
        T::ONE - T::EPSILON,
        T::EPSILON.recip(),
        below_half,
    ];
    let magnitudes = ordinary.into_iter().map(T::from_f64).chain(edges);
    magnitudes.flat_map(|magnitude| [magnitude, -magnitude]).chain([T::NAN]).collect()
}

fn in_binades(rng: &mut Rng, low: i32, high: i32) -> f64 {
    (1.0 + rng.f64()) * 2f64.powi(rng.i32(low..=high))
}

/// `x`, moved by a relative amount of any size from an ulp up.
fn near<T: Float>(rng: &mut Rng, x: f64) -> f64 {
    x * (1.0 + (rng.f64() - 0.5) * 2f64.powi(-rng.i32(0..=precision::<T>() as i32)))
}

/// One argument, from every binade and from the places where functions change method or cancel.
fn argument<T: Float>(rng: &mut Rng) -> f64 {
    let top = largest_exponent::<T>();
    let magnitude = match rng.u8(0..12) {
        0 | 1 => in_binades(rng, 1 - top, top),
        2 | 3 => in_binades(rng, -4, 3),
        4 => in_binades(rng, -60, 60),
        5 => rng.f64() * f64::from(top + 2),
        6 => rng.f64() * f64::from(top).sqrt() * 1.3,
        7 => near::<T>(rng, 1.0),
        8 => {
            let whole = in_binades(rng, 0, 8).round() / 2.0;
            near::<T>(rng, whole)
        }
        9 => in_binades(rng, 0, 50).round() * FRAC_PI_2,
        10 => {
            // Where `exp`, `exp2` and `sinh` leave the normal numbers.
            let edge = f64::from(top + rng.i32(-1..=2)) * if rng.bool() { LN_2 } else { 1.0 };
            near::<T>(rng, edge)
        }
        _ if rng.bool() => in_binades(rng, 1 - top, 60 - top),
        _ => in_binades(rng, top - 3, top),
    };
    if rng.bool() { magnitude } else { -magnitude }
}

fn arguments<T: Float>(rng: &mut Rng, arity: usize) -> Vec<f64> {
    let x = argument::<T>(rng);
    match (arity, rng.u8(0..3)) {
        (2, 0) => vec![x, x * in_binades(rng, -4, 4).copysign(rng.f64() - 0.5)],
        (2, 1) => vec![x, x * in_binades(rng, -70, 70).copysign(rng.f64() - 0.5)],
        // An addend that cancels the product.
        (3, 0 | 1) => {
            let y = argument::<T>(rng);
            vec![x, y, near::<T>(rng, -x * y)]
        }
        _ => [x].into_iter().chain((1..arity).map(|_| argument::<T>(rng))).collect(),
    }
}

/// Every combination of special values, then random cases. Each row is one call's arguments.
pub(crate) fn rows<T: Float>(arity: usize) -> Vec<Vec<T>> {
    let extend = |rows: Vec<Vec<T>>, _| {
        rows.iter().flat_map(|row| specials().into_iter().map(move |value| [&row[..], &[value]].concat())).collect()
    };
    let mut rows = (0..arity).fold(vec![Vec::new()], extend);
    let mut rng = Rng::with_seed(0x5eed);
    let random = std::iter::repeat_with(|| arguments::<T>(&mut rng, arity).into_iter().map(T::from_f64).collect());
    rows.extend(random.filter(|row: &Vec<T>| row.iter().all(|x| x.is_normal())).take(count()));
    rows
}

/// Pairs whose quotient, and the root of whose second, may be within a hair of a tie: both are a few ulp from a power of
/// two, or from three times one.
pub(crate) fn near_ties<T: Float>() -> Vec<Vec<T>> {
    let around = |middle: f64| (-24..=24).map(move |k| T::from_f64(middle + f64::from(k) * T::EPSILON.to_f64()));
    let numbers = || [1.0, 2.0, 3.0, -2.0].into_iter().flat_map(around);
    numbers().flat_map(|a| numbers().map(move |b| vec![a, b])).step_by(3).collect()
}

pub(crate) fn columns<T: Copy>(rows: &[Vec<T>]) -> Vec<Vec<T>> {
    (0..rows[0].len()).map(|place| rows.iter().map(|row| row[place]).collect()).collect()
}
