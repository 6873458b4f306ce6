//! The modes of f64, and 64-bit integers in words, against the host's own arithmetic.

use vulp::__private::trace_kernel;
use vulp::prelude::*;
use vulp::{Float64, Math};
use vulp_compiler::{LaunchShape, Target, spirv};
use vulp_ir::eval::{self, Argument};
use vulp_ir::verify;

use crate::common::{Mathlib, apply, assert_same, gpu, options};
use crate::samples;

const RESULTS: usize = 12;

/// An op of each kind that is emulated.
#[device]
fn everything(a: f64, b: f64) -> [f64; RESULTS] {
    let whole = a as i64;
    let mut sum = 0_i64;
    for k in whole..whole.saturating_add((b.to_bits() & 3) as i64) {
        sum = sum.wrapping_mul(k) ^ k >> (k & 63);
    }
    let divisor = (b as i64).clamp(-1 << 40, 1 << 50) & !1 | 2;
    [
        a + b,
        a - b,
        a * b,
        a / b,
        a.abs().sqrt(),
        a.floor() - b.round_ties_even(),
        if a < b { -a } else { b.trunc() },
        (a as f32).to_bits() as f64,
        (a as u64 as f32) as f64,
        (whole / divisor) as f64,
        (whole as u64 % divisor as u64) as f64,
        sum as f64,
    ]
}

#[kernel]
fn map(a: &[f64], b: &[f64], out: &mut [f64]) {
    let i = global_id();
    let results = everything(a[global_id()], b[global_id()]);
    for k in 0..RESULTS {
        out[i * RESULTS + k] = results[k];
    }
}

/// Subnormals included.
fn operands(count: usize) -> [Vec<f64>; 2] {
    let mut rows = samples::rows::<f64>(2);
    rows.truncate(count);
    rows.extend([1e-310, -5e-324, 1e-40].into_iter().flat_map(|tiny| [vec![tiny, 0.75], vec![3e-308, tiny]]));
    samples::columns(&rows).try_into().unwrap()
}

fn check(got: &[f64], [a, b]: &[Vec<f64>; 2]) {
    let right: Vec<f64> = a.iter().zip(b).flat_map(|(&a, &b)| everything(a, b)).collect();
    // A NaN's bits are not specified.
    let is_judged = |k: &usize| k % RESULTS != 7 || !a[k / RESULTS].is_nan();
    let judged: Vec<_> = (0..right.len()).filter(is_judged).collect();
    let [got, right] = [got, &right].map(|all| judged.iter().map(|&k| all[k]).collect::<Vec<_>>());
    assert_same(&got, &right, |k| {
        format!("result {} for {:e}, {:e}", judged[k] % RESULTS, a[judged[k] / RESULTS], b[judged[k] / RESULTS])
    });
}

#[test]
fn emulation_gives_the_hosts_bits() {
    let device = options().float64(Float64::Emulated).open().unwrap();
    let columns = operands(usize::MAX);
    let [a, b] = columns.each_ref().map(|column| device.upload(column).unwrap());
    let count = columns[0].len();
    let mut out = device.zeros(count * RESULTS).unwrap();
    device.launch(count, map(&a, &b, &mut out)).unwrap();
    check(&out.to_vec().unwrap(), &columns);
}

#[test]
fn vectors_of_f64_are_valid_whichever_types_a_device_lacks() {
    fn twin() {
        use vulp::__private::{buffer_parameter, index, read, write};
        let from = buffer_parameter::<[f64; 4]>();
        let to = buffer_parameter::<[f64; 4]>();
        let i = global_id::trace();
        write(index(to, i), read(index(from, i)));
    }
    for (float64, int64) in [(true, true), (true, false), (false, true), (false, false)] {
        let target = Target::FAULTLESS.with(|own| {
            own.features.float64 = float64;
            own.features.int64 = int64;
            own.options.emulates = true;
            own.tuning.vector_access = true;
        });
        let compiled =
            vulp_compiler::compile(&trace_kernel("copy", twin).unwrap().0, LaunchShape::default(), &target, &Mathlib);
        let words = compiled.unwrap().words;
        spirv::validate(&words).unwrap();
        assert_eq!(spirv::disassemble(&words).contains("ArrayStride 16"), float64 || int64);
    }
}

fn in_mode(mode: Float64) -> [Device; 2] {
    [options(), options().device("interp")].map(|options| options.math(Math::Native).float64(mode).open().unwrap())
}

type Binary = fn(f64, f64) -> f64;

const OPERATIONS: [(&str, Binary); 4] = [
    ("arith.addf", |a, b| a + b),
    ("arith.subf", |a, b| a - b),
    ("arith.mulf", |a, b| a * b),
    ("arith.divf", |a, b| a / b),
];

/// Pairs from 2^−30 to 2^30, some near each other or a power of two, and every pair of zeros, ones, infinities and NaN.
fn moderate_operands() -> [Vec<f64>; 2] {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut pair = |_| {
        let [near_one, other] = [rng.i32(-50..0), 0].map(|exponent| 1.0 + (rng.f64() - 0.5) * 2f64.powi(exponent));
        let a = [near_one, other][rng.usize(..2)].copysign(rng.f64() - 0.5) * 2f64.powi(rng.i32(-30..30));
        vec![a, if rng.bool() { a * near_one } else { other * 2f64.powi(rng.i32(-30..30)) }]
    };
    let specials = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let rows = (0..5000).map(&mut pair).chain(specials.into_iter().flat_map(|a| specials.map(|b| vec![a, b])));
    samples::columns(&rows.collect::<Vec<_>>()).try_into().unwrap()
}

#[test]
fn double_float_keeps_45_bits_or_more() {
    let columns = moderate_operands();
    let others: [(&str, Binary); 3] = [("sqrt", |a, _| a.sqrt()), ("fabs", |a, _| a.abs()), ("atan", |a, _| a.atan())];
    for device in in_mode(Float64::DoubleFloat) {
        for (place, (name, reference)) in OPERATIONS.into_iter().chain(others).enumerate() {
            let got = apply::<f64, f64>(&device, name, &columns[..if place < 4 { 2 } else { 1 }]);
            let mut worst = 0_f64;
            for ((&a, &b), got) in columns[0].iter().zip(&columns[1]).zip(got) {
                // The operands themselves lose bits, which a sum that cancels lays bare.
                let right = reference(a, b);
                let size = if place < 2 { a.abs().max(b.abs()) } else { reference(a, b).abs() };
                if size.is_normal() && right.is_finite() {
                    assert!(
                        (got - right).abs() <= size * 2f64.powi(-45),
                        "{name}({a:e}, {b:e}) gave {got:e} on {device:?}"
                    );
                    worst = worst.max((got - right).abs() / size);
                } else {
                    assert_same(&[got], &[right], |_| format!("{name}({a}, {b}) on {device:?}"));
                }
            }
            println!("{name}: 2^{:.1}", worst.log2());
            assert!(worst > 2f64.powi(-52), "{name} was computed in f64");
        }
    }
}

#[test]
fn narrowing_gives_what_f32_gives() {
    let columns = moderate_operands();
    let narrow = |x: f64| f64::from(x as f32);
    let exp: (&str, Binary) = ("exp", |a, _| vulp::math::exp(a as f32).into());
    for device in in_mode(Float64::F32) {
        for (place, (name, reference)) in OPERATIONS.into_iter().chain([exp]).enumerate() {
            let got = apply::<f64, f64>(&device, name, &columns[..if place < 4 { 2 } else { 1 }]);
            let right = columns[0].iter().zip(&columns[1]).map(|(&a, &b)| narrow(reference(narrow(a), narrow(b))));
            let right = Vec::from_iter(right);
            assert_same(&got, &right, |k| format!("{name}, case {k}, on {device:?}"));
        }
    }
}

#[test]
fn reduced_values_pass_through_parameters_loops_and_tables() {
    const STEPS: [f64; 3] = [0.1, 0.2, 0.7];

    #[device]
    fn count_up(limit: f64, mut x: f64) -> f64 {
        let mut k = 0_usize;
        while x < limit {
            x = x.mul_add(1.0, if k > 50 { -(-0.5_f32 as f64) } else { STEPS[k % 3] });
            k += 1;
        }
        x + k as f64
    }

    #[kernel]
    fn run(limit: f64, x: &mut [f64]) {
        x[global_id()] = count_up(limit, x[global_id()]);
    }

    for (mode, tolerance) in [(Float64::DoubleFloat, 1e-12), (Float64::F32, 1e-4)] {
        for device in in_mode(mode) {
            let mut x = device.upload(&[0.01, 15.02, 30.0]).unwrap();
            device.launch(3, run(20.05, &mut x)).unwrap();
            for (got, start) in x.to_vec().unwrap().into_iter().zip([0.01, 15.02, 30.0]) {
                assert!((got - count_up(20.05, start)).abs() < tolerance, "{got} from {start} on {device:?}");
            }
        }
    }
}

#[test]
fn the_default_is_the_hardware_if_there_is_any() {
    assert_eq!(gpu().float64(), if gpu().info().float64 { Float64::Hardware } else { Float64::Emulated });
}

mod no_driver {
    use super::*;

    /// The coordinates of a launch past 2^31 invocations are 64-bit, on any device.
    #[test]
    fn a_huge_grid_compiles_with_64_bit_integers_or_without() {
        fn twin() {
            use vulp::__private::{buffer_parameter, index, write};
            let points = buffer_parameter::<(usize, usize, usize)>();
            _ = write(index(points, global_id::trace()), vulp::global_id_3d::trace());
        }

        let kernel = trace_kernel("number", twin).unwrap().0;
        for int64 in [false, true] {
            let target = Target::FAULTLESS.with(|own| {
                own.features.int64 = int64;
                own.options.emulates = true;
                own.options.explains_failures = true;
            });
            let shape = LaunchShape { wide: true, ..LaunchShape::default() };
            let compiled = vulp_compiler::compile(&kernel, shape, &target, &Mathlib).unwrap();
            spirv::validate(&compiled.words).unwrap();
            assert!(compiled.layout.group_shape.is_some());
            assert_eq!(spirv::disassemble(&compiled.words).contains("OpCapability Int64"), int64);
        }
    }

    /// No driver here has f64 without 64-bit integers, so the interpreter runs what would be emitted.
    #[test]
    fn a_device_gets_no_type_that_it_lacks() {
        fn twin() {
            use vulp::__private::{buffer_parameter, index, literal, read, write};
            let a = buffer_parameter::<f64>();
            let b = buffer_parameter::<f64>();
            let out = buffer_parameter::<f64>();
            let i = global_id::trace();
            let results = everything::trace(read(index(a, i)), read(index(b, i)));
            (0..RESULTS).for_each(|k| {
                _ = write(index(out, i * literal(RESULTS) + literal(k)), read(index(results, literal(k))))
            });
        }

        let kernel = trace_kernel("map", twin).unwrap().0;
        let columns = operands(2000);
        for (float64, int64) in [(true, false), (false, false), (false, true)] {
            let target = Target::FAULTLESS.with(|own| {
                own.features.float64 = float64;
                own.features.int64 = int64;
                own.options.emulates = true;
            });
            let shape = LaunchShape { wide: true, ..LaunchShape::default() };
            let lowered = vulp_compiler::lower(&kernel, shape, &target, &Mathlib).unwrap();
            verify(&lowered.clone().into()).unwrap();
            let words = spirv::emit(&[("main", &lowered)], &target).unwrap().0;
            spirv::validate(&words).unwrap();
            let text = spirv::disassemble(&words);
            assert_eq!([text.contains("OpCapability Float64"), text.contains("OpCapability Int64")], [float64, int64]);

            let mut out = vec![0.0; columns[0].len() * RESULTS];
            let [a, b] = columns.each_ref().map(|column| Argument::Read(bytemuck::cast_slice(column)));
            eval::launch(
                &lowered,
                columns[0].len() as u64,
                &mut [a, b, Argument::Write(bytemuck::cast_slice_mut(&mut out))],
            )
            .unwrap();
            check(&out, &columns);
        }
    }
}
