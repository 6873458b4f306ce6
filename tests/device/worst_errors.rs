//! A GPU's code, on a driver that is made to divide and take roots as badly as Vulkan allows.

use vulp::DeviceOptions;
use vulp::prelude::*;

use crate::common::{apply, assert_same, options};
use crate::{samples, subnormals};

const FAULTS: [&str; 2] = ["highest-error", "lowest-error"];

/// Such a device caches nothing, and validating all its probes would take most of a test's time.
fn loose(fault: &str) -> DeviceOptions {
    options().validate(false).__slow_float64(true).__inject_fault(fault)
}

fn check_quotients_and_roots<T: Float>(device: &Device) {
    let tiny = subnormals::pairs::<T>(samples::count() / 2).into_iter().map(Vec::from);
    let rows = Vec::from_iter(samples::rows::<T>(2).into_iter().chain(tiny).chain(samples::near_ties()));
    let columns = samples::columns(&rows);
    let quotients = Vec::from_iter(rows.iter().map(|row| row[0] / row[1]));
    assert_same(&apply(device, "arith.divf", &columns), &quotients, |k| format!("the quotient of {:?}", rows[k]));
    let roots = Vec::from_iter(rows.iter().map(|row| row[1].sqrt()));
    assert_same(&apply(device, "sqrt", &columns[1..]), &roots, |k| format!("the root of {:?}", rows[k][1]));
}

#[test]
fn quotients_and_roots_stay_correctly_rounded() {
    for fault in FAULTS {
        let device = loose(fault).__inject_fault("flushed").open().unwrap();
        check_quotients_and_roots::<f32>(&device);
        if device.info().float64 {
            check_quotients_and_roots::<f64>(&device);
        }
    }
}

#[test]
fn so_does_a_quotient_by_a_constant_or_by_a_loop_invariant() {
    #[device]
    fn quotients(a: f32, b: f32, trips: u32) -> [f32; 5] {
        let mut repeated = a;
        for _ in 0..trips {
            repeated /= b;
        }
        [a / 3.0, a / -1e38, a / 1e-40, 1.0 / b, repeated]
    }
    #[kernel]
    fn each(pairs: &[[f32; 2]], trips: u32, out: &mut [[f32; 5]]) {
        let [a, b] = pairs[global_id()];
        out[global_id()] = quotients(a, b, trips);
    }

    let device = loose(FAULTS[0]).open().unwrap();
    let pairs = subnormals::pairs::<f32>(2000);
    let mut out = device.zeros(pairs.len()).unwrap();
    device.launch(pairs.len(), each(&device.upload(&pairs).unwrap(), 3, &mut out)).unwrap();
    let right = Vec::from_iter(pairs.iter().map(|&[a, b]| quotients(a, b, 3)));
    assert_same(&out.to_vec().unwrap(), &right, |k| format!("{:?}", pairs[k]));
}

mod no_driver {
    use vulp_compiler::{LaunchShape, Target};
    use vulp_ir::{FunctionId, Op, OpKind};
    use vulp_mlir::entry::Entry;

    use crate::common::Mathlib;

    /// How many reciprocals a GPU's code estimates in all, and in loops. Each quotient's rare path has one.
    fn estimates(body: &str) -> [usize; 2] {
        let source = format!(
            "func.func @k(%a: f32, %b: f32, %c: f32, %n: index, %out: memref<?xf32>) {{
                %zero = index.constant 0
                %one = index.constant 1
                {body}
                memref.store %y, %out[%zero] : memref<?xf32>
                return
            }}"
        );
        let module = vulp_mlir::text::parse(&source, "case.mlir").unwrap();
        let entry = Entry::new(&module, FunctionId(0)).unwrap();
        let kernel = entry.kernel(&entry.plain_variant(false)).unwrap();
        let target = Target::FAULTLESS.with(|own| own.quirks.wide_division_f32 = true);
        let lowered = vulp_compiler::lower(&kernel, LaunchShape::default(), &target, &Mathlib).unwrap();

        let is_estimate = |op: &&Op| op.kind.is_estimate();
        let in_loops = lowered.all_ops().filter(|op| op.kind == OpKind::While).flat_map(|op| lowered.walk_inside(op));
        [lowered.all_ops().filter(is_estimate).count(), in_loops.filter(is_estimate).count()]
    }

    #[test]
    fn a_divisors_reciprocal_is_folded_or_shared_or_leaves_its_loop() {
        assert_eq!(estimates("%y = arith.divf %a, %b : f32"), [2, 0]);
        assert_eq!(estimates("%k = arith.constant 3.0 : f32\n%y = arith.divf %a, %k : f32"), [0, 0]);
        let shared = "%p = arith.divf %a, %b : f32\n%q = arith.divf %c, %b : f32\n%y = arith.addf %p, %q : f32";
        assert_eq!(estimates(shared), [3, 0]);
        let looping = "%y = scf.for %i = %zero to %n step %one iter_args(%x = %a) -> f32 {
            %q = arith.divf %x, %b : f32
            scf.yield %q : f32
        }";
        assert_eq!(estimates(looping), [2, 1]);
    }
}

/// Where f64 is emulated, each function takes seconds to compile.
mod needs_f64 {
    use vulp::{Math, Operation};
    use vulp_accuracy::{FloatType, Function, Inputs};
    use vulp_compiler::{InjectedFaults, Target};
    use vulp_ir::{Element, OpKind, Type, elementwise_kernel};

    use super::*;
    use crate::accuracy::{check_limits, standard};
    use crate::native::{cases, check_against_host};
    use crate::probes::run_kernel;

    /// Whether the faults have anything to work on in `function`.
    fn divides_or_takes_roots<T: Float>(device: &Device, function: Function) -> bool {
        let input = device.zeros::<T>(1).unwrap();
        let mut output = device.zeros::<T>(1).unwrap();
        let operation: Operation = function.name().parse().unwrap();
        let call = operation.call(&vec![&input; function.arity()], &mut output).unwrap();
        let code = device.inspect(call).unwrap().spirv;
        code.contains("OpFDiv") || code.contains("Sqrt")
    }

    /// Checks each of `functions` that the faults could touch, with each fault. The second comes with flushing.
    fn check_each(math: Math, functions: &[Function], check: fn(&Device, Function, FloatType)) {
        let devices = [loose(FAULTS[0]), loose(FAULTS[1]).__inject_fault("flushed")];
        let devices = devices.map(|options| options.math(math).open().unwrap());
        let plain = options().validate(false).__slow_float64(true).math(math).open().unwrap();
        let mut checked = Vec::new();
        for &function in functions {
            let types = [
                divides_or_takes_roots::<f32>(&plain, function).then_some(FloatType::F32),
                divides_or_takes_roots::<f64>(&plain, function).then_some(FloatType::F64),
            ];
            for ty in types.into_iter().flatten() {
                devices.iter().for_each(|device| check(device, function, ty));
                checked.push((function.name().to_owned(), ty));
            }
        }
        for name in ["rsqrt", "asin", "atan2"] {
            assert!(checked.contains(&(name.to_owned(), FloatType::F32)), "{checked:?}");
        }
    }

    /// These read the bits of a magnitude, and the injected fault has `abs` flush.
    #[test]
    fn a_subnormal_survives_the_librarys_abs() {
        let device = options().validate(false).math(Math::Native).__inject_fault("flushed").open().unwrap();
        let got = apply::<f64, f64>(&device, "log2", &[vec![f64::from_bits(1 << 20)]]);
        assert_eq!(got, [-1054.0]);
        let got = apply::<f64, f64>(&device, "cbrt", &[vec![-f64::from_bits(1)]]);
        assert_eq!(got, [-(2_f64.powi(-358))]);
    }

    #[test]
    fn native_keeps_its_bits() {
        check_each(Math::Native, &Vec::from_iter(Function::all()), |device, function, ty| {
            check_against_host(device, function, ty, &cases(function, ty));
        });
    }

    #[test]
    fn libclc_keeps_its_limits() {
        check_each(Math::Libclc, &Vec::from_iter(standard()), |device, function, ty| {
            check_limits(device, [function], ty, Inputs::Samples(samples::count() / 10));
        });
    }

    /// The errors of `op` with a fault, in f32 ulp of the true value, and positive where its magnitude is too large.
    fn errors(op: OpKind, ty: Type, fault: &str) -> Vec<f64> {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut operand = || ty.float_bits((1.0 + rng.f64()) * 2f64.powi(rng.i32(-60..60)));
        let arity = op.elementwise().unwrap().0;
        let columns = Vec::from_iter((0..arity).map(|_| Vec::from_iter((0..4096).map(|_| operand()))));
        let target =
            Target::FAULTLESS.with(|own| own.options.injected_faults = InjectedFaults::NONE.and(fault).unwrap());
        let element = if ty == Type::F64 { Element::F64 } else { Element::F32 };
        let results = run_kernel(&elementwise_kernel(op, ty).unwrap(), element, &columns, &target);

        let error = |(row, bits): (usize, u64)| {
            let x = ty.float(columns[0][row]);
            let exact = match op {
                OpKind::DivEstimate => x / ty.float(columns[1][row]),
                OpKind::RsqrtEstimate => x.sqrt().recip(),
                _ => x.sqrt(),
            };
            (ty.float(bits) - exact) / (exact.log2().floor().exp2() * f64::from(f32::EPSILON))
        };
        results.into_iter().enumerate().map(error).collect()
    }

    #[test]
    fn the_faults_go_to_vulkans_bounds_and_no_further() {
        // An f32 may fall an ulp short of a bound, since the next one is past it. A root's bound varies.
        let bounds =
            [(OpKind::DivEstimate, 1.5, 2.5), (OpKind::RsqrtEstimate, 1.0, 2.0), (OpKind::SqrtEstimate, 2.0, 6.5)];
        for (op, least, most) in bounds {
            for ty in [Type::F32, Type::F64] {
                for (fault, sign) in FAULTS.into_iter().zip([1.0, -1.0]) {
                    let mut errors = Vec::from_iter(errors(op, ty, fault).into_iter().map(|error| sign * error));
                    errors.sort_by(f64::total_cmp);
                    let found = [errors[0], errors[errors.len() - 1]];
                    let is_right = found[0] >= least && (0.95 * most..=most).contains(&found[1]);
                    assert!(is_right, "{op:?} in {ty} with {fault} is off by {found:?}");
                }
            }
        }
    }
}
