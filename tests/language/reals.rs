//! `Real` on floats, on dual numbers and on a user's type, against MPFR.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use rug::Float as Big;
use rug::ops::Pow;
use vulp::prelude::*;
use vulp::{Dual, Real, Vector};

use crate::common::{agrees_with_host, assert_same, both};

/// A user's number, which has only the methods that `Real` requires.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
struct Own(f32);

macro_rules! operators {
    ($($name:ident $method:ident $assigning:ident $assign:ident $op:tt;)*) => {$(
        #[device]
        impl $name for Own {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0 $op other.0)
            }
        }

        #[device]
        impl $assigning for Own {
            fn $assign(&mut self, other: Self) {
                *self = *self $op other;
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign +;
    Sub sub SubAssign sub_assign -;
    Mul mul MulAssign mul_assign *;
    Div div DivAssign div_assign /;
}

#[device]
impl Neg for Own {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[device]
impl vulp::RealConstants for Own {
    const ZERO: Self = Self(0.0);
    const ONE: Self = Self(1.0);
    const PI: Self = Self(std::f32::consts::PI);
    const EPSILON: Self = Self(f32::EPSILON);
    const MIN_POSITIVE: Self = Self(f32::MIN_POSITIVE);
    const MAX: Self = Self(f32::MAX);

    fn from_f64(value: f64) -> Self {
        Self(value as f32)
    }
}

macro_rules! required {
    ($($method:ident($($other:ident)?))*) => {
        #[device]
        impl Real for Own {$(
            fn $method(self, $($other: Self)?) -> Self {
                Self(self.0.$method($($other.0)?))
            }
        )*}
    };
}

required!(sqrt() exp() ln() sin() cos() atan2(x) floor());

/// Each row is a function of `$x` and `$y`, for any `Real` and then for MPFR.
macro_rules! functions {
    (|$x:ident, $y:ident| $($real:expr => $exact:expr;)*) => {
        const NAMES: &[&str] = &[$(stringify!($real)),*];
        const COUNT: usize = NAMES.len();

        #[device]
        fn functions<T: Real>($x: T, $y: T) -> [T; COUNT] {
            [$($real),*]
        }

        fn exact(x: &Big, y: &Big) -> [Big; COUNT] {
            let functions: [fn(Big, Big) -> Big; COUNT] = [$(|$x, #[allow(unused_variables)] $y| $exact),*];
            functions.map(|function| function(x.clone(), y.clone()))
        }
    };
}

functions! { |x, y|
    x.sqrt() => x.sqrt(); x.cbrt() => x.cbrt(); x.recip() => x.recip(); x.hypot(y) => x.hypot(&y);
    x.exp() => x.exp(); x.exp2() => x.exp2(); x.exp_m1() => x.exp_m1();
    x.ln() => x.ln(); x.log2() => x.log2(); x.log10() => x.log10(); x.ln_1p() => x.ln_1p(); x.log(y) => x.ln() / y.ln();
    x.powi(3) => x.pow(3); x.powi(-2) => x.pow(-2); x.powf(y) => x.pow(y); x.powf(T::from_f64(-3.0)) => x.pow(-3);
    x.sin() => x.sin(); x.cos() => x.cos(); x.tan() => x.tan(); x.atan2(y) => x.atan2(&y);
    x.asin() => x.asin(); x.acos() => x.acos(); x.atan() => x.atan();
    x.sinh() => x.sinh(); x.cosh() => x.cosh(); x.tanh() => x.tanh();
    x.asinh() => x.asinh(); x.acosh() => x.acosh(); x.atanh() => x.atanh();
    x.ceil() => x.ceil(); x.trunc() => x.trunc(); x.round() => x.round(); x.round_ties_even() => x.round_even();
    x.fract() => x.fract(); x.abs() => x.abs(); x.signum() => x.signum(); x.copysign(-y) => x.copysign(&-y);
    x.min(y) => x.min(&y); x.max(y) => x.max(&y); x.clamp(-y, y) => x.clamp(&-y.clone(), &y);
    x.rem_euclid(-y) => x.clone() - (x / &y).floor() * y; x.div_euclid(-y) => -(x / y).floor();
    x.mul_add(y, x) => x * (y + 1); x.to_degrees() => x * 45 / (y.clone() / y).atan();
    (x - y) / (x + y) => (x.clone() - &y) / (x + y);
    Vector([x, y]).length() => x.hypot(&y);
    if x < y && x != -y { x * x } else { -y } => if x < y { x.square() } else { -y };
}

const POINTS: [f32; 10] = [-30.3, -2.7, -0.9, -1e-4, 1e-9, 0.3, 0.999, 1.001, 6.1, 89.2];
const Y: f32 = 1.375;

/// `function` of each of the `inputs`, on the host and on both devices.
macro_rules! everywhere {
    ($function:ident, $inputs:expr) => {{
        let on_devices = both().map(|device| {
            let inputs = device.upload(&$inputs).unwrap();
            vulp::map!($function(&inputs)).unwrap().to_vec().unwrap()
        });
        on_devices.into_iter().chain([Vec::from_iter($inputs.into_iter().map($function))])
    }};
}

#[test]
fn the_provided_methods_are_accurate() {
    #[device]
    fn of_own(x: f32) -> [Own; COUNT] {
        functions(Own(x), Own(Y))
    }
    let points = [&POINTS[..], &[0.0, 1.0, -1.0, 2.5, -0.5, 3e38, f32::INFINITY, f32::NEG_INFINITY]].concat();
    for results in everywhere!(of_own, points.clone()) {
        for (&x, results) in points.iter().zip(results) {
            for ((name, Own(got)), right) in
                NAMES.iter().zip(results).zip(exact(&Big::with_val(200, x), &Big::with_val(200, Y)))
            {
                let right = right.to_f32();
                let ulps =
                    if name.contains("powf") || name.contains("exp2") { 4.0 + right.abs().ln().abs() } else { 4.0 };
                // The product in a remainder is rounded, and MPFR gives an infinity a fraction of zero.
                let size = if name.contains("rem_euclid") { x.abs().max(Y) } else { right.abs() };
                let is_close = got == right || (right.is_finite() && (got - right).abs() <= ulps * f32::EPSILON * size);
                let is_nan = right.is_nan() || (x.is_infinite() && name.contains("fract"));
                assert!(if is_nan { got.is_nan() } else { is_close }, "{name} at {x} is {got}, not {right}");
            }
        }
    }
}

#[test]
fn duals_give_first_and_second_derivatives() {
    /// The second argument moves at half the speed of the first.
    #[device]
    fn of_duals(x: f32) -> ([f32; COUNT], [Dual<Dual<f32>>; COUNT]) {
        let y = Dual::new(Dual::new(Y, 0.5), Dual::constant(0.5));
        (functions(x, Y), functions(Dual::variable(Dual::variable(x)), y))
    }
    let step = Big::with_val(800, 1) >> 150_u32;
    let differences =
        POINTS.map(|x| [-1, 0, 1].map(|k: i32| exact(&(step.clone() * k + x), &(step.clone() * k / 2 + Y))));
    for results in everywhere!(of_duals, POINTS) {
        for ((x, (plain, duals)), [before, at, after]) in POINTS.iter().zip(results).zip(&differences) {
            assert_same(&duals.map(|dual| dual.value.value), &plain, |k| format!("{} at {x}", NAMES[k]));
            for (k, dual) in duals.iter().enumerate().filter(|&(k, _)| plain[k].is_finite()) {
                let first = ((after[k].clone() - &before[k]) / &step / 2_u32).to_f32();
                let second = ((after[k].clone() - &at[k] - &at[k] + &before[k]) / &step / &step).to_f32();
                // The terms of a derivative may cancel, so its error is measured beside the lower ones too.
                let cancels = NAMES[k].contains('y') || x.abs() < 1e-3;
                let slack = if cancels { plain[k].abs().min(1.0) + first.abs() } else { f32::MIN_POSITIVE };
                for (got, right) in [
                    (dual.derivative.value, first),
                    (dual.value.derivative, first),
                    (dual.derivative.derivative, second),
                ] {
                    let is_close = got == right || (got - right).abs() <= 2e-6 * (right.abs() + slack);
                    assert!(is_close, "{} at {x} is {dual:?}, not {first} and {second}", NAMES[k]);
                }
            }
        }
    }
}

#[test]
fn derivatives_at_awkward_points() {
    #[device]
    fn awkward(zero: f32) -> [(f32, f32); 12] {
        let x = Dual::variable(Dual::variable(zero));
        let constant = Dual::constant(Dual::constant(zero));
        let two = constant + Dual::constant(2.0);
        let n = zero as i32;
        let results = [
            x.powi(n),
            x.powi(n + 1),
            x.powi(n + 2),
            x.powf(two),
            x.powf(constant),
            constant.powf(x + two),
            x.sqrt(),
            constant.sqrt() + x,
            (x * x).sin(),
            x.hypot(x * two).powi(2),
            x.abs() + x.max(x * two) + constant.min(x),
            (x + Dual::constant(200.0)).tanh(),
        ];
        results.map(|y| (y.derivative.value + 0.0, y.derivative.derivative + 0.0))
    }
    let powers =
        [(0.0, 0.0), (1.0, 0.0), (0.0, 2.0), (0.0, 2.0), (0.0, 0.0), (0.0, 0.0), (f32::INFINITY, f32::NEG_INFINITY)];
    let others = [(1.0, 0.0), (0.0, 2.0), (0.0, 10.0), (2.0, 0.0), (0.0, 0.0)];
    for results in everywhere!(awkward, [0.0]) {
        assert_same(&results[0], &[&powers[..], &others].concat(), |k| format!("case {k}"));
    }
    assert_eq!(Dual::variable(-1.0).powi(i32::MIN).derivative, 2.0_f64.powi(31));
}

#[test]
fn code_for_floats_calls_code_for_reals_and_duals_compare_by_value() {
    #[device]
    fn cube<T: Real>(x: T) -> T {
        x.powi(3) - T::ONE
    }

    #[device]
    fn newton<T: Float>(x: T) -> T {
        let y = cube(Dual::variable(x));
        x - cube(x).max(T::ZERO) / y.derivative * T::from_f64(0.5)
    }
    assert_eq!(newton(2.0_f32), 2.0 - 7.0 / 24.0);

    #[device]
    fn mixed(a: Dual<f64>, b: Dual<f64>) -> ([bool; 4], Dual<f64>) {
        let mut sum = 2.0 * a - b / 4.0 + 1.0;
        sum *= 8.0 / b;
        sum -= newton(a.value);
        ([a == b, a < b, a <= b, a > b], sum)
    }
    let duals = [Dual::new(1.0, 3.0), Dual::new(1.0, -4.0), Dual::new(2.0, 0.0), Dual::new(f64::NAN, 0.0)];
    let (order, sum) = mixed(duals[0], duals[1]);
    assert_eq!((order, sum.value, sum.derivative), ([true, false, true, false], 21.0, 144.0));
    agrees_with_host!(duals, duals, |a: Dual<f64>, b: Dual<f64>| -> ([bool; 4], Dual<f64>) { mixed(a, b) });
}
