//! The transcendentals on f64, which naga lacks. Giving them must not change what anything else in a shader means.

use vulp::wgsl::Module;

use crate::errors::underlined;
use crate::{interpreter, kernel};

/// `body` follows a call on f64, on line 5. It has the f64 `x`, the f32 `y` and the u32 `n`, which are 0.5, 0.25 and 3.
fn shader(declarations: &str, body: &str) -> String {
    format!(
        "enable f16; {declarations}
@group(0) @binding(0) var<storage, read_write> out: array<f64>;
@compute @workgroup_size(1) fn main() {{
let x = out[0]; let y = f32(out[1]); let n = u32(out[2]); out[1] = log2(x);
{body}
}}"
    )
}

/// Its tokens do not tell which of this constant's members is the f64.
const MIXED: &str = "struct Mixed { single: f32, double: f64 } const M = Mixed(3, 3);";

/// What `body` stores in `out[0]`.
#[track_caller]
fn result(declarations: &str, body: &str) -> f64 {
    let device = interpreter();
    let mut out = device.upload(&[0.5, 0.25, 3.0]).unwrap();
    device.launch(1, kernel(&shader(declarations, body)).call([(&mut out).into()]).unwrap()).unwrap();
    let out = out.to_vec().unwrap();
    assert_eq!(out[1], -1.0);
    out[0]
}

#[track_caller]
fn check(cases: &[(&str, &str, f64)]) {
    for &(declarations, body, right) in cases {
        let got = result(declarations, body);
        assert!((got - right).abs() <= 4.0 * f64::EPSILON * right.abs(), "`{body}` gives {got}, not {right}");
    }
}

#[test]
fn a_call_is_found_whatever_makes_its_argument_f64() {
    let sine = 0.5_f64.sin();
    check(&[
        ("", "out[0] = sin(0.5lf);", sine),
        ("", "out[0] = sin(5e-1lf) + sin(0.lf) + sin(0.e0lf) + sin(0x0.0p0lf);", sine),
        ("", "out[0] = sin(f64(0.5));", sine),
        ("const A = B; const B: real = 0.5; alias real = f64;", "out[0] = sin(A);", sine),
        ("const P = Pair(1, 0.5); struct Pair { a: f32, b: f64 }", "out[0] = sin(P.b);", sine),
        ("const a = 0.5;", "const a = f64(a); const b = a; out[0] = sin(b);", sine),
        ("override k: f64 = 0.5;", "var v = sin(k); out[0] = v;", sine),
        ("var<private> v: f64 = 0.5;", "out[0] = sin(v);", sine),
        ("fn half() -> f64 { return 0.5; }", "out[0] = sin(half());", sine),
        ("const a = 1; fn f(a: f64) -> f64 { return sin(a); }", "out[0] = f(x);", sine),
        ("const i = 1;", "for (var i = x; sin(i) < 0.5; i = exp(i)) { out[0] = sin(i); }", sine),
        ("", "out[0] = sin(vec3(x)).z + sin(vec4<f64>()).w + sin(vec2<f64,>()).x;", sine),
        ("", "out[0] = sin /* ( */ (array<f64, 2>(1, 0.5)[1], // )\n);", sine),
        ("", "let array = x; if array < sin(x) || array > 0 { out[0] = sin(array); }", sine),
        ("", "let unused = cos(x); _ = tan(x); out[0] = sin(x);", sine),
        ("", "var k = 0; for (cos(x); k < 1; tan(x)) { k++; out[0] = sin(x); }", sine),
        ("", "out[0] = pow(2, x) * pow(x, 2,) * pow(2.0lf, 2);", 2.0_f64.sqrt()),
        ("", "out[0] = atan2(sin(x), cos(x));", 0.5),
    ]);
}

#[test]
fn other_calls_keep_their_types_and_are_still_folded() {
    let single = f64::from(0.5_f32.sin());
    check(&[
        // An abstract result has all the digits of an f64.
        ("", "out[0] = 2 * x * sin(0.5);", 0.5_f64.sin()),
        ("const k = 0.5; fn f(k: f32) {}", "{ let k = y; } out[0] = 2 * x * sin(k);", 0.5_f64.sin()),
        ("const k = 0.5;", "for (var k = 0; k < 1; k++) {} out[0] = 2 * x * sin(k);", 0.5_f64.sin()),
        ("", "{ const x = 0.5; out[0] = sin(x); }", 0.5_f64.sin()),
        ("const k = 0.5;", "var a = array(sin(k), 1 / cos(0), sqrt(exp(-1))); out[0] = f64(a[n - 3]);", single),
        (MIXED, "out[0] = f64(sin(M.single / 6));", single),
        ("override k = 0.5; override s = sin(k);", "out[0] = f64(s + sin(k));", 2.0 * single),
        ("", "let a: f32 = exp2(f32(n)); let b: f16 = pow(f16(y), 2); out[0] = f64(a) + f64(b);", 8.0625),
    ]);
}

#[test]
fn a_call_on_constants_stays_abstract_though_an_f64_went_into_choosing_them() {
    let declarations = "struct Choice { n: u32, scale: f64 } const P = Choice(1, 2); const TABLE = array(0.25, 0.5);
        const K = TABLE[P.n]; const N = P.n + 1u; const FINE = P.scale > 1.0lf; const lf = 0.5;"
        .replace('\n', " ");
    let sine = 0.5_f64.sin();
    check(&[
        (&declarations, "out[0] = 2 * x * sin(TABLE[P.n]);", sine),
        (&declarations, "out[0] = 2 * x * sin(K);", sine),
        (&declarations, "out[0] = 2 * x * sin(lf) + sin(P.scale - 2);", sine),
        (&declarations, "out[0] = x * TABLE[u32(log2(f32(N)))];", 0.25),
        (&declarations, "let a = pow(TABLE[P.n], 2.0); out[0] = f64(a);", 0.25),
        (&declarations, "out[0] = x * log(select(10.0, 2.0, FINE));", 0.5 * 2.0_f64.ln()),
    ]);
}

#[test]
fn constant_expressions_stay_constant() {
    check(&[
        (&format!("{MIXED} const E = exp2(M.single);"), "out[0] = f64(E);", 8.0),
        (&format!("{MIXED} struct S {{ @size(u32(exp2(M.single))) a: f32 }}"), "out[0] = exp2(M.double);", 8.0),
        (MIXED, "const e = exp2(M.single); const_assert exp2(M.single) == e; out[0] = f64(e);", 8.0),
        (MIXED, "var a: array<vec2<f64>, u32(exp2(M.single))>; a[7].x = exp2(M.double); out[0] = a[7].x;", 8.0),
        (MIXED, "out[0] = exp2(array<f64, select(1, 2, (exp2(M.single) > 1))>(x, 3)[1]);", 8.0),
        (MIXED, "switch n + 5 { case u32(exp2(M.single)) { out[0] = exp2(M.double); } default {} }", 8.0),
    ]);
}

#[test]
fn the_users_own_names_are_left_alone() {
    check(&[
        ("fn sin(x: f64) -> f64 { return x + 1; }", "out[0] = sin(x);", 1.5),
        ("struct exp { a: f64 } alias cos = f64;", "out[0] = cos(exp(x).a);", 0.5),
        ("", "{ let sin = sin(x); out[0] = sin; } out[0] += sin(x);", 2.0 * 0.5_f64.sin()),
        ("fn mix(a: u32) -> u32 { return a; } const modf = 2;", "out[0] = pow(exp2(f64(mix(n))), modf);", 64.0),
        ("struct S { mix: f64 }", "let mix = S(mix(x, 1.5, x)); let modf = 2.0lf; out[0] = pow(modf, mix.mix);", 2.0),
        ("fn log2_1_vulp0() -> f64 { return 7; }", "out[0] = log2_1_vulp0();", 7.0),
    ]);
}

#[test]
fn an_error_has_the_users_names_and_columns() {
    let cases = [
        ("let a = sin(x) + cos(u32(x));", "5:22: wrong type passed as argument #1 to `cos`", "u32(x)"),
        ("let a = pow(sin(x), 2f);", "5:21: inconsistent type passed as argument #2 to `pow`", "2f"),
        ("let a = atan2(true, x);", "5:15: wrong type passed as argument #1 to `atan2`", "true"),
        ("let a = sin(x) + pow(x);", "5:18: wrong number of arguments: expected 2, found 1", "pow"),
        ("let a = sin(x, 1);", "5:16: too many arguments passed to `sin`", "1"),
        ("let a = pow(x, x) + missing;", "5:21: no definition in scope for identifier: `missing`", "missing"),
        ("let a = sin(x) + mix;", "5:18: no definition in scope for identifier: `mix`", "mix"),
        ("let sin = 1; let a = sin(x);", "5:22: local declaration cannot be called", "sin"),
        ("let a = sin(x) + f64(log(-M.single));", "5:22: ", "log"),
        ("const a = sin(1.0lf);", "5:15: wrong type passed as argument #1 to `sin`", "1.0lf"),
        ("const a = sin(1.0lf);", "On f64, `sin` runs only on the device", "1.0lf"),
        ("out[0] = sin(x); subgroupBarrier();", "5:18: vulp has no `subgroupBarrier`", "subgroupBarrier"),
    ];
    for (body, part, culprit) in cases {
        let kernels = Module::parse(&shader(MIXED, body), "bad.wgsl").and_then(|module| module.kernels());
        let error = kernels.unwrap_err().to_string();
        assert!(error.contains(part) && underlined(&error) == culprit, "{error}");
    }
}

#[test]
fn a_long_text_can_have_many_calls() {
    let padding = format!("/* {} */", " ".repeat(1 << 20));
    let text = shader(&padding, &"out[0] = sin(out[0]);".repeat(100));
    assert_eq!(kernel(&text).parameters().len(), 1);
}
