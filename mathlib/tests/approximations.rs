//! The short f32 approximations against MPFR, and the form of their IR.

mod common;

use std::f64::consts::FRAC_PI_2;

use common::Float;
use fastrand::Rng;
use rug::Float as Exact;
use vulp_ir::{Function, OpKind};
use vulp_lang::prelude::{erf, erfc};
use vulp_mathlib::approximations::*;

const SAMPLES: usize = 6_000;
/// The limits of sine and cosine hold up to here.
const TRIG_RANGE: f32 = (1 << 20) as f32;

/// An op, its error limit in ulp, its approximation, and references in MPFR and in f64.
struct Row(OpKind, f64, fn(f32) -> f32, fn(Exact) -> Exact, fn(f64) -> f64);

const LIMITS: [Row; 14] = [
    Row(OpKind::Acos, 1.3, acos_f32, Exact::acos, f64::acos),
    Row(OpKind::Asin, 2.4, asin_f32, Exact::asin, f64::asin),
    Row(OpKind::Atan, 2.2, atan_f32, Exact::atan, f64::atan),
    Row(OpKind::Cbrt, 0.8, cbrt_f32, Exact::cbrt, f64::cbrt),
    Row(OpKind::Cos, 1.9, cos_f32, Exact::cos, f64::cos),
    Row(OpKind::Erf, 2.6, erf_f32, Exact::erf, erf),
    Row(OpKind::Erfc, 4.5, erfc_f32, Exact::erfc, erfc),
    Row(OpKind::Exp, 1.1, exp_f32, Exact::exp, f64::exp),
    Row(OpKind::ExpM1, 1.7, exp_m1_f32, Exact::exp_m1, f64::exp_m1),
    Row(OpKind::Log, 1.2, ln_f32, Exact::ln, f64::ln),
    Row(OpKind::Log1p, 1.8, ln_1p_f32, Exact::ln_1p, f64::ln_1p),
    Row(OpKind::Log2, 2.2, log2_f32, Exact::log2, f64::log2),
    Row(OpKind::Sin, 1.7, sin_f32, Exact::sin, f64::sin),
    Row(OpKind::Tanh, 2.6, tanh_f32, Exact::tanh, f64::tanh),
];
/// With more margin than the others, since pairs can only be sampled.
const ATAN2_LIMIT: f64 = 2.7;

fn traced(op: OpKind) -> Function {
    approximation(op).unwrap().unwrap()
}

/// Whether all that is promised at x is a result in [−1, 1].
fn is_out_of_range(op: OpKind, x: f32) -> bool {
    matches!(op, OpKind::Sin | OpKind::Cos) && x.is_finite() && x.abs() > TRIG_RANGE
}

fn arguments() -> Vec<f32> {
    let mut arguments = f32::edges();
    // Where methods change, and where results overflow, underflow or saturate.
    let seams = [0.5, 0.5f32.sqrt(), 1.0, 2f32.sqrt(), 4.0, 10.0, 10.054, 10.25, 20.0, 103.972, 104.0, TRIG_RANGE];
    for x in seams.into_iter().chain([f32::MAX.ln(), f32::MIN_POSITIVE.ln()]) {
        arguments.extend((-3..=3).flat_map(|steps| [x.step(steps), -x.step(steps)]));
    }
    let rng = &mut Rng::with_seed(5);
    for _ in 0..SAMPLES {
        for exponent in [f32::random_exponent(rng), rng.i32(-26..21)] {
            arguments.push(f32::random(rng, exponent));
        }
        arguments.extend([1.0, 11.0, 105.0].map(|width| (2.0 * rng.f32() - 1.0) * width));
        let quarter_turns = rng.i32(-667_000..667_000) >> rng.u32(..16);
        arguments.push((f64::from(quarter_turns) * FRAC_PI_2) as f32);
    }
    arguments
}

/// A point in any direction, most often one with coordinates of like size.
fn point(rng: &mut Rng) -> (f32, f32) {
    let exponent = f32::random_exponent(rng);
    let other = if rng.u8(..4) == 0 { f32::random_exponent(rng) } else { exponent + rng.i32(-4..=4) };
    (f32::random(rng, exponent), f32::random(rng, other))
}

#[test]
fn each_is_within_its_limit() {
    let arguments = arguments();
    for Row(op, limit, function, reference, _) in LIMITS {
        let name = op.name();
        let traced = traced(op);
        for &x in &arguments {
            let got = function(x);
            let interpreted = f32::interpret(&traced, &[x.bits()]);
            assert!(interpreted.same(got), "the IR of {name}({x:e}) gave {interpreted:e}, not {got:e}");
            if is_out_of_range(op, x) {
                assert!(got.abs() <= 1.0, "{name}({x:e}) gave {got:e}");
            } else {
                let error = got.ulps_from(reference(x.exact(f32::REFERENCE_BITS)));
                assert!(error <= limit, "{name}({x:e}) gave {got:e}, which is {error} ulp off");
            }
        }
    }
}

#[test]
fn atan2_is_within_its_limit() {
    let edges = f32::edges();
    let traced = traced(OpKind::Atan2);
    let rng = &mut Rng::with_seed(6);
    let pairs = edges.iter().flat_map(|&y| edges.iter().map(move |&x| (y, x)));
    for (y, x) in pairs.chain((0..6 * SAMPLES).map(|_| point(rng))) {
        let got = atan2_f32(y, x);
        let interpreted = f32::interpret(&traced, &[y.bits(), x.bits()]);
        assert!(interpreted.same(got), "the IR of atan2({y:e}, {x:e}) gave {interpreted:e}, not {got:e}");
        let error = got.ulps_from(y.exact(f32::REFERENCE_BITS).atan2(&x.exact(f32::REFERENCE_BITS)));
        assert!(error <= ATAN2_LIMIT, "atan2({y:e}, {x:e}) gave {got:e}, which is {error} ulp off");
    }
}

#[test]
fn special_values_are_exact() {
    for Row(op, _, function, reference, _) in LIMITS {
        for x in [0.0, 1.0, f32::INFINITY].into_iter().flat_map(|x| [x, -x]) {
            let exact = reference(x.exact(f32::REFERENCE_BITS));
            if exact.is_integer() {
                assert_eq!(function(x).to_bits(), exact.to_f32().to_bits(), "{}({x})", op.name());
            }
        }
    }
}

#[test]
fn powers_of_two_and_cubes_are_exact() {
    for exponent in f32::MIN_EXPONENT..=f32::MAX_EXPONENT {
        assert_eq!(log2_f32(f32::compose(exponent, 0)), exponent as f32);
    }
    for exponent in -49..=34 {
        for root in (-256..=256).map(|n| n as f32 * f32::compose(exponent, 0)) {
            assert_eq!(cbrt_f32(f64::from(root).powi(3) as f32), root);
        }
    }
}

#[test]
fn each_has_a_limit() {
    for &op in OpKind::ALL {
        let has_limit = op == OpKind::Atan2 || LIMITS.iter().any(|row| row.0 == op);
        assert_eq!(approximation(op).is_some(), has_limit, "{}", op.name());
    }
}

#[test]
fn bodies_are_short_and_defined_for_all_inputs_in_mlir() {
    use OpKind::*;
    for body in OpKind::ALL.iter().filter_map(|&op| approximation(op)).map(Result::unwrap) {
        common::assert_narrow(&body);
        for op in body.walk(&body.body) {
            let allowed = match op.kind {
                AddF | SubF | MulF | DivF | NegF | Fma | Sqrt | AbsF | CopySign | CmpF => true,
                AddI | SubI | MulI | AndI | OrI | XorI | CmpI | SIToFP | Bitcast | Constant | Select | If => true,
                ShlI | ShrSI | ShrUI => body.constant_bits(op.operands[1]).is_some_and(|count| count < 32),
                _ => false,
            };
            assert!(allowed, "`{}` has `{}` at {}", body.name, op.kind.name(), op.span);
        }
        let length = body.walk(&body.body).filter(|op| op.kind != Constant).count();
        assert!(length <= 55, "`{}` has {length} operations", body.name);
    }
}

/// [`Float::ulps_from`] for a reference in f64, which is far faster.
fn ulps(got: f32, reference: f64) -> f64 {
    if !got.is_finite() || !(reference as f32).is_finite() {
        return if got.same(reference as f32) { 0.0 } else { f64::INFINITY };
    }
    if got.is_sign_negative() != reference.is_sign_negative() {
        return f64::INFINITY;
    }
    let binade = f64::from_bits(reference.to_bits() & f64::INFINITY.to_bits()).max(f32::MIN_POSITIVE.into());
    (f64::from(got) - reference).abs() / (binade * f64::from(f32::EPSILON))
}

mod measurement {
    use super::*;

    /// Prints the largest errors over every float from 2^−14 to 2^21 in magnitude, and every 61st of the others:
    /// `cargo test -p vulp-mathlib --test approximations -- --ignored --nocapture`.
    #[test]
    #[ignore = "takes minutes"]
    fn a_dense_sweep_is_within_the_limits() {
        let mut within = true;
        let mut report = |op: OpKind, worst: f64, limit: f64| {
            println!("{}: {worst:.3} ulp", op.name());
            within &= worst <= limit;
        };
        let small = f32::compose(-14, 0).to_bits();
        let large = f32::compose(21, 0).to_bits();
        let magnitudes =
            (0..small).step_by(61).chain(small..large).chain((large..1 << 31).step_by(61)).map(f32::from_bits);
        for Row(op, limit, function, _, reference) in LIMITS {
            let error = |x: f32| match function(x) {
                got if !is_out_of_range(op, x) => ulps(got, reference(x.into())),
                got if got.abs() <= 1.0 => 0.0,
                _ => f64::INFINITY,
            };
            report(op, magnitudes.clone().map(|x| error(x).max(error(-x))).fold(0.0, f64::max), limit);
        }
        let rng = &mut Rng::with_seed(7);
        let error = |(y, x): (f32, f32)| ulps(atan2_f32(y, x), f64::from(y).atan2(x.into()));
        report(OpKind::Atan2, (0..400_000_000).map(|_| point(rng)).map(error).fold(0.0, f64::max), ATAN2_LIMIT);
        assert!(within);
    }
}
