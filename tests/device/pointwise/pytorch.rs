//! Every operator in every type, against the values that `scripts/pytorch_values.py` took from PyTorch.

use std::collections::HashSet;
use std::f64::consts::FRAC_2_SQRT_PI;

use half::{bf16, f16};
use vulp::pointwise::{Expr, Operator};
use vulp::{Buffer, Device, ErrorKind, Math};
use vulp_ir::Type;

use super::{Bits, run, try_run, ulp};
use crate::common::{gpu, options};

const TABLE: &str = include_str!("pytorch.txt");

#[derive(Clone)]
struct Case {
    operator: Operator,
    /// Those past its arity are zero.
    operands: [u64; 3],
    /// `None` for a division by zero.
    right: Option<u64>,
}

fn line<T: Bits>(name: &str) -> Option<impl Iterator<Item = &'static str> + use<T>> {
    let start = format!("{} {name} ", std::any::type_name::<T>().rsplit("::").next().unwrap());
    TABLE.lines().find_map(|line| line.strip_prefix(&start)).map(|values| values.split(' '))
}

fn parse(word: &str, ty: Type) -> u64 {
    match ty.is_float() {
        true => u64::from_str_radix(word, 16).unwrap() << (ty.bits() - 4 * word.len() as u32),
        false => word.parse::<i64>().unwrap() as u64 & ty.mask(),
    }
}

fn cases<T: Bits>(operator: Operator) -> Vec<Case> {
    let column = |place| line::<T>(&format!("{}.{place}", operator.arity()));
    let mut columns = [0, 1, 2].map(column);
    let result = if operator.is_test() { Type::I1 } else { T::TYPE };
    let case = |word| Case {
        operator,
        operands: columns.each_mut().map(|column| column.as_mut().map_or(0, |c| parse(c.next().unwrap(), T::TYPE))),
        right: (word != "!").then(|| parse(word, result)),
    };
    line::<T>(&operator.to_string()).unwrap().map(case).collect()
}

fn upload<T: Bits>(device: &Device, cases: &[Case]) -> [Buffer<T>; 3] {
    let column = |place: usize| cases.iter().map(|case| T::with_bits(case.operands[place])).collect::<Vec<_>>();
    [0, 1, 2].map(|place| device.upload(&column(place)).unwrap())
}

fn apply<'a>(operator: Operator, [x, y, z]: [Expr<'a>; 3]) -> Expr<'a> {
    let x = if operator == Operator::Where { !x.logical_not() } else { x };
    operator.apply([x, y, z].into_iter().take(operator.arity()))
}

/// The true result, in the few cases where PyTorch's is not it.
fn correction(operator: Operator, ty: Type, x: f64, pytorchs: f64) -> Option<f64> {
    match operator {
        // MKL's root is an ulp off at times.
        Operator::Sqrt if ty == Type::F64 && (x.sqrt() - pytorchs).abs() == ulp(ty, x.sqrt()) => Some(x.sqrt()),
        // These lose a tiny argument.
        Operator::Erf if ty == Type::BF16 && pytorchs == 0.0 => Some(x * FRAC_2_SQRT_PI),
        Operator::Log1p if pytorchs == 0.0 => Some(x),
        _ => None,
    }
}

/// Whether `got` is PyTorch's result. Any NaN will do for another, but from `abs` and `neg`, which change just the sign.
fn agrees(case: &Case, ty: Type, got: u64) -> bool {
    let operator = case.operator;
    let right = case.right.unwrap();
    // PyTorch negates a bf16 in f32, and makes every NaN the same on the way back.
    let is_on_bits = operator == Operator::Abs || (operator == Operator::Neg && ty != Type::BF16);
    if !ty.is_float() || operator.is_test() || is_on_bits {
        return got == right;
    }
    let [x, got, right] = [case.operands[0], got, right].map(|bits| ty.float(bits));
    let right = correction(operator, ty, x, right).unwrap_or(right);
    if operator.is_exact() || !right.is_finite() {
        return got.to_bits() == right.to_bits() || (got.is_nan() && right.is_nan());
    }
    // This is PyTorch's error as much as vulp's. Its GELUs cancel, and its sigmoid loses the subnormals.
    let slack = match operator {
        Operator::Gelu(_) => ty.epsilon().min(f32::EPSILON.into()) * x.abs(),
        Operator::Sigmoid => ty.smallest_normal(),
        _ => 0.0,
    };
    let limit = if ty.is_short() { 1.0 } else { 2.0 };
    got.is_sign_negative() == right.is_sign_negative() && (got - right).abs() <= limit * ulp(ty, right) + slack
}

#[track_caller]
fn assert_agree<T: Bits>(cases: &[Case], got: impl IntoIterator<Item = u64>) {
    let describe = |(case, got): (&Case, u64)| {
        let [got, right] = [got, case.right.unwrap()].map(T::with_bits);
        let operands = &case.operands.map(T::with_bits)[..case.operator.arity()];
        format!("{} of {operands:?} in {} gave {got:?}, not {right:?}", case.operator, T::TYPE)
    };
    let wrong: Vec<_> =
        cases.iter().zip(got).filter(|&(case, got)| !agrees(case, T::TYPE, got)).map(describe).collect();
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong[..wrong.len().min(20)].join("\n"));
}

fn each_operator_in_the_interpreter<T: Bits>() {
    let device = options().device("interp").math(Math::Native).open().unwrap();
    let mut all = Vec::new();
    let mut got = Vec::new();
    for operator in Operator::all() {
        let is_pytorchs = line::<T>(&operator.to_string()).is_some();
        assert_eq!(operator.supports::<T>(), is_pytorchs, "{operator} in {}", T::TYPE);
        let evaluate = |cases: &[Case]| -> Result<Vec<u64>, vulp::Error> {
            let operands = upload::<T>(&device, cases);
            let expression = apply(operator, operands.each_ref().map(Expr::from));
            Ok(match operator.is_test() {
                true => try_run(&device, cases.len(), &expression)?.into_iter().map(bool::bits).collect(),
                false => try_run(&device, cases.len(), &expression)?.into_iter().map(T::bits).collect(),
            })
        };
        if !is_pytorchs {
            assert_eq!(evaluate(&[]).unwrap_err().kind(), ErrorKind::Unsupported, "{operator} in {}", T::TYPE);
            continue;
        }
        let (cases, by_zero): (Vec<_>, Vec<_>) =
            cases::<T>(operator).into_iter().partition(|case| case.right.is_some());
        for case in by_zero {
            let error = evaluate(&[case]).unwrap_err().to_string();
            assert!(error.ends_with(&format!("divisor 0: integer division by zero in `{operator}`")), "{error}");
        }
        got.extend(evaluate(&cases).unwrap());
        all.extend(cases);
    }
    assert_agree::<T>(&all, got);
}

/// One kernel has them all, and each element names the one that it wants.
fn exact_operators_on_the_driver<T: Bits>(device: &Device, operators: &[Operator]) {
    let ty = T::TYPE;
    let is_due = |case: &Case| case.right.is_some();
    let cases: Vec<_> = operators.iter().flat_map(|&operator| cases::<T>(operator)).filter(is_due).collect();
    let number = |operator| operators.iter().position(|&other| other == operator).unwrap() as i32;
    let wanted = device.upload(&cases.iter().map(|case| number(case.operator)).collect::<Vec<_>>()).unwrap();
    let [x, y, z] = upload::<T>(device, &cases);
    let [zero, one] = [0, 1].map(|bits| Expr::from(T::with_bits(bits)));

    let all = operators.iter().fold(zero.clone(), |others, &operator| {
        let is_wanted = Expr::from(&wanted).eq(number(operator));
        let divides = ty.is_integer() && matches!(operator, Operator::Div(_) | Operator::Fmod | Operator::Remainder);
        let y = if divides { is_wanted.select(&y, &one) } else { Expr::from(&y) };
        let result = apply(operator, [Expr::from(&x), y, Expr::from(&z)]);
        is_wanted.select(if operator.is_test() { result.select(&one, &zero) } else { result }, others)
    });
    assert_agree::<T>(&cases, run(device, cases.len(), &all).into_iter().map(T::bits));
}

macro_rules! in_each_type {
    ($($module:ident: $ty:ty),*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn the_interpreter_agrees_on_every_operator() {
                each_operator_in_the_interpreter::<$ty>();
            }

            #[test]
            fn the_driver_agrees_on_the_exact_ones() {
                let is_exact = |operator: &Operator| operator.is_exact() || !<$ty>::TYPE.is_float();
                let operators: Vec<_> = Operator::table::<$ty>().filter(is_exact).collect();
                exact_operators_on_the_driver::<$ty>(gpu(), &operators);
            }
        }
    )*};
}

in_each_type!(in_f16: f16, in_bf16: bf16, in_f32: f32, in_f64: f64, in_i32: i32, in_i64: i64, in_bool: bool);

#[test]
fn the_list_is_the_tables() {
    let names = TABLE.lines().filter_map(|line| line.split(' ').nth(1)).filter(|name| name.starts_with("aten."));
    let listed: HashSet<Operator> = names.map(|name| name.parse().unwrap()).collect();
    assert_eq!((listed.len(), &listed), (Operator::all().count(), &Operator::all().collect()));
    assert!(Operator::all().all(|operator| operator.to_string().split('.').nth(1) == Some(operator.name())));
    assert_eq!([Operator::table::<u32>().count(), Operator::table::<i16>().count()], [0, 0]);
}
