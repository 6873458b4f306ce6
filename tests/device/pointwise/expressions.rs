//! What becomes of an expression: its kernel, its numbers, its limits and its errors.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use half::{bf16, f16};
use vulp::pdl::Rules;
use vulp::pointwise::{Expr, Operator};
use vulp::{Device, ErrorKind};

use super::{run, try_run};
use crate::common::{both, gpu, interpreter, options};

#[test]
fn an_expression_gives_what_rust_does_at_any_length() {
    for device in both() {
        for len in [0, 1, 1009] {
            let values: Vec<f32> = (0..len).map(|k| (k as f32 - 500.0) / 7.0).collect();
            let x = device.upload(&values).unwrap();
            let mut y = device.upload(&vec![0.1_f32; len]).unwrap();
            let scaled = Expr::from(&x) * 0.3 - 1;
            let update = Expr::output::<f32>() + (scaled.gt(-9) & !scaled.ge(2)).select(&scaled / 3, -scaled.abs());
            device.launch(len, update.call(&mut y).unwrap()).unwrap();
            let right = values
                .iter()
                .map(|x| x * 0.3 - 1.0)
                .map(|s| 0.1 + if s > -9.0 && s < 2.0 { s / 3.0 } else { -s.abs() });
            assert_eq!(y.to_vec().unwrap(), right.collect::<Vec<_>>());
        }
    }
}

#[test]
fn each_buffer_is_read_once_and_each_part_is_computed_once() {
    let device = interpreter();
    let x = device.upload(&[0.5_f32]).unwrap();
    let mut y = device.zeros::<f32>(1).unwrap();
    let expression = Expr::from(&x).exp() * Expr::from(&x).exp() + &x;
    let listing = device.inspect(expression.call(&mut y).unwrap()).unwrap().mlir;
    assert_eq!(["memref.load", "math.exp", "memref.store"].map(|op| listing.matches(op).count()), [1; 3], "{listing}");

    // As a tree, it would have 2^100 leaves.
    let doubled = (0..100).fold(Expr::from(&x), |sum, _| &sum + &sum);
    assert_eq!(run::<f32>(&device, 1, &doubled), [2_f32.powi(99)]);
}

/// A rule that never applies, and counts the sums in each kernel whose IR is built.
fn counting_rules(sums: Arc<AtomicUsize>) -> Rules {
    let text = "pdl.pattern @sum : benefit(1) {
        %x = operands
        %type = type
        %sum = operation \"arith.addf\"(%x : !pdl.range<value>) -> (%type : !pdl.type)
        apply_native_constraint \"count\"(%sum : !pdl.operation)
        rewrite %sum { erase %sum }
    }";
    Rules::parse(text, "rules.mlir").unwrap().constraint("count", move |_, _| {
        sums.fetch_add(1, Ordering::Relaxed);
        false
    })
}

#[test]
fn other_numbers_and_buffers_are_the_same_kernel() {
    let builds = Arc::new(AtomicUsize::new(0));
    let device = options().device("interp").rules(counting_rules(builds.clone())).open().unwrap();
    for (value, factor, offset) in [(1.0, 2.0, 3.0), (4.0, 5.0, 5.0), (6.0, 0.0, 1.0)] {
        let x = device.upload(&[value]).unwrap();
        assert_eq!(run::<f64>(&device, 1, &(Expr::from(&x) * factor + offset)), [value * factor + offset]);
        assert_eq!(builds.load(Ordering::Relaxed), 1);
    }
    let x = device.upload(&[1.0]).unwrap();
    assert_eq!(run::<f64>(&device, 1, &((Expr::from(&x) + 2.0) * 3.0)), [9.0]);
    assert_eq!(builds.load(Ordering::Relaxed), 2);
}

#[test]
fn expressions_of_one_form_in_other_types_are_other_kernels() {
    let device = interpreter();
    let mut whole = device.upload(&[3_i32]).unwrap();
    let mut real = device.upload(&[3_f32]).unwrap();
    device.launch(1, (-Expr::output::<i32>()).call(&mut whole).unwrap()).unwrap();
    device.launch(1, (-Expr::output::<f32>()).call(&mut real).unwrap()).unwrap();
    assert_eq!((whole.to_vec().unwrap(), real.to_vec().unwrap()), (vec![-3], vec![-3.0]));
}

#[test]
fn a_number_is_rounded_once_to_the_others_type() {
    let device = interpreter();
    let single = device.upload(&[0_f32]).unwrap();
    let long = device.upload(&[0_i64]).unwrap();
    let past_a_tie = (1_i64 << 60) + (1 << 36) + 1;
    assert_eq!(run::<f32>(&device, 1, &(Expr::from(&single) - -past_a_tie)), [past_a_tie as f32]);
    assert_eq!(run::<i64>(&device, 1, &(Expr::from(-3_i8) + &long + u32::MAX)), [i64::from(u32::MAX) - 3]);
    assert_eq!(run::<f16>(&device, 1, &Expr::from(1.000_488_281_250_909_5)), [f16::from_f32(1.000_976_6)]);
    assert_eq!(run::<f32>(&device, 1, &Expr::from(&long).eq(0).select(0.5_f32, 2)), [0.5]);
}

#[test]
fn a_slope_that_is_a_number_stays_in_f32() {
    let device = interpreter();
    let values: Vec<_> = (1..200).map(|k| bf16::from_f32(-k as f32)).collect();
    let right: Vec<_> = values.iter().map(|x| bf16::from_f32(x.to_f32() * 0.01)).collect();
    assert_ne!(right, values.iter().map(|&x| x * bf16::from_f32(0.01)).collect::<Vec<_>>());
    assert_eq!(
        run::<bf16>(&device, values.len(), &Expr::from(&device.upload(&values).unwrap()).leaky_relu(0.01)),
        right
    );
}

/// The numbers are past any device's push constants.
#[test]
fn the_driver_takes_a_long_polynomial() {
    let x = gpu().upload(&[3_i32, -1]).unwrap();
    let horner = (1..=100).fold(Expr::from(0), |sum, k| sum * &x + k);
    let right = [3, -1].map(|x| (1..=100).fold(0_i32, |sum, k| sum.wrapping_mul(x).wrapping_add(k)));
    assert_eq!(run::<i32>(gpu(), 2, &horner), right);
}

#[test]
fn past_a_thousand_operators_it_is_refused_on_a_small_stack() {
    let check = || {
        let device = interpreter();
        let x = device.upload(&[0_i32]).unwrap();
        let chain = |len| (0..len).fold(Expr::from(&x), |sum, _| sum + 1);
        assert_eq!(run::<i32>(&device, 1, &chain(1000)), [1000]);
        for too_large in [chain(1001), chain(200_000), chain(500) + chain(500)] {
            let error = try_run::<i32>(&device, 1, &too_large).unwrap_err();
            assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("1000 operators"), "{error}");
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_division_by_zero_names_its_line() {
    let device = options().open().unwrap();
    let x = device.upload(&[6, -7]).unwrap();
    let y = device.upload(&[3, 0]).unwrap();
    for (quotient, line) in [
        (Expr::from(&x).div_floor(&y), line!()), // The same form,
        (Expr::from(&x).div_floor(&y), line!()), // in two places.
    ] {
        let error = try_run::<i32>(&device, 2, &quotient).unwrap_err();
        let text = error.to_string();
        let end = "invocation 1, dividend -7, divisor 0: integer division by zero in `aten.div.floor`";
        assert_eq!(error.kind(), ErrorKind::KernelFailed);
        assert!(text.contains(&format!("expressions.rs:{line}:")) && text.ends_with(end), "{text}");
    }
}

#[test]
fn mistakes_are_reported_by_the_call() {
    let device: Device = interpreter();
    let other: Device = interpreter();
    let real = device.zeros::<f32>(2).unwrap();
    let whole = device.zeros::<i32>(2).unwrap();
    let longer = device.zeros::<i32>(3).unwrap();
    let unsigned = device.zeros::<u32>(2).unwrap();
    let foreign = other.zeros::<i32>(2).unwrap();
    let outside = longer.slice(2..4);
    let x = Expr::from(&real);
    let n = Expr::from(&whole);
    let cases = [
        ((&n + &x).abs(), "operand 2 of `aten.add` must be i32, but is f32"),
        (&n * 0.5, "operand 2 of `aten.mul` must be i32, but is the number 0.5"),
        (&n + u32::MAX, "must be i32, but is the number 4294967295"),
        (n.select(&n, 1), "operand 1 of `aten.where` must be bool, but is i32"),
        (n.erf(), "`aten.erf` is unsupported for i32. It takes f16, bf16, f32, f64"),
        (-Expr::from(&unsigned), "`aten.neg` is unsupported for u32"),
        (Operator::Pow.apply([&n]), "`aten.pow` takes 2 operands, not 1"),
        (n.lt(1), "the expression is bool, but its output holds i32"),
        (Expr::output::<f32>().isnan().select(&n, 0), "`Expr::output` takes it for f32, but it holds i32"),
        (&n + &longer, "its output has 2 elements and an input has 3"),
        (&n + &*outside, "the range 2..4 is not inside"),
        (&n + &foreign, "a `Device` that did not make it"),
    ];
    for (expression, part) in cases {
        let error = try_run::<i32>(&device, 2, &expression).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
}
