//! f16 and bf16, against MPFR.

use std::fmt::Debug;

use half::{bf16, f16};
use rug::Float as Big;
use vulp::__private::{Val, buffer_parameter, index, read, write};
use vulp::prelude::*;
use vulp::{Call, Element};

use crate::common::{agrees_with_host, apply, assert_same, both};

trait Short: Element + Debug + Into<f64> {
    const PRECISION: u32;

    /// Every value, from +0 up and then from −0 down.
    fn all() -> Vec<Self>;
}

impl Short for f16 {
    const PRECISION: u32 = f16::MANTISSA_DIGITS;

    fn all() -> Vec<Self> {
        (0..=u16::MAX).map(f16::from_bits).collect()
    }
}

impl Short for bf16 {
    const PRECISION: u32 = bf16::MANTISSA_DIGITS;

    fn all() -> Vec<Self> {
        (0..=u16::MAX).map(bf16::from_bits).collect()
    }
}

/// Enough for any sum of products to be exact.
fn big<T: Into<f64>>(x: T) -> Big {
    Big::with_val(800, x.into())
}

/// Rounds by searching `all` for the two neighbours.
fn nearest<T: Short>(all: &[T], x: &Big) -> T {
    let infinity = all.iter().step_by(1 << (T::PRECISION - 1)).take_while(|&&x| x.into().is_finite()).count()
        << (T::PRECISION - 1);
    let value = |place: usize| {
        if place == infinity { 2.0 * all[place - 1].into() - all[place - 2].into() } else { all[place].into() }
    };
    let below = all[..infinity].partition_point(|&candidate| *x.as_abs() >= candidate.into()).max(1) - 1;
    let middle = (value(below) + value(below + 1)) / 2.0;
    let up = *x.as_abs() > middle || (*x.as_abs() == middle && below % 2 == 1);
    if x.is_nan() {
        all[infinity + 1]
    } else {
        all[below + usize::from(up) + (usize::from(x.is_sign_negative()) << 15)]
    }
}

type Reference = fn(&[Big]) -> Big;

fn check_exact<T: Short>() {
    let ops: [(&str, usize, Reference); 11] = [
        ("sqrt", 1, |x| x[0].clone().sqrt()),
        ("floor", 1, |x| x[0].clone().floor()),
        ("ceil", 1, |x| x[0].clone().ceil()),
        ("roundeven", 1, |x| x[0].clone().round_even()),
        ("arith.negf", 1, |x| -x[0].clone()),
        ("arith.addf", 2, |x| x[0].clone() + &x[1]),
        ("arith.subf", 2, |x| x[0].clone() - &x[1]),
        ("arith.mulf", 2, |x| x[0].clone() * &x[1]),
        ("arith.divf", 2, |x| x[0].clone() / &x[1]),
        ("fmod", 2, |x| x[0].clone() % &x[1]),
        ("fma", 3, |x| x[0].clone().mul_add(&x[1], &x[2])),
    ];
    let all = T::all();
    let mut rng = fastrand::Rng::with_seed(5);
    for (name, arity, reference) in ops {
        // Clearing low bits makes ties, zeros and infinities common.
        let mut pick = || all[rng.usize(..all.len()) & usize::MAX << [0, 0, 4, T::PRECISION - 1][rng.usize(..4)]];
        let case = |_| {
            let row: Vec<T> = (0..arity).map(|_| pick()).collect();
            let operands: Vec<Big> = row.iter().map(|&x| big(x)).collect();
            (row, nearest(&all, &reference(&operands)))
        };
        let (rows, right): (Vec<_>, Vec<_>) = (0..crate::samples::count()).map(case).unzip();
        for device in both() {
            let got = apply::<T, T>(&device, name, &crate::samples::columns(&rows));
            assert_same(&got, &right, |k| format!("{name}{:?} on {device:?}", rows[k]));
        }
    }
}

#[test]
fn arithmetic_is_correctly_rounded() {
    check_exact::<f16>();
    check_exact::<bf16>();
}

/// The f32 function is a few of its own ulp off, so the result is one of the two neighbours of the exact one.
fn check_inexact<T: Short>() {
    let functions = [("exp", f64::exp as fn(f64) -> f64), ("log", f64::ln), ("sin", f64::sin)];
    let all = T::all();
    for (name, reference) in functions {
        let got = apply::<T, T>(crate::common::gpu(), name, std::slice::from_ref(&all));
        for (&x, got) in all.iter().zip(got) {
            let right = reference(x.into());
            let allowed = [1.0 - 1e-6, 1.0 + 1e-6].map(|slack| format!("{:?}", nearest(&all, &big(right * slack))));
            assert!(allowed.contains(&format!("{got:?}")), "{name}({x:?}) gave {got:?}, not {allowed:?}");
        }
    }
}

#[test]
fn functions_are_the_f32_ones_rounded_on_every_input() {
    check_inexact::<f16>();
    check_inexact::<bf16>();
}

/// `from as T`, which Rust has no syntax for.
fn convert<F: Element, T: Element>(device: &Device, from: &[F]) -> Vec<T> {
    fn twin<F: Element, T: Element>() {
        let from: Val<[F]> = buffer_parameter();
        let to: Val<[T]> = buffer_parameter();
        write(index(to, global_id::trace()), read(index(from, global_id::trace())).cast_to());
    }

    let input = device.upload(from).unwrap();
    let output = device.zeros(from.len()).unwrap();
    let mut call = Call::__new("convert", twin::<F, T>);
    call.__buffer(&input);
    call.__buffer(&output);
    device.launch(from.len(), call).unwrap();
    output.to_vec().unwrap()
}

/// Each input is a tie, or off one by less than an f32 or even an f64 can tell.
fn check_conversions<T: Short>() {
    let all = T::all();
    let tie = |shift: u32| ((1_i64 << T::PRECISION) + 1) << shift;
    let around = |tie: i64| [tie - 1, tie, tie + 1, 3 * tie, -tie - 1];
    let integers: Vec<i64> = (0..50).map(tie).flat_map(around).chain([0, i64::MIN, i64::MAX]).collect();
    let scaled = |scale: f64| integers.iter().map(move |&integer| integer as f64 * scale);
    let floats: Vec<f64> = [1.0, 2f64.powi(-45), 2f64.powi(-70), 2f64.powi(-170), 1e300]
        .into_iter()
        .flat_map(scaled)
        .chain([f64::NAN, -0.0])
        .collect();
    let narrow: Vec<u32> = integers.iter().map(|&integer| integer as u32).collect();
    for device in both() {
        let right: Vec<T> = integers.iter().map(|&integer| nearest(&all, &Big::with_val(64, integer))).collect();
        assert_same(&convert(&device, &integers), &right, |k| integers[k].to_string());
        let right: Vec<T> = narrow.iter().map(|&integer| nearest(&all, &big(integer))).collect();
        assert_same(&convert(&device, &narrow), &right, |k| narrow[k].to_string());
        let right: Vec<T> = floats.iter().map(|&float| nearest(&all, &big(float))).collect();
        assert_same(&convert(&device, &floats), &right, |k| floats[k].to_string());

        let right: Vec<i8> = all.iter().map(|&x| x.into() as i8).collect();
        assert_same(&convert(&device, &all), &right, |k| format!("{:?}", all[k]));
        let right: Vec<f32> = all.iter().map(|&x| x.into() as f32).collect();
        assert_same(&convert(&device, &all), &right, |k| format!("{:?}", all[k]));
        let right: Vec<f64> = all.iter().map(|&x| x.into()).collect();
        assert_same(&convert(&device, &all), &right, |k| format!("{:?}", all[k]));
    }
}

#[test]
fn conversions_round_once() {
    check_conversions::<f16>();
    check_conversions::<bf16>();
}

#[test]
fn kernels_compute_with_them_as_the_host_does() {
    let values = [0.0, -0.0, 0.1, -3.5, 1e-6, 6e4, f32::INFINITY, f32::NAN];
    agrees_with_host!(values.map(f16::from_f32), values.map(bf16::from_f32), |a: f16, b: bf16| -> f16 {
        let mut sum = f16::ONE;
        for _ in 0..(a > f16::ZERO) as u32 + 1 {
            sum = sum * a - f16::from_f32((b * b / bf16::PI).to_f32());
        }
        if -sum < a { sum } else { f16::from_f32(f32::from(b)) }
    });
}

/// A driver that has f16 could fuse, cancel or narrow these, where it gets each op right alone.
#[test]
fn each_step_of_an_f16_expression_is_rounded() {
    let mut rng = fastrand::Rng::with_seed(8);
    let special = [0, 0x8000, 1, 0x3c00, 0x7bff, 0x7c00];
    let bits = special.into_iter().chain(std::iter::repeat_with(|| rng.u16(..)).take(58));
    let values = Vec::from_iter(bits.map(f16::from_bits));
    agrees_with_host!(values.iter().copied(), values.iter().copied(), |x: f16, y: f16| -> [f16; 8] {
        let product = x.to_f32() * y.to_f32();
        [
            x * y + x,
            (x + y) - y,
            x * f16::ZERO,
            x + f16::ZERO,
            x * f16::from_f32(3.0) * f16::from_f32(0.3333),
            f16::from_f32(product + x.to_f32()),
            f16::from_f32(f16::from_f32(product).to_f32() + x.to_f32()),
            x / y,
        ]
    });
}

macro_rules! methods_agree {
    ($ty:ident) => {{
        let (least, infinity) = ($ty::MIN_POSITIVE.to_bits(), $ty::INFINITY.to_bits());
        let bits = [0, 0x8000, least - 1, least, 0x3c01, 0xc500, infinity - 1, infinity | 0x8000, infinity + 1];
        agrees_with_host!(bits, [-3, 100], |bits: u16, n: i8| -> ([bool; 6], [$ty; 5], u16) {
            let (x, y) = ($ty::from_bits(bits), $ty::from(n));
            let tests =
                [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_sign_negative(), x.is_sign_positive()];
            let pair = $ty::ONE + vulp::Vector([y, y.copysign(x)]) * $ty::from_f64(y.to_f64() * 0.25);
            let flipped = if x.is_nan() { 0 } else { x.copysign(y).to_bits() };
            (tests, [x.signum(), pair[0], pair.y(), y.clamp($ty::ZERO, $ty::PI), y.max($ty::NAN).min($ty::E)], flipped)
        });
    }};
}

#[test]
fn they_have_the_methods_that_they_have_on_the_host() {
    methods_agree!(f16);
    methods_agree!(bf16);
}
