//! The `native` library against MPFR. With `--nocapture` it prints the errors that the manual lists.

mod common;

use common::native_cases::{FUNCTIONS, Native};
use vulp_compiler::ir::{OpKind, Type};
use vulp_mathlib::native::function;

/// `VULP_TEST_SAMPLES` asks for a longer sweep, and `VULP_TEST_FUNCTIONS` for one of just the functions it lists.
fn check<F: Native>() {
    let count = std::env::var("VULP_TEST_SAMPLES").map_or(10_000, |count| count.parse().unwrap());
    let named = |name: &str| FUNCTIONS.iter().find(|row| row.name == name).expect("no such function");
    let chosen = std::env::var("VULP_TEST_FUNCTIONS").map(|names| names.split(',').map(named).collect::<Vec<_>>());
    for row in chosen.unwrap_or_else(|_| FUNCTIONS.iter().collect()) {
        let cases = row.cases::<F>(count);
        let results: Vec<_> = cases.iter().map(|&case| F::on_host(row, case)).collect();
        println!("{} {} {:.3} ulp", std::any::type_name::<F>(), row.name, row.check(&cases, &results));
    }
}

#[test]
fn f64_functions_are_within_their_limits() {
    check::<f64>();
}

#[test]
fn f32_functions_are_within_their_limit() {
    check::<f32>();
}

#[test]
fn every_inexact_op_has_a_row() {
    let inexact = OpKind::ALL.iter().filter(|op| op.is_inexact()).map(|op| op.c_name().unwrap());
    assert!(inexact.eq(FUNCTIONS.iter().map(|row| row.name)));
}

#[test]
fn bodies_use_nothing_that_vulkan_leaves_loose() {
    use OpKind::*;
    for &op in OpKind::ALL.iter().filter(|op| op.is_inexact()) {
        for body in [Type::F32, Type::F64].map(|ty| function(op, ty).unwrap().unwrap()) {
            for op in body.walk(&body.body) {
                let loose = op.kind.is_inexact() || matches!(op.kind, DivF | Sqrt | Fma);
                assert!(!loose, "`{}` has `{}` at {}", body.name, op.kind.name(), op.span);
            }
        }
    }
}
