use fastrand::Rng;
use vulp_mathlib::division::root::{nearest_root, sqrt};

use crate::common::Float;
use crate::devices::OPPOSITES;
use crate::{check, check_on, stride};

#[test]
fn every_f32() {
    check(f32::edges(), sqrt, f32::sqrt);
    check_on(&OPPOSITES, (0..=u32::MAX).step_by(stride()).map(f32::from_bits), sqrt, f32::sqrt);
}

/// Scaling by four changes no step, so two binades stand for all. Vulkan's 2 ulp are at most four floats away.
#[test]
fn every_f32_significand_with_every_estimate_and_far_worse_ones() {
    let steps = (-6..=6).chain([-500, 500]);
    let with_inverses = |x: f32| {
        let nearest = f64::from(x).sqrt().recip() as f32;
        steps.clone().map(move |steps| (x, nearest.step(steps)))
    };
    let ends = (0..64).flat_map(|k| [1.0_f32.step(k), 4.0_f32.step(-1 - k)]);
    let all = (1.0_f32.to_bits()..4.0_f32.to_bits()).step_by(stride()).map(f32::from_bits);
    let cases = ends.chain(all).flat_map(with_inverses);
    check_on(&OPPOSITES, cases, |(x, inverse), fuses| nearest_root(x, inverse, fuses), |(x, _)| x.sqrt());
}

/// The f64s whose roots are the nearest to ties. Such a tie is an odd m of 54 bits, whose square is `gap` from a
/// multiple of 2^55. A root of that gap is lifted to each modulus in turn.
fn hard_radicands(gap: i128) -> [f64; 2] {
    let lift = |m: i128, bit: u32| if ((m * m - gap) >> bit) & 1 == 0 { m } else { m + (1 << (bit - 1)) };
    let root = (3..55).fold(1, lift) % (1 << 54);
    let m = root.max((1 << 54) - root);
    assert_eq!((m * m - gap) % (1 << 55), 0);
    [1.0, 2f64.powi(-1000)].map(|scale| (m * m - gap) as f64 * scale)
}

#[test]
fn near_ties_and_arguments_of_every_kind_in_f64() {
    let count = 2000.max((1 << 22) / stride() as i128);
    // An odd square is 1 more than a multiple of 8.
    let hard = (-count..count).flat_map(|k| hard_radicands(8 * k + 1));
    let mut rng = Rng::with_seed(2);
    let random = std::iter::repeat_with(|| {
        let exponent = f64::random_exponent(&mut rng);
        f64::random(&mut rng, exponent)
    });
    check(f64::edges().into_iter().chain(hard).chain(random.take(10 * count as usize)), sqrt, f64::sqrt);
}
