//! The circular functions and the roots, in pairs.

use std::f32::consts::{FRAC_PI_2, PI};

use fastrand::Rng;
use vulp_mathlib::native::pairs::*;

use crate::sweep::{check_pairs, check_pairs_of_two, or};

const INFINITY: f32 = f32::INFINITY;
/// Every function must be sure of these, wherever it has a value.
const UP_TO_ONE: [f32; 6] = [0.0, f32::MIN_POSITIVE, 1e-30, 1e-10, 0.5, 1.0];
const PAST_ONE: [f32; 7] = [1.5, 2.0, 3.0, 4.0, 8.0, 27.0, 1000.0];
const HUGE: [f32; 4] = [8_388_609.0, 16_777_218.0, 1e30, f32::MAX];

fn with_both_signs(lists: &[&[f32]]) -> Vec<f32> {
    lists.concat().into_iter().flat_map(|x| [x, -x]).collect()
}

fn common_angles() -> Vec<f32> {
    with_both_signs(&[&UP_TO_ONE, &PAST_ONE, &[FRAC_PI_2, PI, 2.0 * PI]])
}

#[test]
fn sin() {
    check_pairs("sin", |x| or(sin_in_pairs(x), odd_near_zero(x)), core_math::sinf, -100.0..100.0, &common_angles());
}

#[test]
fn cos() {
    check_pairs("cos", cos_in_pairs, core_math::cosf, -100.0..100.0, &common_angles());
}

#[test]
fn tan() {
    check_pairs("tan", |x| or(tan_in_pairs(x), odd_near_zero(x)), core_math::tanf, -100.0..100.0, &common_angles());
}

#[test]
fn sinpi() {
    let common = with_both_signs(&[&UP_TO_ONE, &PAST_ONE, &HUGE]);
    check_pairs("sinpi", |x| or(sinpi_in_pairs(x), sinpi_at_edges(x)), core_math::sinpif, -2.0..2.0, &common);
}

#[test]
fn cospi() {
    let common = with_both_signs(&[&UP_TO_ONE, &PAST_ONE, &HUGE]);
    check_pairs("cospi", |x| or(cospi_in_pairs(x), cospi_at_edges(x)), core_math::cospif, -2.0..2.0, &common);
}

#[test]
fn asin() {
    let common = with_both_signs(&[&UP_TO_ONE]);
    check_pairs("asin", |x| or(asin_in_pairs(x), odd_near_zero(x)), core_math::asinf, -1.0..1.0, &common);
}

#[test]
fn acos() {
    check_pairs("acos", acos_in_pairs, core_math::acosf, -1.0..1.0, &with_both_signs(&[&UP_TO_ONE]));
}

#[test]
fn atan() {
    let common = with_both_signs(&[&UP_TO_ONE, &PAST_ONE, &HUGE, &[INFINITY]]);
    check_pairs("atan", |x| or(atan_in_pairs(x), atan_at_edges(x)), core_math::atanf, -4.0..4.0, &common);
}

#[test]
fn rsqrt() {
    let common = [&UP_TO_ONE[..], &PAST_ONE, &HUGE, &[-0.0, INFINITY]].concat();
    check_pairs("rsqrt", |x| or(rsqrt_in_pairs(x), rsqrt_at_edges(x)), core_math::rsqrtf, 0.001..1000.0, &common);
}

#[test]
fn cbrt() {
    let common = with_both_signs(&[&UP_TO_ONE, &PAST_ONE, &HUGE, &[INFINITY]]);
    check_pairs("cbrt", |x| or(cbrt_in_pairs(x), cbrt_at_edges(x)), core_math::cbrtf, -1000.0..1000.0, &common);
}

/// Points on the axes and next to them, in every quadrant, and a few others.
fn common_points() -> Vec<[f32; 2]> {
    let coordinates = with_both_signs(&[&[0.0, 1e-30, 1.0, 3.0, 4.0, 1e30]]);
    let with_each = |y: f32| coordinates.iter().flat_map(move |&x| [[y, x], [x, y]]);
    coordinates.iter().copied().chain([INFINITY, -INFINITY]).flat_map(with_each).collect()
}

/// The point, scaled by any power of two, and moved to any octant.
fn anywhere(rng: &mut Rng, point: [f64; 2]) -> [f32; 2] {
    let factor = 2.0_f64.powi(rng.i32(-150..128));
    let [a, b] = point.map(|x| (x * if rng.bool() { factor } else { -factor }) as f32);
    if rng.bool() { [a, b] } else { [b, a] }
}

/// The fraction nearest x with terms that f32 holds, from its continued fraction. It is within about 2^−46.
fn as_fraction(x: f64) -> [f64; 2] {
    let mut before = [1.0, 0.0];
    let mut best = [x.floor(), 1.0];
    let mut rest = x;
    loop {
        rest = 1.0 / rest.fract();
        let next = [0, 1].map(|k| rest.floor() * best[k] + before[k]);
        if !next.iter().all(|&term| term < 16_777_216.0) {
            return best;
        }
        before = best;
        best = next;
    }
}

/// What is half way from x to the next f32.
fn tie_after(x: f32) -> f64 {
    f64::midpoint(x.into(), x.next_up().into())
}

/// A point whose angle is at any small distance from a tie, or whose slope is next to the end of a row of the table.
pub(crate) fn hard_point(rng: &mut Rng) -> [f32; 2] {
    if rng.u32(..4) == 0 {
        let run = 1.0 + rng.f64() * 2.0_f64.powi(-rng.i32(0..24));
        let slope = f64::from(rng.u32(1..=128) >> rng.u32(..7)) / 128.0;
        let nudge = (rng.f64() - 0.5) * 2.0_f64.powi(-rng.i32(12..24));
        return anywhere(rng, [run * slope * (1.0 + nudge), run]);
    }

    let tie = tie_after(PI * rng.f32() / (1 << rng.u32(..10)) as f32);
    let angle = tie * (1.0 + (rng.f64() - 0.5) * 2.0_f64.powi(-rng.i32(33..46)));
    let slope = angle.tan().abs();
    let binade = 2.0_f64.powf(slope.log2().floor());
    let [rise, run] = as_fraction(slope / binade);
    let factor = 2.0_f64.powi(rng.i32(-140..90));
    [rise * binade, run.copysign(angle.cos())].map(|x| (x * factor) as f32)
}

#[test]
fn atan2() {
    let ours = |y, x| or(atan2_in_pairs(y, x), atan2_at_edges(y, x));
    check_pairs_of_two("atan2", ours, core_math::atan2f, [-10.0..10.0, -10.0..10.0], &common_points(), hard_point);
}

/// Sides whose hypotenuse is exact, or a tie, or at any small distance from one.
pub(crate) fn hard_sides(rng: &mut Rng) -> [f32; 2] {
    if rng.u32(..4) == 0 {
        // By Euclid's formula the hypotenuse is m² + n², which is a tie if it is odd and has 25 bits.
        let m = f64::from(rng.u32(2..5793));
        let n = f64::from(rng.u32(1..4096));
        return anywhere(rng, [m * m - n * n, 2.0 * m * n].map(|side| side / 16_777_216.0));
    }

    // The shorter the other side is, the less its rounding moves the hypotenuse.
    let long = 1.0 + rng.f32();
    let tie = tie_after(f32::from_bits(long.to_bits() + (rng.u32(..1 << 22) >> rng.u32(..23))));
    let long = f64::from(long);
    anywhere(rng, [long, (tie * tie - long * long).sqrt()])
}

#[test]
fn hypot() {
    let ours = |x, y| or(hypot_in_pairs(x, y), hypot_at_edges(x, y));
    check_pairs_of_two("hypot", ours, core_math::hypotf, [-10.0..10.0, -10.0..10.0], &common_points(), hard_sides);
}
