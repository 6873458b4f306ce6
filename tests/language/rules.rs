//! Rust kernels, as PDL rules and the optimiser leave them.

use vulp::pdl::Rules;
use vulp::prelude::*;
use vulp::{ErrorKind, Float64};

use crate::common::{gpu, options};

#[kernel]
fn sine_plus(x: &[f32], offset: f32, y: &mut [f32]) {
    let i = global_id();
    y[i] = x[i].sin() + offset;
}

/// Turns each sum of floats into the op that the closure `replace` makes.
fn sums_become(op: &'static str) -> Rules {
    let text = "pdl.pattern @sum : benefit(1) {
        %x = operands
        %type = type
        %sum = operation \"arith.addf\"(%x : !pdl.range<value>) -> (%type : !pdl.type)
        rewrite %sum with \"replace\"(%x, %type : !pdl.range<value>, !pdl.type)
    }";
    Rules::parse(text, "rules.mlir").unwrap().rewrite("replace", move |program, arguments| {
        let new = program.create(op, &arguments[1..2], &[], &arguments[2..])?;
        program.replace(&arguments[0], &program.results(&new)).map(|()| Vec::new())
    })
}

#[test]
fn rules_change_the_kernel_but_not_the_math_library_and_are_in_the_cache_key() {
    let cache = tempfile::tempdir().unwrap();
    for choice in ["0", "interp"] {
        let run = |rules: Option<Rules>| {
            let options = options().device(choice).cache_dir(cache.path());
            let device = rules.into_iter().fold(options, vulp::DeviceOptions::rules).open().unwrap();
            let x = device.upload(&[1.0]).unwrap();
            let mut y = device.zeros(1).unwrap();
            device.launch(1, sine_plus(&x, 4.0, &mut y)).map(|()| y.to_vec().unwrap()[0])
        };
        let sine = 1.0_f32.sin();
        for (rules, right) in [
            (None, sine + 4.0),
            (Some(sums_become("arith.subf")), sine - 4.0),
            (Some(sums_become("arith.mulf")), sine * 4.0),
        ] {
            assert!((run(rules).unwrap() - right).abs() < 1e-5, "{right}");
        }
        for (op, reason) in [
            ("arith.addi", "`@sum` (rules.mlir:1:1), the program is invalid"),
            ("other.op", "which a kernel cannot have"),
        ] {
            let error = run(Some(sums_become(op))).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Compile
                    && error.to_string().contains(reason)
                    && error.to_string().contains("rules.rs:"),
                "{error}"
            );
        }
    }
}

#[kernel]
fn sine<T: Float>(x: &[T], y: &mut [T]) {
    let i = global_id();
    y[i] = x[i].sin();
}

#[kernel]
fn sine_times_cosine<T: Float>(x: &[T], y: &mut [T]) {
    let i = global_id();
    y[i] = x[i].sin() * x[i].cos();
}

/// It compiles for the interpreter, since the repairs of a driver's faults may have the same instructions.
fn assert_reduction_is_shared<T: Float + vulp::Element>(float64: Float64) {
    let device = options().device("interp").float64(float64).open().unwrap();
    let x = device.zeros::<T>(1).unwrap();
    let mut y = device.zeros::<T>(1).unwrap();
    // Only the reduction of a huge argument shifts to the right. Without f64 a software FMA does too, but it multiplies
    // no integers.
    let mark = if float64 == Float64::Hardware { "OpShiftRightLogical" } else { "OpIMul" };
    let count = |spirv: String| spirv.matches(mark).count();
    let alone = count(device.inspect(sine(&x, &mut y)).unwrap().spirv);
    assert!(alone > 0);
    assert_eq!(count(device.inspect(sine_times_cosine(&x, &mut y)).unwrap().spirv), alone);
}

#[test]
fn sine_and_cosine_share_their_argument_reduction() {
    assert_reduction_is_shared::<f32>(Float64::Hardware);
    assert_reduction_is_shared::<f64>(Float64::Hardware);
    // Emulated f64 arithmetic both shifts and multiplies, so only f32 shows anything there.
    assert_reduction_is_shared::<f32>(Float64::Emulated);
}

#[kernel]
fn proven(n: i32, y: &mut [i32]) {
    let i = global_id();
    let squares = [0, 1, 4, 9, 16, 25, 36, 49];
    if i < y.len() {
        let divisor = n.clamp(-9, -2);
        let position = (n % 4 + 3) as usize;
        y[i] = squares[position] + n / divisor + if n > 0 && n < 8 { squares[n as usize] / n } else { 0 };
    }
}

#[test]
fn ranges_remove_the_checks_and_fix_ups_that_they_prove_needless() {
    let mut y = gpu().zeros(1).unwrap();
    let spirv = gpu().inspect(proven(0, &mut y)).unwrap().spirv;
    // A kernel that can fail reports it with an atomic. A guarded division looks for the smallest integer.
    assert!(!spirv.contains("OpAtomic") && !spirv.contains(" 2147483648"), "{spirv}");
    for (n, right) in [(i32::MIN, 9 + i32::MIN / -9), (-3, 1), (6, 25 - 3 + 6)] {
        gpu().launch(3, proven(n, &mut y)).unwrap();
        assert_eq!(y.to_vec().unwrap(), [right]);
    }
}
