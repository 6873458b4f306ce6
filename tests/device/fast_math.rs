//! `#[kernel(fast_math)]`: what it leaves to the driver, and what stays exact inside such a kernel.

use vulp::bundle::{Bundle, Target};
use vulp::prelude::*;
use vulp::{Complex, ErrorKind, Float64, Vector, math};

use crate::common::{assert_same, gpu, options};

const COUNT: usize = 2000;

/// Seeded numbers from 2^`low` to 2^`high`, as many in each binade.
fn positive<T: Float>(seed: u64, low: f64, high: f64) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..COUNT).map(|_| T::from_f64((low + rng.f64() * (high - low)).exp2())).collect()
}

#[device]
fn own_operations(x: f32, y: f32) -> [f32; 8] {
    [x / y, x.sqrt(), rsqrt(y), x.min(y), x.max(y), (-x).floor(), x.mul_add(y, x), (x + y) - y]
}

#[kernel(fast_math)]
fn fast_operations(x: &[f32], y: &[f32], out: &mut [[f32; 8]]) {
    let i = global_id();
    out[i] = own_operations(x[i], y[i]);
}

#[test]
fn its_own_operations_are_bare_instructions_within_vulkans_bounds() {
    let x = positive::<f32>(1, -60.0, 60.0);
    let y = positive::<f32>(2, -60.0, 60.0);
    let inputs = [&x, &y].map(|values| gpu().upload(values).unwrap());
    let mut out = gpu().zeros(COUNT).unwrap();

    let spirv = gpu().inspect(fast_operations(&inputs[0], &inputs[1], &mut out)).unwrap().spirv;
    assert!(!spirv.contains("NoContraction") && !spirv.contains("OpBitcast"), "{spirv}");
    for instruction in ["OpFDiv", " Sqrt ", " InverseSqrt ", " FMin ", " FMax ", " Floor ", " Fma "] {
        assert!(spirv.contains(instruction), "no {instruction} in {spirv}");
    }

    gpu().launch(COUNT, fast_operations(&inputs[0], &inputs[1], &mut out)).unwrap();
    for ((x, y), got) in x.into_iter().zip(y).zip(out.to_vec().unwrap()) {
        let [x, y] = [x, y].map(f64::from);
        let right = [x / y, x.sqrt(), y.sqrt().recip(), x.min(y), x.max(y), (-x).floor(), x * y + x];
        // An ulp is at most EPSILON of the value. A root may have the errors of both an `rsqrt` and a quotient.
        let limits = [2.5, 4.5, 2.0, 0.0, 0.0, 0.0, 1.0];
        for (k, (right, limit)) in right.into_iter().zip(limits).enumerate() {
            let error = (f64::from(got[k]) - right).abs();
            assert!(error <= limit * f64::from(f32::EPSILON) * right.abs(), "result {k} for {x}, {y} is {}", got[k]);
        }
    }
}

/// Each of these times its reciprocal is just under 1.
#[test]
fn a_euclidean_quotient_stays_exact() {
    #[kernel(fast_math)]
    fn divide(x: &[f32], y: &mut [f32]) {
        y[global_id()] = x[global_id()].div_euclid(y[global_id()]);
    }

    let x = gpu().upload(&[41.0, 47.0, 55.0]).unwrap();
    let mut y = gpu().upload(&[41.0, 47.0, 55.0]).unwrap();
    // A driver that divides exactly would pass anyway, so look at the code too.
    let spirv = gpu().inspect(divide(&x, &mut y)).unwrap().spirv;
    let quotients = Vec::from_iter(spirv.lines().filter_map(|line| line.trim().split_once(" = OpFDiv ")));
    assert!(!quotients.is_empty(), "{spirv}");
    for (result, _) in quotients {
        assert!(spirv.contains(&format!("OpDecorate {result} NoContraction")), "{result} in {spirv}");
    }
    gpu().launch(3, divide(&x, &mut y)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [1.0; 3]);
}

#[test]
fn strict_takes_the_licence_away() {
    let device = options().strict(true).open().unwrap();
    let x = positive::<f32>(3, -149.0, 20.0);
    let y = positive::<f32>(4, -10.0, 127.0);
    let inputs = [&x, &y].map(|values| device.upload(values).unwrap());
    let mut out = device.zeros(COUNT).unwrap();
    device.launch(COUNT, fast_operations(&inputs[0], &inputs[1], &mut out)).unwrap();

    let exact = |(&x, &y): (&f32, &f32)| {
        let mut results = own_operations(x, y);
        results[2] = math::rsqrt(y);
        results
    };
    let right = Vec::from_iter(x.iter().zip(&y).map(exact));
    assert_same(&out.to_vec().unwrap(), &right, |k| format!("for {}, {}", x[k], y[k]));
}

/// Each begins or ends with a sum, a product or a comparison that a driver could merge with the kernel's own.
#[device]
fn native_functions<T: Float>(x: T) -> [T; 5] {
    [math::exp(x), math::log(x), math::sin(x), math::rsqrt(x), x % T::from_f64(0.7)]
}

/// The arguments come from fast sums and products, and each result goes into a fast difference from its right value.
fn check_native_functions<T: Float>() {
    #[kernel(fast_math)]
    fn apply<T: Float>(x: &mut [T], results: &mut [[T; 5]]) {
        let i = global_id();
        let argument = x[i] * T::from_f64(1.1) + T::from_f64(0.3);
        x[i] = argument;
        results[i] = native_functions(argument);
    }
    #[kernel(fast_math)]
    fn subtract<T: Float>(x: &[T], results: &mut [[T; 5]]) {
        let i = global_id();
        let again = native_functions(x[i]);
        for k in 0..5 {
            results[i][k] = again[k] - results[i][k];
        }
    }
    let mut x = gpu().upload(&positive::<T>(5, -8.0, 6.0)).unwrap();
    let mut results = gpu().zeros(COUNT).unwrap();
    gpu().launch(COUNT, apply(&mut x, &mut results)).unwrap();
    let arguments = x.to_vec().unwrap();
    let right = Vec::from_iter(arguments.iter().map(|&x| native_functions(x)));
    assert_same(&results.to_vec().unwrap(), &right, |k| format!("for {}", arguments[k]));

    gpu().launch(COUNT, subtract(&x, &mut results)).unwrap();
    assert_eq!(results.to_vec().unwrap(), [[T::ZERO; 5]; COUNT]);
}

#[test]
fn vulp_math_keeps_its_bits_in_f32() {
    check_native_functions::<f32>();
}

mod needs_f64 {
    #[test]
    fn vulp_math_keeps_its_bits_in_f64() {
        super::check_native_functions::<f64>();
    }
}

#[test]
fn the_default_library_gives_the_bits_that_it_gives_in_any_kernel() {
    #[device]
    fn functions(x: f32) -> [f32; 4] {
        [x.tanh(), x.powf(1.7), erf(x), x.ln_1p()]
    }
    #[kernel(fast_math)]
    fn fast(x: &mut [f32], results: &mut [[f32; 4]]) {
        let i = global_id();
        let argument = x[i] * 1.1 + 0.001;
        x[i] = argument;
        results[i] = functions(argument);
    }
    #[kernel]
    fn careful(x: &[f32], results: &mut [[f32; 4]]) {
        results[global_id()] = functions(x[global_id()]);
    }
    let mut x = gpu().upload(&positive::<f32>(6, -8.0, 6.0)).unwrap();
    let [mut got, mut right] = [(); 2].map(|()| gpu().zeros(COUNT).unwrap());
    gpu().launch(COUNT, fast(&mut x, &mut got)).unwrap();
    gpu().launch(COUNT, careful(&x, &mut right)).unwrap();
    assert_same(&got.to_vec().unwrap(), &right.to_vec().unwrap(), |k| format!("row {k}"));
}

#[device]
fn f64_operations(x: f64, y: f64) -> [f64; 5] {
    [x / y, x.sqrt(), x.mul_add(y, -1.0), x.trunc(), x.round_ties_even()]
}

#[kernel(fast_math)]
fn fast_f64(x: &mut [f64], y: &[f64], out: &mut [[f64; 5]]) {
    let i = global_id();
    let argument = x[i] * 1.1 + 0.3;
    x[i] = argument;
    out[i] = f64_operations(argument, y[i]);
}

/// A bundle's `cautious` variant has every repair, whatever this driver needs, and its `minimal` one emulates f64.
#[test]
fn f64_repairs_and_emulation_keep_their_bits() {
    let y = positive::<f64>(8, -40.0, 40.0);
    for targets in [&[Target::Cautious, Target::Minimal][..], &[Target::Minimal]] {
        let none = Buffer::placeholder;
        let definition = fast_f64(&mut none(), &none(), &mut Buffer::placeholder()).into();
        let bundle = Bundle::compile(&options(), targets, [definition]).unwrap();
        let kernel = bundle.kernel("fast_f64").unwrap();
        let expected = if gpu().info().float64 { targets[0] } else { Target::Minimal };
        assert_eq!(kernel.target_on(gpu()).unwrap(), expected.to_string());

        let mut x = gpu().upload(&positive::<f64>(7, -4.0, 40.0)).unwrap();
        let divisors = gpu().upload(&y).unwrap();
        let mut out = gpu().zeros::<[f64; 5]>(COUNT).unwrap();
        let call = kernel.call([(&mut x).into(), (&divisors).into(), (&mut out).into()]).unwrap();
        gpu().launch(COUNT, call).unwrap();
        let x = x.to_vec().unwrap();
        let right = Vec::from_iter(x.iter().zip(&y).map(|(&x, &y)| f64_operations(x, y)));
        assert_same(&out.to_vec().unwrap(), &right, |k| format!("{expected}, for {}, {}", x[k], y[k]));
    }
}

#[test]
fn pairs_of_f32_keep_their_low_parts() {
    #[kernel(fast_math)]
    fn widen(x: &mut [f32], y: &[f64], out: &mut [f64]) {
        let i = global_id();
        let product = x[i] * 1.1;
        x[i] = product;
        out[i] = (product as f64 + y[i]) / y[i];
    }
    let device = options().float64(Float64::DoubleFloat).open().unwrap();
    let y = positive::<f64>(10, -4.0, 4.0);
    let mut x = device.upload(&positive::<f32>(9, -4.0, 4.0)).unwrap();
    let mut out = device.zeros(COUNT).unwrap();
    device.launch(COUNT, widen(&mut x, &device.upload(&y).unwrap(), &mut out)).unwrap();
    for ((x, y), got) in x.to_vec().unwrap().into_iter().zip(y).zip(out.to_vec().unwrap()) {
        let right = (f64::from(x) + y) / y;
        assert!((got - right).abs() <= 2.0_f64.powi(-44) * right, "{got} for {x}, {y}");
    }
}

#[test]
fn complex_numbers_and_vectors_are_still_scaled() {
    #[device]
    fn scaled(x: f32, y: f32) -> [f32; 7] {
        let quotient = Complex::new(x, y) / Complex::new(y, x);
        let root = Complex::new(x, y).sqrt();
        let vector = Vector([x, y]);
        let direction = vector.normalize();
        [quotient.re, quotient.im, root.re, root.im, vector.length(), direction[0], direction[1]]
    }
    #[kernel(fast_math)]
    fn fast(x: &[f32], y: &[f32], out: &mut [[f32; 7]]) {
        out[global_id()] = scaled(x[global_id()], y[global_id()]);
    }
    #[kernel]
    fn careful(x: &[f32], y: &[f32], out: &mut [[f32; 7]]) {
        out[global_id()] = scaled(x[global_id()], y[global_id()]);
    }
    // Every square overflows, or underflows.
    for (low, high) in [(120.0, 127.0), (-126.0, -100.0)] {
        let [x, y] = [11, 12].map(|seed| gpu().upload(&positive::<f32>(seed, low, high)).unwrap());
        let [mut got, mut right] = [(); 2].map(|()| gpu().zeros(COUNT).unwrap());
        gpu().launch(COUNT, fast(&x, &y, &mut got)).unwrap();
        gpu().launch(COUNT, careful(&x, &y, &mut right)).unwrap();
        let got = got.to_vec().unwrap();
        assert!(got.as_flattened().iter().all(|result| result.is_finite()));
        assert_same(&got, &right.to_vec().unwrap(), |k| format!("row {k}, from 2^{low}"));
    }
}

#[test]
fn an_index_from_a_nan_or_a_huge_float_stays_inside_its_buffer() {
    #[kernel(fast_math)]
    fn mark(x: f32, y: f32, cells: &mut [u32]) {
        cells[(x / y + 1.0) as usize] = 1;
    }
    let device = options().open().unwrap();
    let marked = |x, y| {
        let mut memory = device.zeros::<u32>(12).unwrap();
        // Few drivers can bind this slice at its first element.
        device.launch(1, mark(x, y, &mut memory.slice_mut(3..7)))?;
        memory.to_vec()
    };
    assert_eq!(marked(5.0, 2.0).unwrap(), [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]);
    assert_eq!(marked(-1.0e30, 2.0).unwrap(), [0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
    let is_out_of_bounds =
        |error: vulp::Error| error.kind() == ErrorKind::KernelFailed && error.to_string().contains("out of bounds");
    assert!(is_out_of_bounds(marked(1.0e30, 2.0).unwrap_err()));

    // These may give any index.
    for (x, y) in [(0.0, 0.0), (1.0, 0.0), (f32::NAN, 1.0), (f32::INFINITY, f32::INFINITY), (f32::NEG_INFINITY, 1.0)] {
        match marked(x, y) {
            Ok(memory) => assert_eq!([memory.iter().sum::<u32>(), memory[3..7].iter().sum()], [1, 1], "{x} / {y}"),
            Err(error) => assert!(is_out_of_bounds(error), "{x} / {y}"),
        }
    }
}

mod no_driver {
    use vulp_compiler::{LaunchShape, Target, linked, lower};
    use vulp_ir::passes::fast_math;
    use vulp_ir::{OpKind, Type, elementwise_kernel};
    use vulp_probes::Reliance;

    use crate::common::Mathlib;

    #[test]
    fn a_bundle_relies_on_a_probe_unless_the_op_is_fast_and_in_f32() {
        for (op, ty, probe, is_needed_when_fast) in [
            (OpKind::DivF, Type::F32, "div.f32", false),
            (OpKind::Sqrt, Type::F32, "sqrt.f32", false),
            (OpKind::Fma, Type::F32, "fma.f32", false),
            (OpKind::DivF, Type::F64, "div.f64", true),
            (OpKind::Sqrt, Type::F64, "sqrt.f64", true),
        ] {
            let is_trusted = |kernel, target: Target| {
                let lowered = lower(kernel, LaunchShape::default(), &target, &Mathlib).unwrap();
                let stages = [linked(kernel, &target, &Mathlib).unwrap(), lowered];
                Reliance::of(&stages, &target).trusts.iter().any(|name| name == probe)
            };
            let exact = elementwise_kernel(op, ty).unwrap();
            let fast = fast_math(&exact).unwrap();
            assert!(is_trusted(&exact, Target::FAULTLESS), "{probe}");
            assert!(is_trusted(&fast, Target::FAULTLESS.strictly()), "{probe}");
            assert_eq!(is_trusted(&fast, Target::FAULTLESS), is_needed_when_fast, "{probe}");
        }
    }
}
