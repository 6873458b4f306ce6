//! The exponentials and logarithms, in pairs.

use fastrand::Rng;
use vulp_mathlib::native::pairs::*;

use crate::sweep::{check_pairs, check_pairs_of_two, or};

const INFINITY: f32 = f32::INFINITY;

/// Real data is full of these, and of their negatives.
const COMMON: [f32; 11] = [0.0, 1e-37, 1e-20, 1e-9, 1e-4, 0.5, 1.0, 2.0, 3.0, 10.0, 50.0];

/// Each row is a test, its two functions, the reference, the usual arguments, and those of which it must be sure besides
/// any of [`COMMON`] that have a real result.
macro_rules! in_pairs {
    ($($name:ident: $in_pairs:ident or $at_edges:ident, $right:ident, $usual:expr, $more:expr;)+) => {$(
        #[test]
        fn $name() {
            let signed = COMMON.into_iter().flat_map(|x| [x, -x]);
            let common = Vec::from_iter(signed.filter(|&x| !core_math::$right(x).is_nan()).chain($more));
            check_pairs(stringify!($name), |x| or($in_pairs(x), $at_edges(x)), core_math::$right, $usual, &common);
        }
    )+};
}

in_pairs! {
    exp: exp_in_pairs or exp_at_edges, expf, -80.0..80.0, [-INFINITY, f32::MIN, -200.0, -100.0, -88.0, 100.0, INFINITY];
    exp2: exp2_in_pairs or exp2_at_edges, exp2f, -120.0..120.0, [-INFINITY, f32::MIN, -200.0, -149.0, -130.5, 200.0];
    exp10: exp10_in_pairs or exp10_at_edges, exp10f, -37.0..37.0, [-INFINITY, f32::MIN, -40.0, 9.0, INFINITY];
    expm1: expm1_in_pairs or expm1_at_edges, expm1f, -2.0..2.0, [-INFINITY, -200.0, 200.0, INFINITY];
    sinh: sinh_in_pairs or sinh_at_edges, sinhf, -4.0..4.0, [-INFINITY, -200.0, 200.0];
    cosh: cosh_in_pairs or cosh_at_edges, coshf, -4.0..4.0, [-INFINITY, -200.0, 200.0];
    tanh: tanh_in_pairs or tanh_at_edges, tanhf, -4.0..4.0, [-INFINITY, -200.0, 20.0, f32::MAX];
    log: log_in_pairs or log_at_edges, logf, 0.001..1000.0, [f32::MIN_POSITIVE, f32::MAX, INFINITY];
    log2: log2_in_pairs or log_at_edges, log2f, 0.001..1000.0, [f32::MIN_POSITIVE, 1024.0, INFINITY];
    log10: log10_in_pairs or log_at_edges, log10f, 0.001..1000.0, [100.0, 1e10, INFINITY];
    log1p: log1p_in_pairs or log1p_at_edges, log1pf, -1.0..4.0, [1e30, INFINITY];
    asinh: asinh_in_pairs or asinh_at_edges, asinhf, -4.0..4.0, [-INFINITY, 1e15];
    acosh: acosh_in_pairs or acosh_at_edges, acoshf, 1.0..10.0, [1e15, INFINITY];
    atanh: atanh_in_pairs or atanh_at_edges, atanhf, -1.0..1.0, [1.0_f32.next_down()];
}

/// Arguments at which a power is exact, a tie or next to one, or at which its logarithm's error counts most.
pub(crate) fn hard_power(rng: &mut Rng) -> [f32; 2] {
    let log_of_result = rng.f32() * 200.0 - 108.0;
    let with_exponent = |x: f32| [x, log_of_result / x.ln()];
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    match rng.u32(..5) {
        // An integer whose nth power has about 25 bits, scaled towards either end of the range.
        0 | 1 => {
            let n = rng.i32(2..=15);
            let base = (25.0 / n as f32 - rng.f32() * 0.3).exp2().round();
            let x = sign * base * 2.0_f32.powi(rng.i32(-175..=105) / n);
            [f32::from_bits(x.to_bits() + u32::from(rng.u32(..4) == 0)), n as f32]
        }
        // A square, to the power of an odd number of halves.
        2 => [(rng.u32(1..4096) as f32).powi(2), sign * (rng.u32(..4) as f32 + 0.5)],
        3 => with_exponent(1.0 + sign * (rng.f32() * -20.0 - 3.0).exp2()),
        _ => with_exponent((sign * rng.f32().powi(4) * 120.0).exp2()),
    }
}

#[test]
fn pow() {
    let bases = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 10.0, 0.5, 1e-20, -1e30];
    let whole = bases.into_iter().flat_map(|x| [0.0, -0.0, 1.0, -1.0, 2.0, 3.0, -3.0, 1000.0].map(|y| [x, y]));
    let common = Vec::from_iter(whole.chain([[0.0, 0.5], [4.0, 0.5], [1.0, 0.3], [2.0, 1e-30], [0.5, INFINITY]]));
    let ours = |x, y| or(pow_in_pairs(x, y), pow_at_edges(x, y));
    check_pairs_of_two("pow", ours, core_math::powf, [0.01..50.0, -10.0..10.0], &common, hard_power);
}
