//! Whether f64 is slow is timed once, and the answer changes no result.

use std::fs;
use std::path::Path;

use half::{bf16, f16};
use vulp::prelude::*;
use vulp::vulkan::ash::vk;
use vulp::{Element, Math, ProbeStatus, math};
use vulp_runtime::Injection;

use crate::common::{apply, options};

/// These stand for the functions that have a way in pairs of f32.
const NAMES: [&str; 6] = ["sin", "cos", "exp", "log", "tanh", "erf"];

#[device]
fn with_pairs(x: f32) -> [f32; 6] {
    [math::sin(x), math::cos(x), math::exp(x), math::log(x), math::tanh(x), math::erf(x)]
}

#[kernel]
fn map(x: &[f32], y: &mut [[f32; 6]]) {
    y[global_id()] = with_pairs(x[global_id()]);
}

/// The driver, told that its f64 is fast, and that it is slow.
fn both_ways() -> [Device; 2] {
    [false, true].map(|is_slow| options().math(Math::Native).__slow_float64(is_slow).open().unwrap())
}

mod needs_f64 {
    use super::*;

    #[test]
    fn no_f32_result_depends_on_the_answer() {
        use vulp_mathlib::native::hard_cases::{COS, LOG, SIN};
        let special = [0, 1, 0x7f_ffff, 0x80_0000, 0x7f7f_ffff, 0x7f80_0000, 0x7fc0_0000, 0x7fa0_0001];
        let spread = (0..i32::MAX as u32).step_by(65_521);
        let magnitudes = spread.chain(special).chain(SIN).chain(COS).chain(LOG);
        let arguments = Vec::from_iter(magnitudes.flat_map(|bits| [bits, bits | 1 << 31]).map(f32::from_bits));
        let [through_f64, in_pairs] = both_ways().map(|gpu| {
            let mut y = gpu.zeros(arguments.len()).unwrap();
            gpu.launch(arguments.len(), map(&gpu.upload(&arguments).unwrap(), &mut y)).unwrap();
            y.to_vec().unwrap()
        });

        // The host's NaNs may be others, but those of the two ways may not differ.
        let value = |y: f32| (!y.is_nan()).then_some(y.to_bits());
        for (i, &x) in arguments.iter().enumerate() {
            assert_eq!(through_f64[i].map(f32::to_bits), in_pairs[i].map(f32::to_bits), "at {x:e}");
            assert_eq!(in_pairs[i].map(value), with_pairs(x).map(value), "at {x:e}");
        }
    }
}

mod language {
    use super::*;

    fn check_every<T: Element>(from_bits: fn(u16) -> T, to_bits: fn(T) -> u16) {
        let columns = [Vec::from_iter((0..=u16::MAX).map(from_bits))];
        let devices = both_ways();
        for name in NAMES {
            let results = |gpu| Vec::from_iter(apply(gpu, name, &columns).into_iter().map(to_bits));
            let [through_f64, in_pairs] = devices.each_ref().map(results);
            assert_eq!(through_f64.iter().zip(&in_pairs).position(|(a, b)| a != b), None, "{name}");
        }
    }

    #[test]
    fn no_short_result_depends_on_the_answer() {
        check_every(f16::from_bits, f16::to_bits);
        check_every(bf16::from_bits, bf16::to_bits);
    }

    #[kernel]
    fn exponentials<T: Float>(x: &mut [T]) {
        x[global_id()] = x[global_id()].exp();
    }

    /// One for a comparison of the two ways' results, and another for their times.
    fn files_of_tunings(cache: &Path) -> usize {
        fs::read_dir(cache.join("tunings")).map_or(0, Iterator::count)
    }

    /// Pairs are wrong on a driver that has no FMA and is told that it has.
    #[test]
    fn two_ways_that_differ_are_not_timed() {
        let cache = tempfile::tempdir().unwrap();
        let gpu = options().soft_fma(false).cache_dir(cache.path()).open().unwrap();
        let is_slow = gpu.has_slow_float64().unwrap();
        let fma = gpu.probes().unwrap().probes.iter().find(|verdict| verdict.name == "fma.f32").unwrap();
        let outcome = (is_slow, files_of_tunings(cache.path()));
        match (gpu.info().float64, fma.status) {
            (false, _) => assert_eq!(outcome, (true, 0)),
            (true, ProbeStatus::Wrong) => assert_eq!(outcome, (gpu.info().kind != vulp::DeviceKind::Software, 1)),
            (true, _) => assert_eq!(outcome.1, 2),
        }
    }

    /// That work may be behind a semaphore which the application signals only after the launch.
    #[test]
    fn a_launch_is_not_held_up_by_earlier_work_that_does_not_finish() {
        #[kernel]
        fn set_to_one(x: &mut [f32]) {
            x[global_id()] = 1.0;
        }
        let cache = tempfile::tempdir().unwrap();
        let gpu = options().math(Math::Native).cache_dir(cache.path()).open().unwrap();
        let context = gpu.__context().unwrap();
        let mut x = gpu.zeros(1).unwrap();
        // It is too small to start until something waits.
        gpu.launch(1, set_to_one(&mut x)).unwrap();

        context.inject(Some(Injection { call: Some("vkWaitForFences"), after: 0, result: vk::Result::TIMEOUT }));
        gpu.launch(1, exponentials(&mut x)).unwrap();
        let has_waited = context.inject(None).is_none();
        assert_eq!(has_waited, gpu.info().float64);
        assert_eq!(files_of_tunings(cache.path()), 0);
        assert_eq!(x.to_vec().unwrap(), [std::f32::consts::E]);

        gpu.has_slow_float64().unwrap();
        assert_eq!(files_of_tunings(cache.path()), if gpu.info().float64 { 2 } else { 0 });
    }

    #[test]
    fn it_is_timed_once_and_only_for_a_kernel_that_depends_on_it() {
        let cache = tempfile::tempdir().unwrap();
        let open = |math| options().math(math).cache_dir(cache.path()).open().unwrap();
        let libclc = open(Math::Libclc);
        libclc.launch(1, exponentials::<f32>(&mut libclc.zeros(1).unwrap())).unwrap();
        let gpu = open(Math::Native);
        gpu.launch(1, exponentials::<f64>(&mut gpu.zeros(1).unwrap())).unwrap();
        assert_eq!(files_of_tunings(cache.path()), 0);

        // The timed launches stay out of a recording, and leave an earlier failure to be reported.
        gpu.launch(2, exponentials::<f64>(&mut gpu.zeros(1).unwrap())).unwrap();
        let mut x = gpu.upload(&[1.0_f32]).unwrap();
        let recording = gpu.record(|recorder| recorder.launch(1, exponentials(&mut x))).unwrap();
        assert_eq!(files_of_tunings(cache.path()), if gpu.info().float64 { 2 } else { 0 });
        assert!(gpu.sync().unwrap_err().to_string().contains("out of bounds"));
        recording.replay().unwrap();
        assert_eq!(x.to_vec().unwrap(), [std::f32::consts::E]);

        let is_slow = gpu.has_slow_float64().unwrap();
        let again = open(Math::Native);
        assert_eq!(again.has_slow_float64().unwrap(), is_slow);
        assert_eq!(again.__context().unwrap().submissions(), 0);

        // The answer, and nothing else, chooses the code.
        let mut code = |device: &Device| device.inspect(exponentials(&mut x)).unwrap().spirv;
        let told = |is_slow| options().math(Math::Native).__slow_float64(is_slow).open().unwrap();
        assert!(code(&gpu) == code(&told(is_slow)));
        assert_eq!(code(&gpu) != code(&told(!is_slow)), gpu.info().float64);
    }
}

mod no_driver {
    use vulp_compiler::{LaunchShape, Target, lower};
    use vulp_ir::{Attr, Function, OpKind, Region, Type, elementwise_kernel, expand};
    use vulp_mathlib::native::has_pairs;

    use crate::common::Mathlib;

    /// The fewest regions around an op that gives a `ty`.
    fn least_depth(kernel: &Function, region: &Region, ty: Type) -> Option<usize> {
        let depths = region.ops.iter().map(|&id| kernel.op(id)).filter_map(|op| {
            if op.kind != OpKind::Constant && op.results.iter().any(|&result| kernel.ty(result) == ty) {
                return Some(0);
            }
            op.regions.iter().filter_map(|inner| least_depth(kernel, inner, ty)).min().map(|depth| depth + 1)
        });
        depths.min()
    }

    #[test]
    fn all_f64_stays_inside_the_rare_branch() {
        let target = Target::FAULTLESS.with(|own| own.tuning.slow_float64 = true);
        for &kind in OpKind::ALL.iter().filter(|&&kind| has_pairs(kind)) {
            let kernel = expand(&elementwise_kernel(kind, Type::F32).unwrap(), |b, op, operands, ty| {
                Ok((op.kind == kind).then(|| b.single(kind, operands, Attr::Native, ty)))
            });
            let lowered = lower(&kernel.unwrap(), LaunchShape::default(), &target, &Mathlib).unwrap();
            let [single, double] = [Type::F32, Type::F64].map(|ty| least_depth(&lowered, &lowered.body, ty).unwrap());
            assert!(double > single, "`{}` has f64 on its common path", kind.name());
        }
    }
}
