//! Subnormals in the exact operations, under default settings, against the standard library. `exact.rs` has each
//! operation alone.

mod arithmetic;
mod programs;

use half::bf16;
use vulp::bundle::{Bundle, Target};
use vulp::mlir::Module;
use vulp::pointwise::Expr;
use vulp::prelude::*;
use vulp::{Call, Number, ProbeStatus, atomic};
use vulp_compiler::LaunchShape;
use vulp_ir::{FloatPredicate, Function, OpKind, Type, elementwise_kernel};

use crate::common::{agrees_with_host, assert_same, both, gpu, options};

/// Zeros, subnormals, their neighbours and a few others, with both signs.
pub(crate) fn edges<T: Float>() -> Vec<T> {
    let least = T::MIN_POSITIVE * T::EPSILON;
    let subnormals = [least, least * T::from_f64(3.0), T::MIN_POSITIVE / T::from_f64(7.0), T::MIN_POSITIVE - least];
    let small = [1.0, 1.5, 1000.0].map(|factor| T::MIN_POSITIVE * T::from_f64(factor));
    let others = [0.0, 0.3, 1.0, 2.0, 1e20].map(T::from_f64).into_iter().chain([T::MAX, T::INFINITY]);
    let magnitudes = subnormals.into_iter().chain(small).chain(others);
    magnitudes.flat_map(|magnitude| [magnitude, -magnitude]).chain([T::NAN]).collect()
}

/// Every pair of the edges, then seeded pairs of which one or both, or their quotient, are near the subnormals.
pub(crate) fn pairs<T: Float>(count: usize) -> Vec<[T; 2]> {
    let mut pairs = Vec::from_iter(edges().into_iter().flat_map(|a| edges().into_iter().map(move |b| [a, b])));
    let mut rng = fastrand::Rng::with_seed(7);
    let digits = 1 - T::EPSILON.to_f64().log2() as i32;
    for _ in 0..count {
        let [x, y] = [(); 2].map(|()| {
            // Short significands make exact quotients and ties.
            let steps = 2f64.powi(if rng.bool() { digits - 1 } else { rng.i32(0..digits) });
            T::from_f64((1.0 + (rng.f64() * steps).floor() / steps).copysign(rng.f64() - 0.5))
        });
        let [first, second] = [(); 2].map(|()| T::from_f64(2f64.powi(rng.i32(-digits - 1..4))));
        pairs.push(match rng.u8(..5) {
            0 => [x * first * T::MIN_POSITIVE, y * second * T::MIN_POSITIVE],
            1 => [x * first * T::MIN_POSITIVE, y * second],
            2 => [x * first, y * second * T::MIN_POSITIVE],
            3 => [x * T::MIN_POSITIVE, y / second],
            _ => [x * first, y / T::MIN_POSITIVE],
        });
    }
    pairs
}

#[device]
fn methods<T: Float>(a: T, b: T) -> [T; 12] {
    let clamped = if b.is_nan() { a } else { a.clamp(-b.abs(), b.abs()) };
    // Rust leaves the order of the zeros open.
    let extremes = if a == b { [a, a] } else { [a.min(b), a.max(b)] };
    let positive_part = if a == T::ZERO { a } else { a.max(T::ZERO) };
    let euclid = [a.rem_euclid(b), a.div_euclid(b)];
    let roots = [a.abs().sqrt(), (a / b).sqrt()];
    [
        clamped,
        extremes[0],
        extremes[1],
        positive_part,
        euclid[0],
        euclid[1],
        roots[0],
        roots[1],
        a.signum(),
        a.recip(),
        a.fract(),
        (a / b).ceil(),
    ]
}

#[device]
fn comparisons<T: Float>(a: T, b: T) -> [bool; 12] {
    let zero = T::ZERO;
    let least = T::MIN_POSITIVE * T::EPSILON;
    [
        a < b,
        a <= b,
        a == b,
        a != b,
        a < zero,
        a <= zero,
        a > zero,
        a >= zero,
        a == zero,
        a > least,
        a == least,
        a.sqrt() == b,
    ]
}

#[test]
fn rust_kernels_agree_with_the_host() {
    agrees_with_host!(edges::<f32>(), edges::<f32>(), |a: f32, b: f32| -> [f32; 12] { methods(a, b) });
    agrees_with_host!(edges::<f64>(), edges::<f64>(), |a: f64, b: f64| -> [f64; 12] { methods(a, b) });
    agrees_with_host!(edges::<f32>(), edges::<f32>(), |a: f32, b: f32| -> [bool; 12] { comparisons(a, b) });
    agrees_with_host!(edges::<f64>(), edges::<f64>(), |a: f64, b: f64| -> [bool; 12] { comparisons(a, b) });
}

#[test]
fn conversions_keep_them() {
    let least = f64::from(f32::from_bits(1));
    let ties = [0.5, 1.5, 2.5, 1001.5, 8_388_607.5].map(|steps| steps * least);
    let near_ties = ties.into_iter().flat_map(|tie| [tie, -tie, tie.next_up(), -tie.next_down()]);
    let wide = Vec::from_iter(near_ties.chain(edges()).chain(edges::<f32>().into_iter().map(f64::from)));
    agrees_with_host!(wide.clone(), edges::<f32>(), |a: f64, b: f32| -> (f32, f64, f64, i32, u64, i8) {
        (a as f32, f64::from(b), f64::from(a as f32), b.floor() as i32, a.ceil() as u64, b as i8)
    });
}

/// Runs the MLIR ops `body`, from `%a` and `%b` to `%c`, on each pair.
fn run_mlir<T: Number>(device: &Device, ty: &str, body: &str, pairs: &[[T; 2]]) -> Vec<u32> {
    let text = format!("func.func @f(%a: {ty}, %b: {ty}) -> i32 {{\n{body}\nreturn %c : i32\n}}");
    let kernel = Module::parse(&text, "f.mlir").unwrap().main_kernel().unwrap();
    let [a, b] = [0, 1].map(|side| device.upload(&Vec::from_iter(pairs.iter().map(|pair| pair[side]))).unwrap());
    let mut c = device.zeros::<u32>(pairs.len()).unwrap();
    device.launch(pairs.len(), kernel.call([(&a).into(), (&b).into(), (&mut c).into()]).unwrap()).unwrap();
    c.to_vec().unwrap()
}

fn check_predicates<T: Number>(ty: &str, pairs: &[[T; 2]]) {
    // A bit for each predicate.
    let mut body = "%all0 = arith.constant 0 : i32\n".to_owned();
    for (k, predicate) in FloatPredicate::all().enumerate() {
        body += &format!(
            "%holds{k} = arith.cmpf {}, %a, %b : {ty}
            %bit{k} = arith.constant {} : i32
            %own{k} = arith.select %holds{k}, %bit{k}, %all0 : i32
            %all{} = arith.ori %all{k}, %own{k} : i32\n",
            predicate.name(),
            1 << k,
            k + 1
        );
    }
    body += "%c = arith.ori %all16, %all0 : i32";
    let bits = |[a, b]: &[T; 2]| {
        (0..).zip(FloatPredicate::all()).map(|(k, test)| u32::from(test.holds(a.partial_cmp(b))) << k).sum()
    };
    let right: Vec<u32> = pairs.iter().map(bits).collect();
    for device in both() {
        assert_same(&run_mlir(&device, ty, &body, pairs), &right, |k| format!("{:?} on {device:?}", pairs[k]));
    }
}

#[test]
fn every_comparison_in_mlir_tells_them_apart() {
    check_predicates("f32", &pairs::<f32>(500));
    check_predicates("f64", &pairs::<f64>(500));
    check_predicates("bf16", &Vec::from_iter(pairs::<f32>(500).into_iter().map(|pair| pair.map(bf16::from_f32))));
}

#[test]
fn pointwise_operators_keep_them() {
    type Case = (&'static str, for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>, fn(f32, f32) -> f32);
    let cases: [Case; 7] = [
        ("div", |a, b| a / b, |a, b| a / b),
        ("sqrt", |a, _| a.sqrt(), |a, _| a.sqrt()),
        ("floor", |a, _| a.floor(), |a, _| a.floor()),
        ("relu", |a, _| a.relu(), |a, _| if a < 0.0 { 0.0 } else { a }),
        ("maximum", |a, b| a.maximum(b), |a, b| if a >= b || a.is_nan() { a } else { b }),
        ("sign", |a, _| a.sign(), |a, _| f32::from(i8::from(a > 0.0) - i8::from(a < 0.0))),
        (
            "remainder",
            |a, b| a.remainder(b),
            |a, b| if a % b != 0.0 && (a % b < 0.0) != (b < 0.0) { a % b + b } else { a % b },
        ),
    ];
    let pairs = pairs::<f32>(500);
    let [a, b] = [0, 1].map(|side| gpu().upload(&Vec::from_iter(pairs.iter().map(|pair| pair[side]))).unwrap());
    let mut c = gpu().zeros::<f32>(pairs.len()).unwrap();
    for (name, formula, reference) in cases {
        gpu().launch(c.len(), formula(Expr::from(&a), Expr::from(&b)).call(&mut c).unwrap()).unwrap();
        let right = Vec::from_iter(pairs.iter().map(|&[a, b]| reference(a, b)));
        assert_same(&c.to_vec().unwrap(), &right, |k| format!("{name}{:?}", pairs[k]));
    }
}

#[test]
fn atomics_find_the_least_and_the_greatest() {
    #[kernel]
    fn extremes(x: &[f32], found: &mut [f32]) {
        atomic::min(found, 0, x[global_id()]);
        atomic::max(found, 1, x[global_id()]);
    }
    let least = f32::from_bits(1);
    let x = Vec::from_iter((0..200).map(|k| (k * 37 % 200 - 90) as f32 * least));
    for device in both() {
        let mut found = device.zeros(2).unwrap();
        device.launch(x.len(), extremes(&device.upload(&x).unwrap(), &mut found)).unwrap();
        assert_eq!(found.to_vec().unwrap(), [-90.0 * least, 109.0 * least]);
    }
}

#[test]
fn each_bundled_variant_that_runs_here_keeps_them() {
    #[device]
    fn exact(a: f32, b: f32) -> [f32; 5] {
        [a / b, a.sqrt(), a.ceil(), if a < b { a } else { b }, (f64::from(a) / f64::from(b)) as f32]
    }
    #[kernel]
    fn each(pairs: &[[f32; 2]], results: &mut [[f32; 5]]) {
        results[global_id()] = exact(pairs[global_id()][0], pairs[global_id()][1]);
    }
    let pairs = pairs::<f32>(500);
    let right = Vec::from_iter(pairs.iter().map(|&[a, b]| exact(a, b)));
    let input = gpu().upload(&pairs).unwrap();
    let mut runs = 0;
    for &target in Target::ALL {
        let mut results = gpu().zeros(pairs.len()).unwrap();
        let bundle = Bundle::compile(&options(), &[target], [each(&input, &mut results).into()]).unwrap();
        let kernel = bundle.kernel("each").unwrap();
        if kernel.target_on(gpu()).is_ok() {
            gpu().launch(pairs.len(), kernel.call([(&input).into(), (&mut results).into()]).unwrap()).unwrap();
            assert_same(&results.to_vec().unwrap(), &right, |k| format!("{:?} for {target}", pairs[k]));
            runs += 1;
        }
    }
    assert!(runs > 0);
}

/// A guard adds a division of its own.
#[test]
fn only_a_quotient_that_needs_a_guard_has_one() {
    #[kernel]
    fn plain(x: &mut [f32]) {
        x[global_id()] = 3.0 / x[global_id()];
    }
    #[kernel(fast_math)]
    fn fast(x: &mut [f32]) {
        x[global_id()] = 3.0 / x[global_id()];
    }
    let added = |call: Call<'_>| {
        let listing = gpu().inspect(call).unwrap();
        let each = if gpu().workarounds().unwrap().contains(&"wide-division") { 2 } else { 1 };
        listing.spirv.matches("OpFDiv").count() - each * listing.mlir.matches("arith.divf").count()
    };
    let fails = |name| {
        gpu().probes().unwrap().probes.iter().any(|probe| probe.name == name && probe.status == ProbeStatus::Wrong)
    };
    let [x, mut y] = [(); 2].map(|()| gpu().zeros::<f32>(1).unwrap());
    assert_eq!(added(plain(&mut y)), usize::from(fails("subnormal.f32") && !fails("div.f32")));
    assert_eq!(added(fast(&mut y)), 0);
    for activation in [Expr::sigmoid, Expr::gelu, Expr::gelu_tanh] {
        assert_eq!(added(activation(&Expr::from(&x)).call(&mut y).unwrap()), 0);
    }
}

#[test]
fn the_math_library_pays_for_no_guard() {
    struct Native;

    impl vulp_compiler::MathLibrary for Native {
        fn routine(
            &self,
            routine: vulp_compiler::Routine,
            ty: Type,
            target: &vulp_compiler::Target,
        ) -> Result<std::sync::Arc<Function>, String> {
            let vulp_compiler::Routine::Op(op) = routine else { return Err(format!("{routine:?} is a guard")) };
            Ok(vulp_mathlib::native::function(op, ty, target).unwrap().unwrap().into())
        }
    }
    let tests = |op, ty, flushes| {
        let target = vulp_compiler::Target::FAULTLESS.with(|own| {
            own.quirks.flushes_f32 = flushes;
            own.quirks.flushes_f64 = flushes;
        });
        let kernel = elementwise_kernel(op, ty).unwrap();
        let lowered = vulp_compiler::lower(&kernel, LaunchShape::default(), &target, &Native).unwrap();
        lowered.all_ops().filter(|op| matches!(op.kind, OpKind::CmpI | OpKind::CmpF)).count()
    };
    for op in [OpKind::Tan, OpKind::Log, OpKind::Tanh, OpKind::Asin, OpKind::Hypot] {
        for ty in [Type::F32, Type::F64] {
            assert_eq!(tests(op, ty, true), tests(op, ty, false), "{op:?} in {ty}");
        }
    }
}
