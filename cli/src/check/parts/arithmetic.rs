//! The exact operations and conversions. Each is a device function, so the same code in plain Rust gives the right result.

use std::fmt::Debug;

use half::f16;
use vulp::prelude::*;
use vulp::{Call, Data};

use super::samples::{self, seeded};
use crate::check::case::{Case, Checked, judge};

const SAMPLES: usize = 2000;

/// A case for a function of three operands of one type. `$rows` gives the operands, and `$applies` says for which of
/// them and which result vulp promises the host's bits.
macro_rules! case {
    ($name:expr, $rows:expr, $applies:expr, |$a:ident, $b:ident, $c:ident: $ty:ident| -> $result:ty $body:block) => {{
        #[device]
        #[allow(unused_variables)]
        fn function($a: $ty, $b: $ty, $c: $ty) -> $result $body

        #[kernel]
        fn apply(operands: &[[$ty; 3]], results: &mut [$result]) {
            let row = operands[global_id()];
            results[global_id()] = function(row[0], row[1], row[2]);
        }

        let name = format!("arithmetic.{}.{}", $name, stringify!($ty));
        Case::new(name, |gpu| compare(gpu, &$rows, $applies, function, |operands, results| apply(operands, results)))
    }};
}

macro_rules! float_cases {
    ($ty:ident) => {
        [
            case!("add", floats(), always, |a, b, c: $ty| -> $ty { a + b }),
            case!("multiply", floats(), always, |a, b, c: $ty| -> $ty { a * b }),
            case!("fma", floats(), always, |a, b, c: $ty| -> $ty { a.mul_add(b, c) }),
            case!("unfused", floats(), always, |a, b, c: $ty| -> [$ty; 2] { [a * b + c, (a + b) - b] }),
            case!("divide", floats(), always, |a, b, c: $ty| -> $ty { a / b }),
            case!("remainder", floats(), always, |a, b, c: $ty| -> $ty { a % b }),
            case!("sqrt", floats(), always, |a, b, c: $ty| -> $ty { a.sqrt() }),
            case!("round", floats(), always, |a, b, c: $ty| -> [$ty; 5] {
                [a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even()]
            }),
            case!("compare", floats(), has_ordered_extremes, |a, b, c: $ty| -> ([bool; 4], [$ty; 3]) {
                ([a < b, a >= b, a == b, a.is_nan()], [a.min(b), a.max(b), a.abs()])
            }),
            case!("truncate", floats(), always, |a, b, c: $ty| -> (i32, u32, i64, u64, u8) {
                (a as i32, a as u32, a as i64, a as u64, a as u8)
            }),
        ]
    };
}

macro_rules! integer_case {
    ($ty:ident) => {
        case!("integer", integers(|bits| bits as $ty), always, |a, b, c: $ty| -> ([$ty; 6], u32, f32, f64) {
            // It is not 0 or −1, for which a division may fail.
            let divisor = b & !1 | 2;
            let shifted = a.wrapping_shl(c as u8 as u32) ^ b.wrapping_shr(c as u8 as u32);
            let results = [a.wrapping_add(b), a.wrapping_mul(b), a / divisor, a % divisor, a.min(b), shifted];
            (results, a.leading_zeros() + 100 * b.count_ones(), a as f32, b as f64)
        })
    };
}

#[allow(clippy::unnecessary_cast, clippy::cast_lossless, reason = "one macro serves every type")]
pub(super) fn cases() -> Vec<Case> {
    let others = [
        case!("widen", floats(), always, |a, b, c: f32| -> (f64, f16) { (f64::from(a), f16::from_f32(a)) }),
        case!("narrow", floats(), always, |a, b, c: f64| -> (f32, f64) { (a as f32, f64::from(b as f32)) }),
        case!("basic", halves(), always, |a, b, c: f16| -> ([f16; 3], f32) { ([a + b, a * b, a / b], a.to_f32()) }),
        integer_case!(i8),
        integer_case!(u16),
        integer_case!(i32),
        integer_case!(u32),
        integer_case!(i64),
        integer_case!(u64),
    ];
    float_cases!(f32).into_iter().chain(float_cases!(f64)).chain(others).collect()
}

fn compare<T: Data + Copy + Debug, R: Data + Copy + Debug>(
    gpu: &Device,
    rows: &[[T; 3]],
    applies: fn([T; 3], R) -> bool,
    on_host: fn(T, T, T) -> R,
    call: for<'a> fn(&'a Buffer<[T; 3]>, &'a mut Buffer<R>) -> Call<'a>,
) -> Checked {
    let operands = gpu.upload(rows)?;
    let mut results = gpu.zeros(rows.len())?;
    gpu.launch(rows.len(), call(&operands, &mut results))?;
    let got = results.to_vec()?;
    let right: Vec<_> = rows.iter().map(|&[a, b, c]| on_host(a, b, c)).collect();

    // `Debug` tells −0 from +0, and prints every NaN alike.
    let is_right = |k: usize| !applies(rows[k], right[k]) || format!("{:?}", got[k]) == format!("{:?}", right[k]);
    judge(rows.len(), is_right, |k| format!("{:?} gives {:?}, and should give {:?}", rows[k], got[k], right[k]))
}

/// The third operand is often what cancels the product of the others, or a zero.
fn floats<T: Float>() -> Vec<[T; 3]> {
    let mut rng = fastrand::Rng::with_seed(2);
    let with_third = |[a, b]: [T; 2]| [a, b, [-(a * b), -T::ZERO, samples::float(&mut rng)][rng.usize(..3)]];
    samples::pairs(SAMPLES).into_iter().map(with_third).collect()
}

fn halves() -> Vec<[f16; 3]> {
    seeded(3, SAMPLES, |rng| [(); 3].map(|()| f16::from_bits(rng.u16(..))))
}

fn integers<T>(cut: fn(u64) -> T) -> Vec<[T; 3]> {
    seeded(4, SAMPLES, |rng| [(); 3].map(|()| cut(samples::integer(rng))))
}

fn always<T, R>(_: [T; 3], _: R) -> bool {
    true
}

/// Rust leaves open which of two zeros is the smaller.
fn has_ordered_extremes<T: Float, R>([a, b, _]: [T; 3], _: R) -> bool {
    a != T::ZERO || b != T::ZERO
}
