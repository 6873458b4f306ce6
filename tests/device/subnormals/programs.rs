//! Seeded programs of arithmetic, lowered for a device that flushes and interpreted with that fault, against plain Rust.
//!
//! Their operands crowd round the levels at which a watch trips, where a watch that is too lax would show.

use std::sync::Arc;

use fastrand::Rng;
use vulp::prelude::*;
use vulp_compiler::{InjectedFaults, LaunchShape, MathLibrary, Routine, Target, Tuning, lower, premises};
use vulp_ir::OpKind::{self, *};
use vulp_ir::eval::{self, Argument};
use vulp_ir::{Attr, Builder, FloatPredicate, Function, MAX_DEPTH, Type, Value, Values, elementwise_kernel};

use crate::common::{Mathlib, assert_same};
use crate::samples;

/// How many values a program takes, carries through its loop, and gives.
const WIDTH: usize = 4;
const TRIPS: u64 = 3;
const ROWS: usize = 100;

/// Adds a value to those so far. Operands are indices among those.
#[derive(Debug)]
enum Step {
    Constant(f64),
    Op(OpKind, [usize; 3]),
}

/// Three blocks, of which the second is a loop's body. Each takes `WIDTH` values, and gives its last `WIDTH`.
type Program = [Vec<Step>; 3];

/// The exponents around which results start to go wrong, as multiples of the least normal number's.
const LEVELS: [f64; 10] = [1.1, 1.0, 0.9, 0.81, 0.76, 0.6, 0.5, 0.4, 0.3, 0.19];

fn power<T: Float>(rng: &mut Rng) -> f64 {
    let normal = T::MIN_POSITIVE.to_f64().log2();
    let digits = 1.0 - T::EPSILON.to_f64().log2();
    let level = match rng.u8(..4) {
        0 => normal + digits * f64::from(rng.i32(-1..3)),
        1 => (normal + digits * f64::from(rng.i32(0..3))) / 2.0,
        2 => normal * rng.choice(LEVELS).unwrap(),
        _ => normal * rng.f64(),
    };
    (level.round() + f64::from(rng.i32(-4..5))).exp2()
}

fn block<T: Float>(rng: &mut Rng) -> Vec<Step> {
    let kinds = [AddF, SubF, MulF, AddF, SubF, MulF, MulF, NegF, AbsF, Fma, Floor, Sqrt, DivF];
    // Some blocks have only sums, and some are one stretch.
    let kinds = &kinds[..rng.choice([2, 3, 9, 10, kinds.len()]).unwrap()];
    let mut steps = Vec::new();
    for count in WIDTH..WIDTH + rng.usize(..12) {
        let mut operand = || if rng.bool() { count - 1 } else { rng.usize(..count) };
        let operands = [operand(), operand(), operand()];
        steps.push(match rng.u8(..12) {
            0 => Step::Constant(power::<T>(rng)),
            1 => Step::Constant(rng.choice([0.001, 0.25, -1.0, 3.0, 1e20]).unwrap()),
            _ => Step::Op(rng.choice(kinds).copied().unwrap(), operands),
        });
    }
    steps
}

/// Tiny operands are a few ulp apart, so that their sums cancel.
fn row<T: Float>(rng: &mut Rng) -> [T; WIDTH] {
    let tiny = power::<T>(rng) * if rng.bool() { 1.0 } else { 1.0 + rng.f64() };
    [(); WIDTH].map(|()| {
        let magnitude = match rng.u8(..10) {
            0 => 0.0,
            1 => power::<T>(rng) * (1.0 + rng.f64()),
            2 => 1.0 / power::<T>(rng),
            3 => 1.0 + T::EPSILON.to_f64() * f64::from(rng.i32(-2..3)),
            4 => 2.0 * rng.f64(),
            _ => tiny * (1.0 + T::EPSILON.to_f64() * f64::from(rng.i32(-2..3))),
        };
        T::from_f64(if rng.bool() { magnitude } else { -magnitude })
    })
}

fn on_host<T: Float>(steps: &[Step], inputs: [T; WIDTH]) -> [T; WIDTH] {
    let mut values = inputs.to_vec();
    for step in steps {
        values.push(match *step {
            Step::Constant(number) => T::from_f64(number),
            Step::Op(kind, operands) => {
                let [a, b, c] = operands.map(|index| values[index]);
                match kind {
                    AddF => a + b,
                    SubF => a - b,
                    MulF => a * b,
                    DivF => a / b,
                    Fma => a.mul_add(b, c),
                    NegF => -a,
                    AbsF => a.abs(),
                    Floor => a.floor(),
                    _ => a.sqrt(),
                }
            }
        });
    }
    *values.last_chunk().unwrap()
}

fn build(b: &mut Builder, steps: &[Step], inputs: &[Value]) -> Values {
    let mut values = inputs.to_vec();
    for step in steps {
        values.push(match *step {
            Step::Constant(number) => b.float(b.ty(inputs[0]), number),
            Step::Op(kind, operands) => {
                let (arity, _) = kind.elementwise().unwrap();
                b.apply(kind, &operands.map(|index| values[index])[..arity])
            }
        });
    }
    values[values.len() - WIDTH..].into()
}

/// A kernel that runs the program on its own row of a buffer, in place.
fn kernel([before, body, after]: &Program, ty: Type) -> Function {
    let mut builder = Builder::new("program", true);
    let b = &mut builder;
    let rows = b.parameter(Type::buffer(ty.stored()));
    let trips = b.parameter(Type::I32);
    let id = b.single(GlobalId, &[], Attr::None, Type::I32);
    let first = b.with_constant(MulI, id, WIDTH as u64);
    let positions = Vec::from_iter((0..WIDTH as u64).map(|k| b.with_constant(AddI, first, k)));
    let inputs = Vec::from_iter(positions.iter().map(|&position| b.load(rows, position)));

    let mut operands = vec![b.constant(Type::I32, 0), trips, b.constant(Type::I32, 1)];
    operands.extend(build(b, before, &inputs));
    let region = b.region(&[Type::I32, ty, ty, ty, ty], |b, state| Ok(build(b, body, &state[1..]))).unwrap();
    let looped = b.push(For, &operands, Attr::None, &[ty; WIDTH], vec![region]);
    for (result, position) in build(b, after, &looped).into_iter().zip(positions) {
        b.store(result, rows, position);
    }
    builder.finish(&[])
}

fn flushing(has_fma: bool) -> Target {
    Target::FAULTLESS.with(|own| {
        own.quirks.flushes_f32 = true;
        own.quirks.flushes_f64 = true;
        own.quirks.soft_fma_f32 = !has_fma;
        own.quirks.soft_fma_f64 = !has_fma;
        own.options.injected_faults = InjectedFaults::NONE.and("flushed").unwrap();
    })
}

/// Fails unless `lowered` gives what `program` does on the host.
fn compare<T: Float + bytemuck::Pod>(program: &Program, lowered: &Function, rows: &[[T; WIDTH]]) {
    let right = Vec::from_iter(rows.iter().map(|&row| {
        let looped = (0..TRIPS).fold(on_host(&program[0], row), |state, _| on_host(&program[1], state));
        on_host(&program[2], looped)
    }));
    let mut got = rows.to_vec();
    let mut arguments = [Argument::Write(bytemuck::cast_slice_mut(got.as_flattened_mut())), Argument::Scalar(TRIPS)];
    eval::launch(lowered, rows.len() as u64, &mut arguments).unwrap();
    assert_same(&got, &right, |k| format!("{:?} in {program:?}", rows[k]));
}

fn check<T: Float + bytemuck::Pod>(ty: Type) {
    for seed in 0..samples::count() as u64 / 500 {
        let mut rng = Rng::with_seed(seed);
        let program = [(); 3].map(|()| block::<T>(&mut rng));
        let rows = Vec::from_iter((0..ROWS).map(|_| row::<T>(&mut rng)));
        println!("seed {seed}");
        let lowered = lower(&kernel(&program, ty), LaunchShape::default(), &flushing(seed % 4 != 3), &Mathlib).unwrap();
        compare(&program, &lowered, &rows);
    }
}

/// A library whose every routine gives NaN, so that a rare path shows.
struct Poisoned;

impl MathLibrary for Poisoned {
    fn routine(&self, routine: Routine, ty: Type, target: &Target) -> Result<Arc<Function>, String> {
        let mut b = Builder::like(&*Mathlib.routine(routine, ty, target)?);
        let nan = b.float(ty, f64::NAN);
        Ok(b.finish(&[nan]).into())
    }
}

mod no_driver {
    use super::*;

    #[test]
    fn f32_programs_keep_them() {
        check::<f32>(Type::F32);
    }

    #[test]
    fn f64_programs_keep_them() {
        check::<f64>(Type::F64);
    }

    /// The factors' top words alone would put their product at the level of the watch, and it is just under.
    #[test]
    fn a_product_of_f64s_is_not_overstated() {
        let scaled = vec![Step::Op(MulF, [0, 1, 0]), Step::Constant(2_f64.powi(-59)), Step::Op(MulF, [4, 5, 0])];
        let program = [scaled, Vec::new(), Vec::new()];
        let lowered = lower(&kernel(&program, Type::F64), LaunchShape::default(), &flushing(true), &Mathlib).unwrap();
        compare(&program, &lowered, &[[3.203332952292962e-145, 4.004164281030975e-146, 1.0, 1.0]]);
    }

    #[test]
    fn a_kernel_may_still_nest_to_the_limit() {
        fn nest(b: &mut Builder, x: Value, levels: usize) -> Value {
            if levels == 0 {
                let square = b.apply(MulF, &[x, x]);
                let cube = b.apply(MulF, &[square, x]);
                return b.apply(AddF, &[cube, x]);
            }
            let is_larger = b.cmpf_constant(FloatPredicate::OGT, x, -1.0 - levels as f64);
            let then = b.region(&[], |b, _| Ok([nest(b, x, levels - 1)][..].into())).unwrap();
            let otherwise = b.region(&[], |_, _| Ok([x][..].into())).unwrap();
            b.branch(is_larger, then, otherwise)[0]
        }
        let mut b = Builder::new("deep", true);
        let buffer = b.parameter(Type::buffer(Type::F32.stored()));
        let first = b.constant(Type::I32, 0);
        let x = b.load(buffer, first);
        let result = nest(&mut b, x, MAX_DEPTH);
        b.store(result, buffer, first);

        let lowered = lower(&b.finish(&[]), LaunchShape::default(), &flushing(true), &Mathlib).unwrap();
        let mut subnormal = [f32::from_bits(5)];
        eval::launch(&lowered, 1, &mut [Argument::Write(bytemuck::cast_slice_mut(&mut subnormal))]).unwrap();
        assert_eq!(subnormal, [f32::from_bits(5)]);
    }

    #[test]
    fn zeros_and_whole_numbers_take_no_rare_path() {
        let is_whole = |step: &Step| !matches!(step, Step::Constant(_) | Step::Op(Sqrt | DivF | Floor, _));
        let mut rng = Rng::with_seed(1);
        for _ in 0..20 {
            let blocks = std::iter::repeat_with(|| block::<f32>(&mut rng));
            let mut blocks = blocks.filter(|steps| steps.iter().all(is_whole));
            let program = [(); 3].map(|()| blocks.next().unwrap());
            let number = |()| rng.choice([0.0, -0.0, 0.0, 1.0, -1.0, 2.0]).unwrap();
            let rows = [[(); WIDTH]; 20].as_flattened().iter().copied().map(number).collect::<Vec<f32>>();
            let lowered = lower(&kernel(&program, Type::F32), LaunchShape::default(), &flushing(true), &Poisoned);
            compare::<f32>(&program, &lowered.unwrap(), rows.as_chunks().0);
        }
    }

    #[test]
    fn neighbours_share_one_test_and_still_move_vectors() {
        let target = flushing(true).with(|own| own.tuning = Tuning::for_gpu(128));
        let mut product = elementwise_kernel(MulF, Type::F32).unwrap();
        product.premises = premises(&product, &target, &Mathlib).unwrap().into();
        let lowered =
            lower(&product, LaunchShape { coarse: true, ..LaunchShape::default() }, &target, &Mathlib).unwrap();
        let count = |kind| lowered.all_ops().filter(|op| op.kind == kind).count();
        assert_eq!([LoadVector, StoreVector, While].map(count), [2, 1, 1]);
    }
}
