use crate::{assert_fails, line, output};

#[test]
fn lists_in_and_one_result_a_line_out() {
    let cases = [
        ("eval pow -2,0.5,inf 3,2,-1 --type f32", "-8.0 0.25 0.0"),
        ("eval --type f32 math.powf 2,3 2", "4.0 9.0"),
        ("eval sqrt -inf,-0,2", "nan -0.0 1.4142135623730951"),
        ("eval fma -2 3,4 -1 --device interp --math libclc", "-7.0 -9.0"),
        ("eval rint 2.5,-0.5,1e300", "2.0 -0.0 1e300"),
        ("eval tgamma 5,-0 --math native", "24.0 -inf"),
        ("eval fabs 1.0004882812509095,-65519.9,nan --type f16", "1.0009766 65504.0 nan"),
        ("eval arith.muli 300 -300,2 --type i16", "-24464 600"),
        ("eval exp2 3 --type f32 --math device", "8.0"),
        ("eval arith.divsi -9223372036854775808,7 -1,0 --type i64", "-9223372036854775808 7"),
    ];
    for (command, results) in cases {
        assert_eq!(output(&mut line(command)), results.replace(' ', "\n") + "\n", "{command}");
    }
}

/// Inputs on which other GPU stacks have been reported wrong, with the right value and the limit in ulp.
#[test]
fn faults_of_other_stacks_are_absent() {
    let exact = [
        ("tanh 45 --type f32", "1.0"),
        ("math.ceil -0.25 --type f32", "-0.0"),
        ("math.roundeven 0.5 --type f32", "0.0"),
        ("math.isnan nan --type f32", "true"),
        ("math.ctlz 0 --type i32", "32"),
        ("arith.remf 25152 39040 --type f32", "25152.0"),
        ("arith.mulf 1.5 1.0078125 --type bf16", "1.515625"),
        ("arith.ceildivsi -128 7 --type i8", "-18"),
        ("arith.remsi -1 768 --type i32", "-1"),
    ];
    for (case, right) in exact {
        assert_eq!(output(&mut line(&format!("eval {case}"))).trim(), right, "{case}");
    }
    let inexact = [
        ("asinh -8e23 --type f32", -55.732044, 4.0),
        ("pow -2 3 --type f32", -8.0, 16.0),
        ("expm1 1e-8 --type f32", 1e-8, 3.0),
        ("erf 3e-12 --type f32", 3.3851374e-12, 16.0),
        ("sin 1e-7 --type f32", 1e-7, 4.0),
        ("exp 1e-6", 1.0000010000005_f64, 3.0),
    ];
    for (case, right, limit) in inexact {
        let got: f64 = output(&mut line(&format!("eval {case}"))).trim().parse().unwrap();
        let epsilon = if case.ends_with("f32") { f32::EPSILON.into() } else { f64::EPSILON };
        assert!((got - right).abs() <= limit * epsilon * right.abs().log2().floor().exp2(), "{case} gave {got}");
    }
}

#[test]
fn wrong_usage_is_status_2_and_failed_work_status_1() {
    assert_fails(&mut line("eval aten.neg -65520 --type f16"), 2, "not a value of f16");
    let cases = [
        ("eval sine 1", 2, "there is no operation `sine`"),
        ("eval pow 1", 2, "`pow` takes 2 inputs, not 1"),
        ("eval sin 1,x,3", 2, r#"item 2 of "1,x,3" is "x", which is not a value of f64"#),
        ("eval sin 1,,3", 2, "item 2"),
        ("eval math.absi 1.5 --type i32", 2, r#""1.5", which is not a value of i32"#),
        ("eval sin 1 --type i32", 2, "`sin` does not take i32"),
        ("eval sin 1 --fast", 2, "unexpected argument `--fast`"),
        ("eval sin 1 --math fast", 2, "expected `libclc`, `native` or `device`"),
        ("eval pow 1,2 1,2,3", 1, "must have one shape, but have [2] and [3]"),
        ("eval sin absent.npy", 1, "cannot read absent.npy"),
        ("eval math.absi 128 --type i8", 2, "is not a value of i8"),
        ("eval sin 1 -o absent/out.npy", 1, "cannot write absent/out.npy"),
    ];
    for (command, status, part) in cases {
        assert_fails(&mut line(command), status, part);
    }
}

/// The results are PyTorch's, but for the last, where its `1 + erf` has cancelled.
#[test]
fn pointwise_operators_go_by_their_aten_names() {
    let cases = [
        ("aten.neg 0,-1.5,nan --type bf16", "-0.0 1.5 nan"),
        ("aten.div.floor -7,7 2 --type i64", "-4 3"),
        ("aten.div.floor 1,-0,1 0.1,3,-0 --device interp", "9.0 -0.0 -inf"),
        ("aten.clamp_min -2,3,nan,1 0,0,0,nan --type f16 --device interp", "0.0 3.0 nan nan"),
        ("aten.lt 1,2 2 --type i32 --device interp", "true false"),
        ("aten.where true,0,-2.5 1,2,3 9 --type i32 --device interp", "1 9 3"),
        ("aten.gelu -8 --type bf16 --device interp", "-4.968248e-15"),
    ];
    for (case, results) in cases {
        assert_eq!(output(&mut line(&format!("eval {case}"))), results.replace(' ', "\n") + "\n", "{case}");
    }
    let failures = [
        ("aten.div.trunc 6,7 3,0 --type i32", 1, "invocation 1, dividend 7, divisor 0: integer division by zero"),
        (
            "aten.div 6 3 --type i32 --device interp",
            2,
            "`aten.div` is unsupported for i32. It takes f16, bf16, f32, f64",
        ),
        ("aten.neg 6 --type i8 --device interp", 2, "`aten.neg` is unsupported for i8"),
        ("aten.clamp 1 2", 2, "`aten.clamp` takes 3 inputs, not 2"),
        ("aten.where maybe 1 2", 2, "not true, false or a number"),
        ("aten.where 1,0 1,2,3 2", 1, "must have one shape, but have [2] and [3]"),
    ];
    for (case, status, part) in failures {
        assert_fails(&mut line(&format!("eval {case}")), status, part);
    }
    let known: Vec<_> = vulp::pointwise::Operator::all().map(|operator| operator.to_string()).collect();
    assert_fails(&mut line("eval aten 1"), 2, &known.join(", "));
}

#[test]
fn a_comparisons_file_is_a_condition() {
    let folder = tempfile::tempdir().unwrap();
    output(line("eval aten.gt 1,5,2 1.5 -o mask.npy --device interp").current_dir(folder.path()));
    let chosen = output(line("eval aten.where mask.npy 1 -1 --device interp").current_dir(folder.path()));
    assert_eq!(chosen, "-1.0\n1.0\n1.0\n");
}
