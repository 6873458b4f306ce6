//! The inexact built-ins, against MPFR and plain Rust.

use rug::Float;
use vulp::{Device, Element};
use vulp_accuracy::{FloatType, Function};

use crate::{gpu, interpreter, kernel};

/// Each built-in's name, and C's.
const TRANSCENDENTALS: [(&str, &str); 19] = [
    ("sin", "sin"),
    ("exp", "exp"),
    ("pow", "pow"),
    ("log", "log"),
    ("cos", "cos"),
    ("tan", "tan"),
    ("asin", "asin"),
    ("acos", "acos"),
    ("atan", "atan"),
    ("atan2", "atan2"),
    ("sinh", "sinh"),
    ("cosh", "cosh"),
    ("tanh", "tanh"),
    ("asinh", "asinh"),
    ("acosh", "acosh"),
    ("atanh", "atanh"),
    ("exp2", "exp2"),
    ("log2", "log2"),
    ("inverseSqrt", "rsqrt"),
];

/// Runs a shader that sets `out[i]` to the array of `results`, each of `x` and `y`, which have the type `ty`.
fn evaluate<T: Element>(device: &Device, ty: &str, results: &[String], inputs: &[T], lanes: usize) -> Vec<T> {
    let text = format!(
        "@group(0) @binding(0) var<storage> inputs: array<array<{ty}, 2>>;
         @group(0) @binding(1) var<storage, read_write> out: array<array<{ty}, {}>>;
         @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
             let x = inputs[id.x][0];
             let y = inputs[id.x][1];
             out[id.x] = array({});
         }}",
        results.len(),
        results.join(", ")
    );
    let pairs = inputs.len() / 2;
    let inputs = device.upload(inputs).unwrap();
    let mut out = device.zeros(pairs * results.len()).unwrap();
    device.launch(pairs / lanes, kernel(&text).call([(&inputs).into(), (&mut out).into()]).unwrap()).unwrap();
    out.to_vec().unwrap()
}

fn check<T: Element + Into<f64>>(device: &Device, ty: FloatType, functions: &[(&str, &str)], narrow: fn(f64) -> T) {
    // Among them are where drivers are at their worst: `sin` past 10^4, `log` near 1, and `pow` of a negative number.
    let mut random = fastrand::Rng::with_seed(8);
    let ranges = [(-1.0, 1.0), (0.999, 1.001), (1.0, 40.0), (-30.0, -1.0), (1e4, 1e6)];
    let pair = |(low, high): (f64, f64)| [low + (high - low) * random.f64(), f64::from(random.i8(-20..20)) / 4.0];
    let inputs: Vec<T> = ranges.repeat(40).into_iter().flat_map(pair).map(narrow).collect();
    let references: Vec<_> = functions.iter().map(|(_, name)| Function::named(name)[0]).collect();
    let call =
        |((name, _), reference): (&(&str, _), &Function)| format!("{name}({})", ["x", "x, y"][reference.arity() - 1]);
    let calls: Vec<_> = functions.iter().zip(&references).map(call).collect();
    let outputs = evaluate(device, &ty.to_string(), &calls, &inputs, 1);

    let digits = if ty == FloatType::F64 { 53 } else { 24 };
    for (operands, results) in inputs.chunks(2).zip(outputs.chunks(calls.len())) {
        let [x, y] = [0, 1].map(|index| Float::with_val(200, operands[index].into()));
        for (reference, &got) in references.iter().zip(results) {
            let exact = reference.exact(x.clone(), &y);
            let got: f64 = got.into();
            let nearest: f64 = narrow(exact.to_f64()).into();
            let is_right = match exact.get_exp().filter(|_| nearest.is_finite()) {
                Some(exponent) => {
                    let ulps = ((exact - got).abs() << (digits - exponent)).to_f64();
                    got == nearest || ulps <= reference.limit(device.math(), ty).unwrap()
                }
                None => got == nearest || (got.is_nan() && nearest.is_nan()),
            };
            assert!(
                is_right,
                "{ty} {reference:?}({}, {}) is {got:e}, not {nearest:e}, on {device:?}",
                x.to_f64(),
                y.to_f64()
            );
        }
    }
}

/// A driver takes long to compile them all, and the other tests have it do so from Rust.
#[test]
fn transcendentals_are_within_their_limits() {
    check(&interpreter(), FloatType::F32, &TRANSCENDENTALS, |x| x as f32);
    check(&interpreter(), FloatType::F64, &TRANSCENDENTALS, |x| x);
    check(&gpu(), FloatType::F32, &TRANSCENDENTALS[..4], |x| x as f32);
    check(&gpu(), FloatType::F64, &TRANSCENDENTALS[..1], |x| x);
}

#[test]
fn formulas_are_those_of_the_specification() {
    type Pair = [f64; 2];
    fn dot(x: Pair, y: Pair) -> f64 {
        x[0] * y[0] + x[1] * y[1]
    }
    fn refract(x: Pair, y: Pair, ratio: f64) -> Pair {
        let k = 1.0 - ratio * ratio * (1.0 - dot(y, x) * dot(y, x));
        [0, 1].map(|i| if k < 0.0 { 0.0 } else { ratio * x[i] - (ratio * dot(y, x) + k.sqrt()) * y[i] })
    }
    type Rule = fn(Pair, Pair) -> Pair;
    let formulas: [(&str, Rule); 9] = [
        ("radians(x)", |x, _| x.map(f64::to_radians)),
        ("degrees(x)", |x, _| x.map(f64::to_degrees)),
        ("vec2(length(x), distance(x, y))", |x, y| [x[0].hypot(x[1]), (x[0] - y[0]).hypot(x[1] - y[1])]),
        ("normalize(x)", |x, _| x.map(|lane| lane / x[0].hypot(x[1]))),
        ("refract(x, y, 0.5)", |x, y| refract(x, y, 0.5)),
        ("refract(x, y, 4)", |x, y| refract(x, y, 4.0)),
        ("smoothstep(y - 1, y + 0.25, x)", |x, y| {
            [0, 1].map(|i| ((x[i] - y[i] + 1.0) / 1.25).clamp(0.0, 1.0)).map(|t| t * t * (3.0 - 2.0 * t))
        }),
        ("sqrt(abs(x)) % y", |x, y| [0, 1].map(|i| x[i].abs().sqrt() % y[i])),
        // Abstract numbers, nested calls and both widths of float meet here.
        ("pow(exp(x), vec2(2)) + sin(0.5) + f64(sin(f32(y.x * 0)))", |x, _| x.map(|x| (2.0 * x).exp() + 0.5_f64.sin())),
    ];
    let inputs = [0.6, -0.8, 0.28, 1.0, 0.3, 0.2, -0.7, 0.1, -0.9, 0.4, 0.5, -0.35];
    let outputs = evaluate(&interpreter(), "vec2<f64>", &formulas.map(|(text, _)| text.to_owned()), &inputs, 2);
    for (operands, results) in inputs.chunks(4).zip(outputs.chunks(2 * formulas.len())) {
        for ((text, rule), got) in formulas.iter().zip(results.chunks(2)) {
            let right = rule([operands[0], operands[1]], [operands[2], operands[3]]);
            let is_near = |i: usize| (got[i] - right[i]).abs() <= 8.0 * f64::EPSILON * right[i].abs().max(1.0);
            assert!(is_near(0) && is_near(1), "{text} of {operands:?} is {got:?}, not {right:?}");
        }
    }
}
