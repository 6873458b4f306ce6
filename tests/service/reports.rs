//! A failure names its invocation and its values, alike on the driver and in the interpreter.

use vulp::mlir::{Compiled, Module};
use vulp::pdl::Rules;
use vulp::prelude::*;
use vulp::{Call, Element};

use crate::{alone, both, counting, details, gather, gpu, options};

fn failure(device: &Device, invocations: usize, call: Call<'_>) -> String {
    device.launch(invocations, call).unwrap();
    details(device.sync())
}

#[test]
fn an_index_comes_with_its_length() {
    const LINE: u32 = line!();
    #[kernel]
    fn look_up(from: &[u32], places: &[usize], to: &mut [u32]) {
        let entry = from[places[global_id()]];
        to[global_id()] = [7, 8, 9][entry as usize];
    }

    let _alone = alone();
    for device in both() {
        let from = device.upload(&[0, 1, 2, 40]).unwrap();
        let mut to = device.zeros(700).unwrap();
        for (place, line, values) in [
            (4, 3, "index 4, length 4"),
            ((5 << 32) + 1, 3, "index 21474836481, length 4"),
            (3, 4, "index 40, length 3"),
        ] {
            let mut places = device.zeros(700).unwrap();
            places.write(613, &[place]).unwrap();
            device.launch(700, look_up(&from, &places, &mut to)).unwrap();
            let text = device.sync().unwrap_err().to_string();
            assert!(text.starts_with(&format!("kernel `look_up` failed at {}:{}:", file!(), LINE + line)), "{text}");
            assert!(text.ends_with(&format!(": invocation 613, {values}: index out of bounds")), "{text}");
        }
    }
}

#[test]
fn a_division_comes_with_its_operands() {
    #[kernel]
    fn divide(x: &[i32], y: &[i32], out: &mut [i32]) {
        let i = global_id();
        out[i] = (x[i] / y[i]) + (x[i] as i8 % y[i] as i8) as i32;
    }

    let _alone = alone();
    for device in both() {
        let mut out = device.zeros(2).unwrap();
        for (x, y, right) in [
            (-7, 0, "dividend -7, divisor 0: attempt to divide by zero"),
            (i32::MIN, -1, "dividend -2147483648, divisor -1: attempt to divide with overflow"),
            (250, 256, "dividend -6, divisor 0: attempt to calculate the remainder with a divisor of zero"),
            (128, 255, "dividend -128, divisor -1: attempt to calculate the remainder with overflow"),
        ] {
            let x = device.upload(&[1, x]).unwrap();
            let y = device.upload(&[1, y]).unwrap();
            assert_eq!(failure(&device, 2, divide(&x, &y, &mut out)), format!("invocation 1, {right}"));
        }
    }
}

#[kernel]
fn all_equal<T: Element + PartialEq + std::fmt::Debug>(values: &[T]) {
    assert_eq!(values[global_id()], values[0], "they differ");
}

fn check_sides<T: Element + PartialEq + std::fmt::Debug>(device: &Device, right: T, left: T) {
    let values = device.upload(&[right, right, left]).unwrap();
    let expected = format!("invocation 2, left {left:?}, right {right:?}: they differ");
    assert_eq!(failure(device, 3, all_equal(&values)), expected);
}

#[test]
fn a_comparison_comes_with_both_sides() {
    #[kernel]
    fn in_range(x: f32, limit: f32) {
        assert!(x < limit);
        assert!(x > 0.0 && x != 2.0);
    }

    let _alone = alone();
    for device in both() {
        check_sides(&device, u32::MAX, 5);
        check_sides(&device, i16::MIN, -1);
        check_sides(&device, true, false);
        check_sides(&device, -0.1_f32, f32::INFINITY);
        check_sides(&device, half::f16::ONE, half::f16::from_f32(-2.5));
        let right = "invocation 0, left NaN, right 4.5: assertion failed: x < limit";
        assert_eq!(failure(&device, 1, in_range(f32::NAN, 4.5)), right);
        assert_eq!(failure(&device, 1, in_range(2.0, 4.5)), "invocation 0: assertion failed: x > 0.0 && x != 2.0");
    }
}

#[test]
fn sides_may_have_64_bits() {
    let _alone = alone();
    for device in both() {
        check_sides(&device, u64::MAX, 1 << 40);
        check_sides(&device, i64::MIN, -3);
        check_sides(&device, 1e300, -0.1);
    }
}

#[test]
fn the_values_are_those_of_one_invocations_first_failure() {
    #[kernel]
    fn wander(values: &[u32], rounds: u32, out: &mut [u32]) {
        let id = global_id() as u32;
        let mut sum = 0;
        for round in 0..rounds {
            sum += values[(round * (id + 1)) as usize];
        }
        out[global_id()] = sum / (rounds - 50);
    }

    let _alone = alone();
    for device in both() {
        let values = device.upload(&counting(40)).unwrap();
        let mut out = device.zeros(5000).unwrap();
        let text = failure(&device, 5000, wander(&values, 50, &mut out));
        let id: u32 = text.strip_prefix("invocation ").unwrap().split(',').next().unwrap().parse().unwrap();
        let index = 40_u32.next_multiple_of(id + 1);
        assert_eq!(text, format!("invocation {id}, index {index}, length 40: index out of bounds"));
    }
}

#[test]
fn a_launch_of_several_dispatches_counts_on_and_fails_once() {
    #[kernel]
    fn fail_at(first: u32, second: u32) {
        let id = global_id() as u32;
        assert!(id != first && id != second, "here");
    }

    let _alone = alone();
    let device = gpu();
    let text = failure(&device, 36_000_000, fail_at(17_000_001, 35_999_999));
    assert_eq!(text, "invocation 17000001: here");
}

#[test]
fn rules_meet_a_plain_assertion_and_keep_its_values() {
    let rules = |op: &str| {
        let pattern =
            "%x = operand\n%op = operation \"OP\"(%x : !pdl.value)\nrewrite %op { erase %op }".replace("OP", op);
        Rules::parse(&format!("pdl.pattern : benefit(1) {{ {pattern} }}"), "rules.mlir").unwrap()
    };
    let _alone = alone();
    let run = |op| {
        let device = options().rules(rules(op)).open().unwrap();
        let from = device.upload(&[5]).unwrap();
        let places = device.upload(&[3]).unwrap();
        device.launch(1, gather(&from, &places, &mut device.zeros(1).unwrap())).and_then(|()| device.sync())
    };
    assert_eq!(details(run("other.op")), "invocation 0, index 3, length 1: index out of bounds");
    assert_eq!(run("cf.assert"), Ok(()));
}

const MATRIX: &str = "func.func @at(%m: memref<2x3xi32>, %i: index, %j: index) -> i32 {
    %x = memref.load %m[%i, %j] : memref<2x3xi32>
    return %x : i32
}";

#[test]
fn an_index_into_a_memref_comes_with_its_dimension() {
    let _alone = alone();
    let kernel = Module::parse(MATRIX, "at.mlir").unwrap().main_kernel().unwrap();
    for device in both() {
        let matrix = device.upload(&[0; 6]).unwrap();
        let mut out = device.upload(&[0]).unwrap();
        for (i, j, right) in [(1, -1, "dimension 1, index -1, size 3"), (2, 7, "dimension 0, index 2, size 2")] {
            let call = kernel.call([(&matrix).into(), i.into(), j.into(), (&mut out).into()]).unwrap();
            assert_eq!(failure(&device, 1, call), format!("invocation 0, {right}: index out of bounds"));
        }
    }
}

#[test]
fn an_exported_module_keeps_a_status_of_one_word() {
    let _alone = alone();
    let kernel = Module::parse(MATRIX, "at.mlir").unwrap().main_kernel().unwrap();
    let compiled = Compiled::for_device(&gpu(), &[kernel]).unwrap();
    let layout = serde_json::to_value(compiled.layout()).unwrap();
    let failures = layout["kernels"][0]["failures"].as_array().unwrap();
    assert!(failures.contains(&"kernel `at` failed at at.mlir:2:10: index out of bounds".into()), "{failures:?}");
    let assembly = compiled.assembly();
    let count = |instruction| assembly.matches(instruction).count();
    assert!(count("OpAtomicUMax") == 1 && count("OpAtomicCompareExchange") == 0, "{assembly}");
}

/// Mesa 22 ends an invocation's loops after 65,535 iterations in all.
#[test]
fn a_loop_that_is_cut_short_names_the_kernel_and_stores_no_result() {
    #[device]
    fn scramble(outer: u32, inner: u32) -> u32 {
        let mut state = 1_u32;
        for i in 0..outer {
            for j in 0..inner {
                state = state.wrapping_mul(69_069).wrapping_add(i ^ j);
            }
        }
        state
    }

    #[kernel]
    fn nested(outer: u32, inner: u32, out: &mut [u32]) {
        out[global_id()] = scramble(outer, inner);
    }

    let _alone = alone();
    let device = gpu();
    for (outer, inner) in [(1, 70_000), (300, 300), (70_000, 0)] {
        let mut out = device.upload(&[9; 3]).unwrap();
        device.launch(3, nested(outer, inner, &mut out)).unwrap();
        match device.sync().map_err(|error| error.to_string()) {
            Ok(()) => assert_eq!(out.to_vec().unwrap(), [scramble(outer, inner); 3]),
            Err(text) => {
                assert!(
                    text.starts_with("kernel `nested` failed at") && text.contains("ended this loop early"),
                    "{text}"
                );
                assert_eq!(out.to_vec().unwrap(), [9; 3]);
            }
        }
    }
}
