//! Plain Rust, the interpreter, each pass's output and the driver agree on random programs, bit for bit.

// `vulp check` runs the same programs on a user's device.
#[path = "../../../cli/src/check/parts/programs/arrays.rs"]
mod arrays;
#[path = "../../../cli/src/check/parts/programs/held.rs"]
mod held;
#[path = "../../../cli/src/check/parts/programs/program.rs"]
mod program;

use std::cell::Cell;
use std::io::Write;
use std::process::Command;

use vulp::__private::trace_kernel;
use vulp::Call;
use vulp_compiler::passes::sink;
use vulp_compiler::{LaunchShape, Target, lower};
use vulp_ir::eval::{self, Argument};
use vulp_ir::passes::{allocate_arrays, cse, dce, simplify};
use vulp_ir::{Function, Module, verify};
use vulp_mlir::{entry, text};

use self::program::{FIRST_SEED_WITH_ARRAYS, FIRST_SEED_WITH_REFERENCES, Host, Twin, VARIABLES, generate};
use crate::common::{Mathlib, options};
use crate::samples;

const INVOCATIONS: usize = 40;

thread_local! {
    static SEED: Cell<u64> = const { Cell::new(0) };
}

fn twin() {
    Twin::trace(&generate(SEED.get()));
}

/// Selects the program that `twin` traces, and returns its input and its right output.
fn select(seed: u64) -> (Vec<u64>, Vec<u64>) {
    SEED.set(seed);
    let mut rng = fastrand::Rng::with_seed(seed);
    let program = generate(seed);
    let input: Vec<u64> = (0..53).map(|_| rng.u64(..) >> [0, 32, 60][rng.usize(..3)]).collect();
    let output = (0..INVOCATIONS).flat_map(|id| Host::run(&program, id, &input)).collect();
    (input, output)
}

fn interpret(kernel: &Function, input: &[u64]) -> Vec<u64> {
    interpret_first(INVOCATIONS, kernel, input)
}

fn interpret_first(invocations: usize, kernel: &Function, input: &[u64]) -> Vec<u64> {
    verify(&kernel.clone().into()).unwrap();
    let mut output = vec![0_u64; invocations * VARIABLES];
    let mut arguments =
        [Argument::Read(bytemuck::cast_slice(input)), Argument::Write(bytemuck::cast_slice_mut(&mut output))];
    eval::launch(kernel, invocations as u64, &mut arguments).unwrap();
    output
}

/// The seeds of one program with arrays for each `samples_each` samples.
fn seeds_with_arrays(samples_each: usize) -> impl Iterator<Item = u64> {
    (FIRST_SEED_WITH_ARRAYS..).take(samples::count() / samples_each)
}

#[test]
fn the_driver_agrees() {
    check_on_driver(0..samples::count() as u64 / 500);
}

#[test]
fn the_driver_agrees_on_arrays() {
    check_on_driver(seeds_with_arrays(2500));
}

#[test]
fn the_driver_agrees_on_references() {
    check_on_driver((FIRST_SEED_WITH_REFERENCES..).take(samples::count() / 4000));
}

fn check_on_driver(seeds: impl Iterator<Item = u64>) {
    for seed in seeds {
        // A device knows a kernel by its twin, so each program needs a new one.
        let device = options().open().unwrap();
        let (input, right) = select(seed);
        let input = device.upload(&input).unwrap();
        let output = device.zeros::<u64>(right.len()).unwrap();
        let mut call = Call::__new("random", twin);
        call.__buffer(&input);
        call.__buffer(&output);
        device.launch(INVOCATIONS, call).unwrap();
        assert_eq!(output.to_vec().unwrap(), right, "seed {seed}");
    }
}

mod no_driver {
    use super::*;

    #[test]
    fn every_pass_keeps_the_meaning() {
        for seed in 0..samples::count() as u64 / 50 {
            let (input, right) = select(seed);
            let mut kernel = trace_kernel("random", twin).unwrap().0;
            assert_eq!(interpret(&kernel, &input), right, "seed {seed}, as traced");
            for (step, pass) in [sink, simplify, cse, dce, simplify, sink, dce].into_iter().enumerate() {
                kernel = pass(&kernel).unwrap();
                assert_eq!(interpret(&kernel, &input), right, "seed {seed}, after step {step}");
            }
        }
    }

    #[test]
    fn arrays_keep_the_meaning_wherever_they_are_put() {
        // Each invocation takes long to interpret, and more programs find more than more invocations do.
        const FEW: usize = 3;
        for seed in seeds_with_arrays(200) {
            let (input, right) = select(seed);
            let kernel = trace_kernel("random", twin).unwrap().0;
            let kernel = allocate_arrays(&kernel, 260).unwrap().unwrap_or(kernel);
            let right = &right[..FEW * VARIABLES];
            assert_eq!(interpret_first(FEW, &kernel, &input), right, "seed {seed}");
        }
    }

    #[test]
    fn references_keep_the_meaning() {
        const FEW: usize = 8;
        for seed in (FIRST_SEED_WITH_REFERENCES..).take(samples::count() / 200) {
            let (input, right) = select(seed);
            let right = &right[..FEW * VARIABLES];
            let kernel = trace_kernel("random", twin).unwrap().0;
            assert_eq!(interpret_first(FEW, &kernel, &input), right, "seed {seed}, as traced");
            assert_eq!(interpret_first(FEW, &simplify(&kernel).unwrap(), &input), right, "seed {seed}");
        }
    }

    #[test]
    fn the_lowered_text_keeps_the_meaning() {
        let plain = Target::FAULTLESS.with(|own| {
            own.options.explains_failures = true;
            own.tuning.vector_access = true;
        });
        for seed in 0..samples::count() as u64 / 500 {
            let (input, right) = select(seed);
            let kernel = trace_kernel("random", twin).unwrap().0;
            for target in [plain, vulp_probes::with_every_workaround(plain)] {
                let lowered = lower(&kernel, LaunchShape::default(), &target, &Mathlib).unwrap();
                let module = text::parse(&text::print(&lowered.into()), "lowered").unwrap();
                let parsed = module.functions.iter().find(|function| function.is_kernel).unwrap();
                assert_eq!(interpret(parsed, &input), right, "seed {seed}");
            }
        }
    }

    #[test]
    fn the_text_survives_a_trip_through_mlir_opt() {
        let seeds = 0..25;
        let traced = |seed| {
            select(seed);
            trace_kernel(&format!("random{seed}"), twin).unwrap().0
        };
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text::print(&seeds.clone().map(traced).collect::<Module>()).as_bytes()).unwrap();

        let output = Command::new("mlir-opt-22").arg("--allow-unregistered-dialect").arg(file.path()).output();
        let output = output.expect("mlir-opt-22, from the package mlir-22-tools, is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let module = text::parse(&String::from_utf8(output.stdout).unwrap(), "mlir-opt's output").unwrap();
        assert_eq!(entry::functions(&module).count(), seeds.clone().count());
        for (seed, kernel) in seeds.zip(&module.functions) {
            let (input, right) = select(seed);
            assert_eq!(interpret(kernel, &input), right, "seed {seed}");
        }
    }
}
