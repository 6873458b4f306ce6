//! A kernel whose checks have been proved, merged or moved must do just what it does as written.
//!
//! Both run in the interpreter, which refuses any access out of bounds. The lowered one runs on after a failure, as it
//! does on a device. `VULP_TEST_SAMPLES` lengthens the search.

mod generator;

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use vulp_compiler::{LaunchShape, MathLibrary, Routine, Target, lower, premises};
use vulp_ir::eval::{Argument, launch_grid};
use vulp_ir::{Function, LaunchSizes, OpKind, Premise, Type};
use vulp_mlir::text;

use self::generator::{INPUTS, SCALARS, SLOTS};

struct NoLibrary;

impl MathLibrary for NoLibrary {
    fn routine(&self, routine: Routine, _: Type, _: &Target) -> Result<Arc<Function>, String> {
        Err(format!("these kernels need no {routine:?}"))
    }
}

struct Launch {
    sides: [u64; 3],
    lengths: [u64; INPUTS + 1],
    scalars: [u64; SCALARS.len()],
}

impl Launch {
    fn seeded(rng: &mut Rng) -> Self {
        let sides = [rng.u64(1..5), rng.u64(1..4), rng.u64(1..3)];
        let longest = [4, 16, 64][rng.usize(..3)];
        let mut lengths = [(); INPUTS + 1].map(|()| rng.u64(..longest));
        lengths[INPUTS] = sides.iter().product::<u64>() * SLOTS;

        let mut wild = |ty: Type| {
            let near = [0, 0, 0, 1 << 31, 1 << 32, 1 << 63][rng.usize(..6)];
            rng.i64(-3..6).wrapping_add(near) as u64 & ty.mask()
        };
        let [wide, narrow] = [SCALARS[2], SCALARS[3]].map(&mut wild);
        Self { sides, lengths, scalars: [rng.u64(..6), rng.u64(..6), wide, narrow] }
    }

    fn held(&self, premises: &[Premise]) -> u64 {
        let invocations = self.sides.iter().product();
        let sizes = LaunchSizes { sides: self.sides, invocations, lengths: &self.lengths, scalars: &self.scalars };
        Premise::held(premises, &sizes)
    }

    /// Makes each input as short as it can be with the same premises, where a proof that is off by one would show.
    fn tighten(&mut self, premises: &[Premise]) {
        let held = self.held(premises);
        for input in 0..INPUTS {
            while self.lengths[input] > 0 {
                self.lengths[input] -= 1;
                if self.held(premises) != held {
                    self.lengths[input] += 1;
                    break;
                }
            }
        }
    }

    /// The failure's message, if there is one, and all that was stored.
    fn run(&self, kernel: &Function) -> (Option<String>, Vec<u8>) {
        let element = |input: u64, index: u64| ((index * 5 + input * 3) % 11).to_le_bytes().into_iter().take(4);
        let bytes = |(input, &length): (u64, &u64)| (0..length).flat_map(|index| element(input, index)).collect();
        let inputs: Vec<Vec<u8>> = (0..).zip(&self.lengths[..INPUTS]).map(bytes).collect();
        let mut output = vec![0xff; 4 * self.lengths[INPUTS] as usize];

        let mut arguments = Vec::from_iter(inputs.iter().map(|input| Argument::Read(input)));
        arguments.push(Argument::Write(&mut output));
        arguments.extend(self.scalars.map(Argument::Scalar));
        let failure = launch_grid(kernel, self.sides, &mut arguments).err();
        (failure.map(|failure| failure.describe(&kernel.name, self.sides)), output)
    }
}

/// How many checks it has in all, and how many of ranges.
fn check_counts(kernel: &Function) -> [usize; 2] {
    let checks = || kernel.all_ops().filter(|op| op.kind == OpKind::FailureCode);
    let ranges = checks().filter(|op| op.attr.cause().is_some_and(|cause| cause.starts_with("range")));
    [checks().count(), ranges.count()]
}

#[test]
fn seeded_kernels_store_and_fail_as_they_do_with_every_check_in_place() {
    const LAUNCHES: usize = 12;
    let samples: usize = std::env::var("VULP_TEST_SAMPLES").map_or(20_000, |samples| samples.parse().unwrap());
    let kernels: usize = samples / 80;
    let target = Target::FAULTLESS.with(|own| own.options.explains_failures = true);
    let mut passed = 0;
    let mut failed = 0;
    let mut made_cheaper = 0;
    let mut lost_ranges = 0;

    for seed in 0..kernels as u64 {
        let kernel = generator::kernel(seed);
        let premises = premises(&kernel, &target, &NoLibrary).unwrap();
        let variant = |held| {
            let mut kernel = kernel.clone();
            kernel.premises = Premise::chosen(&premises, held).collect();
            lower(&kernel, LaunchShape::default(), &target, &NoLibrary).unwrap()
        };
        let [general_checks, general_ranges] = check_counts(&variant(0));
        let mut variants = HashMap::new();

        let mut rng = Rng::with_seed(seed);
        for _ in 0..LAUNCHES {
            let mut launch = Launch::seeded(&mut rng);
            if rng.bool() {
                launch.tighten(&premises);
            }
            let held = launch.held(&premises);
            let lowered = variants.entry(held).or_insert_with(|| variant(held));
            let expected = launch.run(&kernel);
            assert_eq!(
                launch.run(lowered),
                expected,
                "sides {:?}, lengths {:?} and scalars {:?}, where {:#?}\n{}\n{}",
                launch.sides,
                launch.lengths,
                launch.scalars,
                Vec::from_iter(lowered.premises.iter().map(Premise::to_string)),
                text::print(&kernel.clone().into()),
                text::print(&lowered.clone().into()),
            );
            *if expected.0.is_some() { &mut failed } else { &mut passed } += 1;
            let [checks, ranges] = check_counts(lowered);
            made_cheaper += usize::from(checks < general_checks);
            lost_ranges += usize::from(ranges < general_ranges);
        }
    }
    let enough = kernels * LAUNCHES / 5;
    assert!(passed > enough && failed > enough && made_cheaper > enough, "{passed}, {failed}, {made_cheaper}");
    assert!(lost_ranges > enough / 2, "{lost_ranges}");
}

/// Runs `body` as it is written and as it is lowered. Its inputs have 4 elements, and `%x` and `%n` are `i32`s.
fn run_both(body: &str, x: u64, n: u64) -> [(Option<String>, Vec<u8>); 2] {
    let source = format!(
        "func.func @f(%a: memref<?xi32>, %b: memref<?xi32>, %c: memref<?xi32>, %out: memref<?xi32>,
                      %s: i64, %x: i32, %t: i64, %n: i32) attributes {{vulp.kernel}} {{
            %first = arith.constant 0 : index
            %zero = arith.constant 0 : i32
            %two = arith.constant 2 : i32
            {body}
            return
        }}"
    );
    let kernel = text::parse(&source, "f.mlir").unwrap().functions.remove(0);
    let target = Target::FAULTLESS.with(|own| own.options.explains_failures = true);
    let lowered = lower(&kernel, LaunchShape::default(), &target, &NoLibrary).unwrap();
    let launch = Launch { sides: [1; 3], lengths: [4, 4, 4, 1], scalars: [0, x, 0, n] };
    [launch.run(&kernel), launch.run(&lowered)]
}

#[test]
fn neighbours_that_pass_their_checks_on_both_sides_of_a_wrap_keep_their_values() {
    let body = r#"%before = arith.subi %x, %two : i32
        %is_before_below = arith.cmpi ult, %before, %n : i32
        cf.assert %is_before_below, "before"
        %is_below = arith.cmpi ult, %x, %n : i32
        cf.assert %is_below, "own"
        %chosen = arith.select %is_below, %x, %zero : i32
        memref.store %chosen, %out[%first] : memref<?xi32>"#;
    for outcome in run_both(body, 0, u32::MAX.into()) {
        assert_eq!(outcome, (None, vec![0; 4]));
    }
}

#[test]
fn a_select_that_comes_before_its_own_check_does_not_change_which_check_fails() {
    let body = r#"%four = arith.constant 4 : i32
        %is_below = arith.cmpi ult, %x, %four : i32
        cf.assert %is_below, "own"
        %after = arith.addi %x, %two : i32
        %is_after_below = arith.cmpi ult, %after, %four : i32
        %chosen = arith.select %is_after_below, %after, %zero : i32
        %is_expected = arith.cmpi eq, %chosen, %n : i32
        cf.assert %is_expected, "chosen"
        cf.assert %is_after_below, "after""#;
    for (failure, _) in run_both(body, 3, 0) {
        assert!(failure.as_ref().is_some_and(|failure| failure.ends_with("after")), "{failure:?}");
    }
}
