//! The passes that change values: they fire where MLIR's do, and add no more error than the manual says.

use vulp::mlir::Array;

use crate::common::{after, mlir_opt, options, parse, pass, run_f32};

/// An op, its reference, a range of arguments, and the most error in ulp of f32 over that range.
type Row = (&'static str, fn(f64) -> f64, [f32; 2], f64);

const EXPANSIONS: [Row; 12] = [
    ("ceil", f64::ceil, [-3e7, 3e7], 0.0),
    ("round", f64::round, [-3e7, 3e7], 0.0),
    ("roundeven", f64::round_ties_even, [-3e7, 3e7], 0.0),
    ("rsqrt", |x| 1.0 / x.sqrt(), [1e-30, 1e30], 2.0),
    ("tan", f64::tan, [-1e4, 1e4], 4.0),
    ("cosh", f64::cosh, [-88.0, 88.0], 3.0),
    ("sinh", f64::sinh, [0.5, 88.0], 3.0),
    ("tanh", f64::tanh, [0.5, 100.0], 3.0),
    ("asinh", f64::asinh, [0.5, 1e19], 4.0),
    ("acosh", f64::acosh, [1.5, 1e19], 3.0),
    ("atanh", f64::atanh, [0.5, 0.999], 3.0),
    ("exp2", f64::exp2, [-126.0, 127.0], 80.0),
];

/// The mathlib crate's own tests hold these to their limits over every binade. This shows that they are pasted whole.
const POLYNOMIALS: [Row; 12] = [
    ("exp", f64::exp, [-87.0, 88.0], 1.1),
    ("expm1", f64::exp_m1, [-87.0, 88.0], 1.7),
    ("log", f64::ln, [1e-38, 1e38], 1.2),
    ("log2", f64::log2, [1e-38, 1e38], 2.2),
    ("log1p", f64::ln_1p, [-0.999, 1e38], 1.8),
    ("sin", f64::sin, [-1e6, 1e6], 1.7),
    ("cos", f64::cos, [-1e6, 1e6], 1.9),
    ("tanh", f64::tanh, [-20.0, 20.0], 2.6),
    ("asin", f64::asin, [-1.0, 1.0], 2.4),
    ("acos", f64::acos, [-1.0, 1.0], 1.3),
    ("atan", f64::atan, [-1e9, 1e9], 2.2),
    ("cbrt", f64::cbrt, [-1e38, 1e38], 0.8),
];

fn function(op: &str, ty: &str) -> String {
    let operands = ["%x"; 3][..["atan2", "powf"].contains(&op) as usize + 1].join(", ");
    format!("func.func @f(%x: {ty}) -> {ty} {{\n%y = math.{op} {operands} : {ty}\nreturn %y : {ty}\n}}\n")
}

fn assert_within_limits(name: &str, rows: &[Row]) {
    let mut rng = fastrand::Rng::with_seed(1);
    for &(op, reference, [low, high], limit) in rows {
        let rewritten = after(&function(op, "f32"), pass(name));
        assert!(!rewritten.contains(&format!("math.{op} ")), "{rewritten}");
        let edges = [0.0, 0.25, 0.49999997, 0.5, 1.5, 2.5, 8388607.5].into_iter().flat_map(|x| [x, -x]);
        let random =
            (0..40_000).map(|k| if k % 8 == 0 { low + (high - low) * rng.f32() } else { f32::from_bits(rng.u32(..)) });
        let inputs: Vec<f32> = edges.chain(random).filter(|x| (low..=high).contains(x)).collect();
        let error = |(&x, got): (&f32, f32)| match reference(x.into()) {
            right if right == 0.0 || limit == 0.0 => {
                f64::from(u8::from(got.to_bits() != (right as f32).to_bits())) * 1e9
            }
            right => (f64::from(got) - right).abs() / f64::from((right as f32).abs().next_up() - (right as f32).abs()),
        };
        let worst =
            inputs.iter().zip(run_f32(&parse(&rewritten), "f", &[&inputs])).map(error).max_by(f64::total_cmp).unwrap();
        println!("{name}: {op} is off by {worst:.2} ulp on {} arguments", inputs.len());
        assert!(worst <= limit, "{op}: {worst} ulp");
    }
}

#[test]
fn expansions_are_within_their_limits() {
    assert_within_limits("math-expand-ops", &EXPANSIONS);
}

#[test]
fn polynomials_are_within_their_limits() {
    assert_within_limits("math-polynomial-approximation", &POLYNOMIALS);
}

#[test]
fn they_fire_on_the_ops_and_types_that_mlirs_do() {
    let ops = ["erf", "erfc", "atan2", "powf", "sqrt", "log10", "floor"]
        .into_iter()
        .chain(EXPANSIONS.iter().chain(&POLYNOMIALS).map(|row| row.0));
    let cases: Vec<_> = ops.flat_map(|op| ["f16", "f32", "f64", "vector<2x3xf32>"].map(|ty| (op, ty))).collect();
    let text: String = cases.iter().map(|(op, ty)| format!("module {{\n{}}}\n", function(op, ty))).collect();
    for name in ["math-expand-ops", "test-math-polynomial-approximation"] {
        let outputs = [mlir_opt(&after(&text, pass(name)), &[]), mlir_opt(&text, &[&format!("--{name}")])];
        let [ours, mlirs] = outputs.map(|output| {
            let functions = output.split("func.func").skip(1).zip(&cases);
            functions
                .filter(|(function, (op, _))| !function.contains(&format!("math.{op} ")))
                .map(|(_, case)| *case)
                .collect::<Vec<_>>()
        });
        // MLIR expands `round` for f32 alone.
        let is_shared = |case: &(&str, &str)| case.0 != "round" || case.1.contains("f32");
        assert_eq!(ours.into_iter().filter(is_shared).collect::<Vec<_>>(), mlirs, "{name}");
    }
}

#[test]
fn the_other_expansions_keep_the_values_that_they_should() {
    let text = "func.func @f(%x: f32, %n: i8) -> (f32, f32, f32, i8) {
        %low = arith.constant -1.0 : f32
        %high = arith.constant 2.0 : f32
        %clamped = math.clampf %x to [%low, %high] : f32
        %minus_3 = arith.constant -3 : i32
        %known = math.fpowi %x, %minus_3 : f32, i32
        %unknown = math.fpowi %x, %n : f32, i8
        %zeros = math.ctlz %n : i8
        return %clamped, %known, %unknown, %zeros : f32, f32, f32, i8
    }";
    let expanded = after(text, pass("math-expand-ops"));
    assert!(["clampf", "fpowi", "ctlz"].iter().all(|op| !expanded.contains(op)), "{expanded}");
    let kernel = parse(&expanded).kernel("f").unwrap();
    let interpreter = options().open().unwrap();
    for (x, n) in [(-2.0_f32, 3_i8), (4.0, -2), (-0.5, 4), (0.0, 0), (-0.0, -1), (1.0, 127)] {
        let scalar = |ty: &str, bits| Array::new(ty.parse().unwrap(), &[], vec![bits]).unwrap();
        let results = kernel
            .run(&interpreter, &mut [scalar("f32", x.to_bits().into()), scalar("i8", (n as u8).into())], None)
            .unwrap();
        let [clamped, known, unknown] = [0, 1, 2].map(|place| f32::from_bits(results[place].bits()[0] as u32));
        assert_eq!((clamped, known, results[3].bits()[0]), (x.clamp(-1.0, 2.0), x.powi(-3), n.leading_zeros().into()));
        assert!(unknown.to_bits().abs_diff(x.powi(n.into()).to_bits()) <= 4, "{x} to the {n}: {unknown}");
    }
}
