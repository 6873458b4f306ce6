//! The sigmoid and both forms of GELU against MPFR.

mod common;

use common::Float;
use fastrand::Rng;
use rug::Float as Exact;
use rug::float::Constant;
use vulp_mathlib::activations::{double, single};

/// Enough for the argument of the exponential, whose ten whole bits cost the result as many.
const PRECISION: u32 = 100;

fn sigmoid(x: Exact) -> Exact {
    ((-x).exp() + 1_u8).recip()
}

fn gelu(x: Exact) -> Exact {
    (-x.clone() / Exact::with_val(PRECISION, 2).sqrt()).erfc() * x / 2
}

fn gelu_tanh(x: Exact) -> Exact {
    let slope = (8_u8 / Exact::with_val(PRECISION, Constant::Pi)).sqrt();
    sigmoid((x.clone().square() * 44_715 / 1_000_000 + 1) * &x * slope) * x
}

/// The result underflows to zero before x is −`range`.
fn check<F: Float>(ours: fn(F) -> F, exact: fn(Exact) -> Exact, limit: f64, range: f64) {
    let samples: usize = std::env::var("VULP_TEST_SAMPLES").map_or(4000, |samples| samples.parse().unwrap());
    let rng = &mut Rng::with_seed(5);
    let mut arguments = F::edges();
    for _ in 0..samples / 4 {
        let exponent = F::random_exponent(rng);
        let small = rng.i32(-60..0);
        arguments.extend([F::random(rng, exponent), F::random(rng, small)]);
        arguments.extend([8.0 * rng.f64() - 4.0, -range * rng.f64()].map(F::round_from));
    }
    let errors = arguments.into_iter().map(|x| (ours(x).ulps_from(exact(x.exact(PRECISION))), x));
    let (error, x) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{error:.2} ulp at {x:e}");
    assert!(error <= limit, "{x:e} gave {:e}, which is {error} ulp off", ours(x));
}

#[test]
fn the_sigmoid_is_within_its_limit() {
    check(single::sigmoid, sigmoid, 2.5, 110.0);
    check(double::sigmoid, sigmoid, 2.5, 750.0);
}

#[test]
fn gelu_is_within_its_limit() {
    check(single::gelu, gelu, 3.5, 15.0);
    check(double::gelu, gelu, 3.5, 39.0);
}

#[test]
fn gelu_with_tanh_is_within_its_limit() {
    check(single::gelu_tanh, gelu_tanh, 3.5, 11.0);
    check(double::gelu_tanh, gelu_tanh, 3.5, 22.0);
}

/// f64 is the reference here, which the tests above hold to MPFR. It takes one f32 in 20,011, or all 2^32 with
/// `VULP_TEST_STRIDE=1`.
#[test]
fn f32_is_within_its_limits_in_every_binade() {
    let stride = std::env::var("VULP_TEST_STRIDE").map_or(20_011, |stride| stride.parse().unwrap());
    let check = |ours: fn(f32) -> f32, wide: fn(f64) -> f64, limit: f64| {
        let error = |x: f32| {
            let right = wide(x.into());
            let binade = f64::from_bits(right.to_bits() & f64::INFINITY.to_bits()).max(f32::MIN_POSITIVE.into());
            ((f64::from(ours(x)) - right).abs() / (binade * f64::from(f32::EPSILON)), x)
        };
        let arguments = (0..=u32::MAX).step_by(stride).map(f32::from_bits).filter(|x| x.is_finite());
        let (error, x) = arguments.map(error).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{error:.2} ulp at {x:e}");
        assert!(error <= limit, "{x:e} gave {:e}, which is {error} ulp off", ours(x));
    };
    check(single::sigmoid, double::sigmoid, 2.5);
    check(single::gelu, double::gelu, 3.5);
    check(single::gelu_tanh, double::gelu_tanh, 3.5);
}
