//! The probes on this driver, and on this driver with faults that it does not have injected.

use vulp::prelude::*;
use vulp::{DeviceOptions, Math, ProbeStatus, subgroup};
use vulp_compiler::spirv::{self, Source};
use vulp_compiler::{LaunchShape, Target};
use vulp_ir::{Element, Function, Table};
use vulp_probes::{PROBES, finders_of};

use crate::common::{Mathlib, apply, assert_same, gpu, options};

#[test]
fn every_probe_passes_once_its_workaround_is_on() {
    let report = gpu().probes().unwrap();
    assert_eq!(report.probes.len(), PROBES.len());
    let has_f16 = gpu().__context().unwrap().info().short_types.float16;
    for verdict in &report.probes {
        let lacks_type =
            (verdict.name.contains("f64") && !gpu().info().float64) || (verdict.name.contains("f16") && !has_f16);
        assert_eq!(verdict.status == ProbeStatus::Unsupported, lacks_type, "{verdict:?}");
        assert_eq!(verdict.status == ProbeStatus::Wrong, verdict.repaired, "{verdict:?}");
    }
}

fn with_status(device: &Device, status: ProbeStatus) -> Vec<String> {
    let verdicts = device.probes().unwrap().probes.iter();
    verdicts.filter(|verdict| verdict.status == status).map(|verdict| verdict.name.clone()).collect()
}

const OPERATIONS: [&str; 14] = [
    "a + b",
    "a - b",
    "a * b",
    "fma",
    "fma of fma",
    "a / b",
    "sqrt",
    "floor",
    "ceil",
    "trunc",
    "roundeven",
    "abs",
    "a < b",
    "a as the other type",
];

/// How many of those may flush subnormals, where a device does.
const UNGUARDED: usize = 5;

/// Defines `$name`, which gives the first result in which a device differs from the host, on operands of every kind.
macro_rules! sweep {
    ($name:ident, $float:ident, $other:ident) => {
        fn $name(device: &Device, count: usize) -> Option<String> {
            #[device]
            fn results(x: [$float; 3]) -> [$float; 14] {
                let [a, b, c] = x;
                let fused = a.mul_add(b, c);
                let order = if a < b { 1.0 } else { 2.0 };
                let converted = a as $other as $float;
                [
                    a + b,
                    a - b,
                    a * b,
                    fused,
                    c.mul_add(c, fused),
                    a / b,
                    a.sqrt(),
                    a.floor(),
                    a.ceil(),
                    a.trunc(),
                    a.round_ties_even(),
                    a.abs(),
                    order,
                    converted,
                ]
            }
            #[kernel]
            fn each(rows: &[[$float; 3]], out: &mut [[$float; 14]]) {
                out[global_id()] = results(rows[global_id()]);
            }

            let mut rng = fastrand::Rng::with_seed(9);
            let width = 8 * size_of::<$float>() as u32;
            let specials = [0.0, -0.0, $float::INFINITY, $float::NEG_INFINITY, $float::NAN, $float::MAX, 2.0, 1e-40];
            // Any bits at all, short significands, which make exact results and near ties, and small numbers.
            let mut operand = |()| match rng.u8(..7) {
                0 => $float::from_bits(rng.u64(..) as _),
                1 => $float::from_bits((rng.u64(..) << rng.u32(..width)) as _),
                2 => $float::from_bits(!(rng.u64(..) << rng.u32(..width)) as _),
                3 => specials[rng.usize(..specials.len())],
                4 => (rng.f64() * 2.0 - 1.0) as $float * $float::MIN_POSITIVE,
                _ => (rng.f64() * 6.0 - 2.0) as $float,
            };
            let rows = Vec::from_iter((0..count).map(|_| [(); 3].map(&mut operand)));
            let mut out = device.zeros(count).unwrap();
            device.launch(count, each(&device.upload(&rows).unwrap(), &mut out)).unwrap();

            let flushes = with_status(device, ProbeStatus::Wrong).contains(&format!("subnormal.f{width}"));
            for (row, got) in rows.into_iter().zip(out.to_vec().unwrap()) {
                let right = results(row);
                let is_tiny = |x: &$float| *x != 0.0 && x.abs() <= $float::MIN_POSITIVE;
                let may_flush = flushes && row.iter().chain(&right[..UNGUARDED]).any(is_tiny);
                for k in if may_flush { UNGUARDED } else { 0 }..OPERATIONS.len() {
                    if got[k].to_bits() != right[k].to_bits() && !(got[k].is_nan() && right[k].is_nan()) {
                        return Some(format!("{} for {row:?} is {:?}, not {:?}", OPERATIONS[k], got[k], right[k]));
                    }
                }
            }
            None
        }
    };
}

sweep!(sweep_f32, f32, f32);
sweep!(sweep_f64, f64, f32);

/// The same for f16, remainders and subgroups.
fn sweep_others(device: &Device) -> Option<String> {
    #[kernel]
    fn each(x: &[i32], tiny: f32, out: &mut [[i32; 4]]) {
        let own = x[global_id()];
        let half = half::f16::from_f32(tiny);
        let before = subgroup::sum(1);
        let mut steps = 0;
        while steps * steps < own {
            steps += 1;
        }
        let missing = before - subgroup::sum(1);
        let total = subgroup::sum(f32::MAX * tiny.recip());
        out[global_id()] = [own % 7, (half + half).to_bits() as i32, steps + missing, total.is_infinite() as i32];
    }
    let x = Vec::from_iter(-100..156);
    let mut out = device.zeros(x.len()).unwrap();
    // That is the least f16 above 0.
    device.launch(x.len(), each(&device.upload(&x).unwrap(), 1.0 / 16_777_216.0, &mut out)).unwrap();
    let right = |&x: &i32| [x % 7, 2, f64::from(x.max(0)).sqrt().ceil() as i32, 1];
    let mismatch = x.iter().zip(out.to_vec().unwrap()).find(|(x, got)| *got != right(x));
    mismatch.map(|(x, got)| format!("{got:?} for {x}"))
}

fn first_wrong_result(device: &Device, count: usize) -> Option<String> {
    let in_f64 = || device.info().float64.then(|| sweep_f64(device, count)).flatten();
    sweep_f32(device, count).or_else(in_f64).or_else(|| sweep_others(device))
}

fn faulty(faults: &[&str]) -> DeviceOptions {
    faults.iter().fold(options(), |options, fault| options.__inject_fault(fault))
}

/// The probes of these faults must be wrong and repaired, and no others. The repairs must then hold on other inputs.
/// Returns whether the device has a type that the faults touch.
fn check_found_and_repaired(faults: &[&str], options: DeviceOptions, count: usize) -> bool {
    let device = options.open().unwrap();
    let own = with_status(gpu(), ProbeStatus::Wrong);
    let unsupported = with_status(gpu(), ProbeStatus::Unsupported);
    let finders = Vec::from_iter(faults.iter().flat_map(|fault| finders_of(fault)).map(|probe| probe.name.to_owned()));
    // The guards for flushing keep these from their faults.
    let is_hidden = |name: &str| {
        let is_guarded =
            ["subnormal.sqrt", "subnormal.round", "subnormal.convert"].iter().any(|stem| name.starts_with(stem));
        is_guarded && own.iter().any(|wrong| wrong == "subnormal.f32")
    };
    for verdict in device.probes().unwrap().probes.iter().filter(|verdict| !unsupported.contains(&verdict.name)) {
        assert_eq!(verdict.status == ProbeStatus::Wrong, verdict.repaired, "{verdict:?} with {faults:?}");
        // A driver that folds literal zeros wrongly folds derived ones too, in some code.
        let is_own = |name: &str| own.iter().any(|wrong| wrong == name);
        let may_show = verdict.name == "derived.f32" && is_own("zero.f32");
        if !is_own(&verdict.name) && !may_show {
            let is_expected = finders.contains(&verdict.name) && !is_hidden(&verdict.name);
            assert_eq!(verdict.status == ProbeStatus::Wrong, is_expected, "{verdict:?} with {faults:?}");
        }
    }
    assert_eq!(first_wrong_result(&device, count), None, "with {faults:?}");
    finders.iter().any(|name| !unsupported.contains(name))
}

/// The faults of RADV, of MoltenVK, and of a GPU that is as loose as Vulkan allows.
#[test]
fn the_faults_of_real_gpus_are_found_and_repaired_together() {
    for faults in [
        &["negative-root", "special-quotient", "subnormal-root", "subnormal-quotient", "unsigned-product"][..],
        &["inexact", "single-precision", "special-quotient", "unsigned-remainder", "unsigned-rounding"],
    ] {
        assert!(check_found_and_repaired(faults, faulty(faults), 100_000));
    }
}

/// LLVM turns a test of a float's bits for zero into a comparison of floats, which a device that flushes gets wrong.
#[test]
fn the_guard_of_a_quotient_does_not_take_a_subnormal_for_zero() {
    #[device]
    fn quotient(x: f32, case: u32) -> f32 {
        match case {
            0 => x / 0.0,
            1 => 0.0 / x,
            2 => f32::INFINITY / x,
            _ => x / f32::INFINITY,
        }
    }
    #[kernel]
    fn each(x: &[f32], out: &mut [f32]) {
        out[global_id()] = quotient(x[global_id()], global_id() as u32 % 4);
    }
    let device = faulty(&["inexact", "special-quotient"]).open().unwrap();
    let x = Vec::from_iter([1e-40, -1e-45, 0.0, f32::NAN].into_iter().flat_map(|x| [x; 4]));
    let mut out = device.zeros(x.len()).unwrap();
    device.launch(x.len(), each(&device.upload(&x).unwrap(), &mut out)).unwrap();
    let right = Vec::from_iter((0..).zip(&x).map(|(k, &x)| quotient(x, k % 4)));
    assert_same(&out.to_vec().unwrap(), &right, |k| format!("case {} of {:?}", k % 4, x[k]));
}

#[test]
fn a_built_in_function_gives_ieees_result_where_vulkan_leaves_it_undefined() {
    let device = options().math(Math::Device).open().unwrap();
    let check = |name: &str, rows: &[[f32; 2]], right: fn(f32, f32) -> f32| {
        let arity = if matches!(name, "pow" | "atan2") { 2 } else { 1 };
        let columns = Vec::from_iter((0..arity).map(|k| Vec::from_iter(rows.iter().map(|row| row[k]))));
        let right = Vec::from_iter(rows.iter().map(|&[x, y]| right(x, y)));
        assert_same(&apply(&device, name, &columns), &right, |k| format!("{name}{:?}", rows[k]));
    };
    let not_positive = [0.0, -0.0, -1.0, f32::NEG_INFINITY].map(|x| [x; 2]);
    check("log", &not_positive, |x, _| x.ln());
    check("log2", &not_positive, |x, _| x.log2());
    check("rsqrt", &not_positive, |x, _| x.sqrt().recip());
    let past_one = [1.5, -2.0, f32::INFINITY].map(|x| [x; 2]);
    check("asin", &past_one, |x, _| x.asin());
    check("acos", &past_one, |x, _| x.acos());
    check("acosh", &not_positive, |x, _| x.acosh());
    check("atanh", &[1.0, -1.0, 1.5].map(|x| [x; 2]), |x, _| x.atanh());
    check("atan2", &[[0.0, 0.0], [-0.0, 0.0], [0.0, -0.0], [-0.0, -0.0]], f32::atan2);
    let of_zeros = [0.0, -0.0].map(|x| [0.0, -1.0, -2.0, -0.5, 3.0, 2.0].map(|y| [x, y]));
    check("pow", of_zeros.as_flattened(), f32::powf);
    check("pow", &[[-1.0, 3.0], [-1.0, -2.0], [-2.0, 0.5]], f32::powf);
}

/// The interpreter and any one driver will do.
mod language {
    use super::*;

    fn check_each(faults: &[&str]) {
        for &fault in faults {
            assert_ne!(finders_of(fault).count(), 0, "{fault} has no probe");
            // Validating every probe for every fault would take ten times as long.
            let options = faulty(&[fault]).validate(false);
            if check_found_and_repaired(&[fault], options.clone(), 20_000) {
                let bare = options.__without_repairs().open().unwrap();
                assert_ne!(first_wrong_result(&bare, 2_000), None, "{fault} does no harm");
            }
        }
    }

    #[test]
    fn each_fault_of_ordinary_operands_is_found_by_its_probes_alone_and_does_harm_only_without_its_repair() {
        check_each(&Vec::from_iter(vulp::__FAULTS.iter().copied().filter(|name| !name.starts_with('s'))));
    }

    #[test]
    fn so_is_each_of_special_and_subnormal_operands() {
        check_each(&Vec::from_iter(vulp::__FAULTS.iter().copied().filter(|name| name.starts_with('s'))));
    }

    #[test]
    fn an_injected_fault_leaves_nothing_in_the_cache_and_must_be_known() {
        let cache = tempfile::tempdir().unwrap();
        let device = faulty(&["negative-root"]).__without_repairs().cache_dir(cache.path()).open().unwrap();
        assert_eq!(apply::<f32, f32>(&device, "sqrt", &[vec![-4.0]]), [f32::INFINITY]);
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);

        let error = faulty(&["gremlin"]).open().unwrap_err().to_string();
        assert!(error.contains("there is no fault `gremlin`. There are: unsigned-remainder, "), "{error}");
    }
}

mod no_driver {
    use vulp_ir::{OpKind, Type, elementwise_kernel};

    use super::*;

    fn count(op: OpKind, target: &Target, counted: &[OpKind]) -> usize {
        let kernel = elementwise_kernel(op, Type::F32).unwrap();
        let lowered = vulp_compiler::lower(&kernel, LaunchShape::default(), target, &Mathlib).unwrap();
        lowered.all_ops().filter(|op| counted.contains(&op.kind)).count()
    }

    /// MoltenVK makes a call that is not optimised of each sum and product that has `NoContraction`.
    #[test]
    fn where_products_lose_their_sign_each_sum_and_product_is_one_fma() {
        let target = Target::FAULTLESS.with(|own| own.quirks.operands_f32.product_signs = true);
        for op in [OpKind::AddF, OpKind::SubF, OpKind::MulF] {
            assert_eq!((count(op, &target, &[op]), count(op, &target, &[OpKind::Fma])), (0, 1), "{op:?}");
            assert_eq!(count(op, &target.with(|own| own.quirks.soft_fma_f32 = true), &[OpKind::Fma]), 0, "{op:?}");
        }
    }

    #[test]
    fn an_fma_that_is_wrong_only_for_subnormal_or_special_operands_stays_one_instruction() {
        let target = Target::FAULTLESS.with(|own| own.quirks.operands_f32.special_fmas = true);
        assert_eq!(count(OpKind::Fma, &target, &[OpKind::Fma]), 1);
        assert_eq!(count(OpKind::Fma, &target, &[OpKind::AddF, OpKind::SubF, OpKind::MulF]), 0);
        // Flushing adds a rare path, and leaves the instruction to ordinary operands.
        assert_eq!(count(OpKind::Fma, &target.with(|own| own.quirks.flushes_f32 = true), &[OpKind::Fma]), 1);
    }
}

/// Runs an elementwise kernel, whose buffers all hold `element`s, as it is emitted for `target`.
pub(crate) fn run_kernel(kernel: &Function, element: Element, columns: &[Vec<u64>], target: &Target) -> Vec<u64> {
    let context = gpu().__context().unwrap();
    let count = columns[0].len() as u64;
    let mut kernel = kernel.clone();
    kernel.premises = (0..kernel.buffers().count()).map(vulp_ir::Premise::in_bounds).collect();
    // This launch binds no status.
    let target = &target.with(|own| own.quirks.check_loops = false);
    let lowered = vulp_compiler::lower(&kernel, LaunchShape::default(), target, &Mathlib).unwrap();
    let (words, mut entries) = spirv::emit(&[("main", &lowered)], target).unwrap();
    spirv::validate(&words).unwrap();

    let layout = entries.remove(0).0;
    let upload = |bits: &Vec<u64>| {
        let buffer = context.allocate(count * element.bytes() as u64).unwrap();
        context.write(&buffer, 0, &Table { element, bits: bits.clone() }.bytes().collect::<Vec<_>>()).unwrap();
        buffer
    };
    let buffers: Vec<_> = columns.iter().chain(&columns[..1]).map(upload).collect();
    let fields = layout
        .fields
        .iter()
        .flat_map(|field| if field.source == Source::Count { count as u32 } else { 0 }.to_le_bytes());
    let bindings =
        vulp_runtime::Layout { writes: layout.writes, parameter_bytes: layout.field_bytes, ..Default::default() };
    let pipeline = context.pipeline(&words, bindings).unwrap();
    let groups = (count as u32).div_ceil(layout.group_size);
    context.dispatch(&pipeline, &buffers.iter().collect::<Vec<_>>(), &fields.collect::<Vec<_>>(), groups).unwrap();
    let mut bytes = vec![0; count as usize * element.bytes()];
    context.read(&buffers[columns.len()], 0, &mut bytes).unwrap();
    Table::from_bytes(element, &bytes).bits
}

mod needs_f64 {
    use vulp::__private::{buffer_parameter, index, read, trace_kernel, write};

    use super::*;

    #[device]
    fn rounded_twice(x: u64, negates: bool) -> u64 {
        let wide = x as i64 as f64;
        #[expect(clippy::neg_multiply, reason = "a driver makes a negation of it")]
        let wide = if negates { wide * -1.0 } else { wide };
        (wide as f32).to_bits() as u64
    }

    #[device]
    fn size_of_root(x: u64) -> u64 {
        f64::from_bits(x).sqrt().abs().to_bits()
    }

    #[device]
    fn case<const CASE: u32>(x: u64) -> u64 {
        if CASE == 0 { size_of_root(x) } else { rounded_twice(x, CASE == 2) }
    }

    fn check_case<const CASE: u32>(inputs: &[u64]) {
        fn twin<const CASE: u32>() {
            let x = read(index(buffer_parameter::<u64>(), global_id::trace()));
            write(index(buffer_parameter::<u64>(), global_id::trace()), case::trace::<CASE>(x));
        }

        let (kernel, _) = trace_kernel("case", twin::<CASE>).unwrap();
        let got = run_kernel(&kernel, Element::I64, &[inputs.to_vec()], &Target::FAULTLESS);
        assert_eq!(got, Vec::from_iter(inputs.iter().map(|&x| case::<CASE>(x))), "case {CASE}");
    }

    /// A software driver gets another repair, so this runs the code of a faultless GPU on it.
    #[test]
    fn a_gpus_code_keeps_both_roundings_and_the_sign_of_a_root() {
        check_case::<0>(&[-0.0, 4.0].map(f64::to_bits));
        // Each is a tie only once it has been rounded to f64.
        let near_ties = [(1 << 53) + (1 << 29) + 1, (1 << 60) + (1 << 36) + 1];
        check_case::<1>(&near_ties);
        check_case::<2>(&near_ties);
    }
}
