//! The inexact operators against MPFR.

use fastrand::Rng;
use half::{bf16, f16};
use rug::Float as Exact;
use rug::float::Constant;
use rug::ops::Pow;
use vulp::Math;
use vulp::pointwise::{Expr, GeluApproximation, Operator};
use vulp_ir::Type;

use super::{Bits, run, ulp};
use crate::common::{assert_same, gpu, interpreter, options};

const PRECISION: u32 = 100;
const ACTIVATIONS: [Operator; 3] =
    [Operator::Sigmoid, Operator::Gelu(GeluApproximation::None), Operator::Gelu(GeluApproximation::Tanh)];

fn exact(operator: Operator, x: f64, y: f64) -> Exact {
    use Operator::*;
    let [x, y, two] = [x, y, 2.0].map(|value| Exact::with_val(PRECISION, value));
    let sigmoid = |x: Exact| ((-x).exp() + 1_u8).recip();
    match operator {
        Sigmoid => sigmoid(x),
        Gelu(GeluApproximation::None) => (-x.clone() / two.sqrt()).erfc() * x / 2,
        Gelu(_) => {
            let slope = (8_u8 / Exact::with_val(PRECISION, Constant::Pi)).sqrt();
            sigmoid((x.clone().square() * 44_715 / 1_000_000 + 1) * &x * slope) * x
        }
        Pow => x.pow(y),
        Atan2 => x.atan2(&y),
        Rsqrt => x.recip_sqrt(),
        Erf => x.erf(),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Expm1 => x.exp_m1(),
        Log => x.ln(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Log1p => x.ln_1p(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        _ => panic!("{operator} has no reference"),
    }
}

#[track_caller]
fn assert_within<T: Bits>(limit: f64, operator: Operator, [x, y]: [T; 2], got: T) {
    let ty = T::TYPE;
    let [x, y, got] = [x, y, got].map(|value| ty.float(value.bits()));
    let right = exact(operator, x, y);
    let nearest = ty.float(ty.float_bits(right.to_f64()));
    let error = ((right - got) / ulp(ty, nearest)).to_f64().abs();
    let is_within = match nearest.is_finite() {
        true => error <= limit && got.is_sign_negative() == nearest.is_sign_negative(),
        false => got == nearest || (got.is_nan() && nearest.is_nan()),
    };
    assert!(is_within, "{operator}({x:e}, {y:e}) in {ty} gave {got:e}, not {nearest:e}: {error} ulp");
}

fn nearest<T: Bits>(x: f64) -> T {
    T::with_bits(T::TYPE.float_bits(x))
}

/// The library's own tests sweep these functions. This shows that each operator is the right one.
fn library_functions<T: Bits>() {
    let device = options().device("interp").math(Math::Native).open().unwrap();
    let mut rng = Rng::with_seed(1);
    let columns = [(); 2].map(|()| (0..40).map(|_| nearest::<T>(rng.f64() * 5.0 - 1.5)).collect::<Vec<_>>());
    let buffers = columns.each_ref().map(|column| device.upload(column).unwrap());
    for operator in Operator::all().filter(|operator| !operator.is_exact() && !ACTIVATIONS.contains(operator)) {
        for (k, got) in run(&device, 40, &operator.apply(&buffers[..operator.arity()])).into_iter().enumerate() {
            assert_within(if T::TYPE == Type::F64 { 1.0 } else { 0.5 }, operator, [columns[0][k], columns[1][k]], got);
        }
    }
}

/// Down each tail until it underflows, and in every binade. Subnormals count, whether or not the driver flushes them.
fn activations<T: Bits>(limits: [f64; 3], tails: [f64; 3]) {
    let mut rng = Rng::with_seed(2);
    let mut cases = Vec::new();
    for (which, tail) in (0..).zip(tails) {
        cases.extend((0..300).map(|k| (which, nearest::<T>(-tail * (f64::from(k) + rng.f64()) / 300.0))));
        cases.extend((0..60).map(|_| (which, nearest::<T>(6.0 * rng.f64()))));
        cases.extend((0..100).map(|_| (which, T::with_bits(rng.u64(..) & T::TYPE.mask()))));
        cases.extend([0, 1, 3, T::TYPE.sign_bit(), T::TYPE.sign_bit() + 5].map(|bits| (which, T::with_bits(bits))));
        cases.extend([f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|x| (which, nearest::<T>(x))));
    }
    let (which, x): (Vec<i32>, Vec<T>) = cases.iter().copied().unzip();
    let [on_driver, interpreted] = [gpu().clone(), interpreter()].map(|device| {
        let which = device.upload(&which).unwrap();
        let x = device.upload(&x).unwrap();
        let which = Expr::from(&which);
        let [sigmoid, gelu, gelu_tanh] = ACTIVATIONS.map(|operator| operator.apply([&x]));
        run::<T>(&device, x.len(), &which.eq(0).select(sigmoid, which.eq(1).select(gelu, gelu_tanh)))
    });
    for (&(which, x), &got) in cases.iter().zip(&on_driver) {
        assert_within(limits[which as usize], ACTIVATIONS[which as usize], [x; 2], got);
    }
    assert_same(&on_driver, &interpreted, |k| format!("{:?}", cases[k]));
}

#[test]
fn the_librarys_functions_are_within_its_limits() {
    library_functions::<f16>();
    library_functions::<bf16>();
    library_functions::<f32>();
    library_functions::<f64>();
}

#[test]
fn activations_keep_their_tails_in_16_bits() {
    activations::<f16>([0.501; 3], [18.0, 6.5, 5.5]);
    activations::<bf16>([0.501; 3], [94.0, 14.0, 10.5]);
}

#[test]
fn activations_keep_their_tails_in_f32() {
    activations::<f32>([2.5, 3.5, 3.5], [105.0, 14.5, 11.0]);
}

#[test]
fn activations_keep_their_tails_in_f64() {
    activations::<f64>([2.5, 3.5, 3.5], [746.0, 38.7, 21.7]);
}
