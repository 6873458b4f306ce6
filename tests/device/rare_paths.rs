//! Without f64, the rare path of an f32 function is a short loop that reads a table, and gives the same bits.
//!
//! Few arguments take a real function's rare path, so these tests supply a `pow` whose every argument does.
//! `native.rs` runs the real ones on a driver.

mod no_driver {
    use std::sync::Arc;

    use vulp::__private::{buffer_parameter, index, read, trace_kernel, write};
    use vulp::math;
    use vulp::prelude::*;
    use vulp_compiler::{LaunchShape, MathLibrary, Routine, Target, linked, spirv};
    use vulp_ir::eval::{self, Argument};
    use vulp_ir::{Builder, Function, IntPredicate, Op, OpKind, Type, Values};
    use vulp_mathlib::routine;

    use crate::common::Mathlib;

    /// A library whose `pow` in f32 is this function of one or two f64s, in a branch.
    struct InBranch(Function);

    impl MathLibrary for InBranch {
        fn routine(&self, routine: Routine, ty: Type, target: &Target) -> Result<Arc<Function>, String> {
            if routine != Routine::Op(OpKind::Pow) {
                return Mathlib.routine(routine, ty, target);
            }
            let mut b = Builder::new("in_branch", false);
            let parameters = [Type::F32; 2].map(|ty| b.parameter(ty));
            let rare = b.region(&[], |b, _| {
                let wide = parameters.map(|x| b.convert(OpKind::ExtF, x, Type::F64));
                let result = b.inline(&self.0, &wide[..self.0.body.arguments.len()])?[0];
                // Every bit of the result counts, but for a NaN's.
                let bits = b.bits_of(result);
                let high = b.with_constant(OpKind::ShrUI, bits, 32);
                let mixed = b.apply(OpKind::XorI, &[bits, high]);
                let is_nan = b.apply(OpKind::IsNan, &[result]);
                let one = b.constant(Type::I64, 1);
                let mixed = b.select(is_nan, one, mixed);
                let word = b.resize(mixed, Type::I32, false);
                Ok(Values::from_slice(&[word]))
            });
            let bits = b.bits_of(parameters[0]);
            let common = b.region(&[], |_, _| Ok(Values::from_slice(&[bits])));
            let is_rare = b.cmpi_constant(IntPredicate::Ne, bits, u64::MAX);
            let word = b.branch(is_rare, rare.unwrap(), common.unwrap())[0];
            let result = b.convert(OpKind::Bitcast, word, Type::F32);
            Ok(Arc::new(b.finish(&[result])))
        }
    }

    fn kernel() -> Function {
        #[device]
        fn power_bits(x: f32, y: f32) -> u32 {
            x.powf(y).to_bits()
        }

        fn twin() {
            let x = buffer_parameter::<f32>();
            let y = buffer_parameter::<f32>();
            let out = buffer_parameter::<u32>();
            let i = global_id::trace();
            write(index(out, i), power_bits::trace(read(index(x, i)), read(index(y, i))));
        }
        trace_kernel("power", twin).unwrap().0
    }

    fn without_f64() -> Target {
        Target::FAULTLESS.with(|own| {
            own.features.float64 = false;
            own.features.int64 = false;
            own.options.emulates = true;
        })
    }

    /// The body of each inexact function, in f64.
    fn functions(target: &Target) -> Vec<Function> {
        let ops = OpKind::ALL.iter().filter(|op| op.is_inexact());
        let bodies = ops.map(|&op| routine(Routine::Native(op), Type::F64, target).unwrap().unwrap());
        let takes_floats = |body: &Function| body.types(&body.body.arguments).iter().all(|&ty| ty == Type::F64);
        let is_long = |body: &Function| body.all_ops().filter(|op| op.kind == OpKind::MulF).count() > 6;
        bodies.filter(|body| takes_floats(body) && is_long(body)).collect()
    }

    fn run(kernel: &Function, x: &[f32]) -> Vec<u32> {
        let y = Vec::from_iter(x.iter().rev().copied());
        let mut out = vec![0; x.len()];
        let [x, y] = [x, &y].map(|column| Argument::Read(bytemuck::cast_slice(column)));
        let count = out.len() as u64;
        eval::launch(kernel, count, &mut [x, y, Argument::Write(bytemuck::cast_slice_mut(&mut out))]).unwrap();
        out
    }

    const ARGUMENTS: [f32; 16] =
        [0.3, -0.7, 0.999, 1.5, -2.6, 5.25, -13.1, 27.0, -88.0, 3e9, 1e-30, 1e-42, 0.0, f32::INFINITY, f32::NAN, 1.9];

    #[test]
    fn every_function_keeps_its_bits() {
        let kernel = kernel();
        let plain = functions(&Target::FAULTLESS);
        assert!(plain.len() > 30);
        for (plain, emulated) in plain.into_iter().zip(functions(&without_f64())) {
            let name = plain.name.clone();
            let unrolled = linked(&kernel, &Target::FAULTLESS, &InBranch(plain)).unwrap();
            let rolled = linked(&kernel, &without_f64(), &InBranch(emulated)).unwrap();
            let is_product = |op: &&Op| op.kind == OpKind::MulF && rolled.ty(op.results[0]) == Type::F64;
            assert_eq!(rolled.all_ops().filter(is_product).count(), 1, "{name}");
            assert_eq!(run(&rolled, &ARGUMENTS), run(&unrolled, &ARGUMENTS), "{name}");
        }
    }

    #[test]
    fn the_longest_functions_are_short_in_words() {
        let target = without_f64();
        for op in [OpKind::Pow, OpKind::Tgamma] {
            let library = InBranch(routine(Routine::Native(op), Type::F64, &target).unwrap().unwrap());
            let lowered = vulp_compiler::lower(&kernel(), LaunchShape::default(), &target, &library).unwrap();
            assert!(lowered.op_count() < 1800, "{op:?} has {} ops", lowered.op_count());
            spirv::validate(&spirv::emit(&[("main", &lowered)], &target).unwrap().0).unwrap();
        }
    }

    #[test]
    fn real_functions_share_one_array_and_have_one_product_each() {
        #[device]
        fn mixture(x: f32) -> f32 {
            math::pow(x, math::atan2(x, math::sin(x)))
        }

        fn twin() {
            let x = buffer_parameter::<f32>();
            let i = global_id::trace();
            write(index(x, i), mixture::trace(read(index(x, i))));
        }
        let kernel = linked(&trace_kernel("mixture", twin).unwrap().0, &without_f64(), &Mathlib).unwrap();
        let is_product = |op: &&Op| op.kind == OpKind::MulF && kernel.ty(op.results[0]) == Type::F64;
        assert_eq!(kernel.all_ops().filter(is_product).count(), 3);
        assert_eq!(kernel.all_ops().filter(|op| op.kind == OpKind::Alloca).count(), 1);
    }

    /// Its loops swap their state, nest, and read a value from outside on every trip.
    #[device]
    fn tangle(x: f64, y: f64) -> f64 {
        const STEPS: [f64; 4] = [0.5, -1.25, 3.0, 0.1];
        let scale = x * 0.37 + y;
        let mut a = x;
        let mut b = y;
        let mut trips = 0_usize;
        while a.abs() < 50.0 && trips < 5 {
            (a, b) = (b, a);
            for k in 0..trips {
                a = if a < b { a * scale - STEPS[k % 4] } else { a + 0.25 * b };
            }
            trips += 1;
        }
        a * 3.0 - b + trips as f64
    }

    #[test]
    fn branches_and_loops_give_what_rust_gives() {
        let library = InBranch(routine!(tangle(_, _)).unwrap());
        let lowered = vulp_compiler::lower(&kernel(), LaunchShape::default(), &without_f64(), &library).unwrap();
        assert_eq!(lowered.all_ops().filter(|op| op.kind == OpKind::While).count(), 1);

        let right = ARGUMENTS.iter().zip(ARGUMENTS.iter().rev()).map(|(&x, &y)| tangle(x.into(), y.into()));
        let mix = |x: f64| if x.is_nan() { 1 } else { (x.to_bits() ^ x.to_bits() >> 32) as u32 };
        assert_eq!(run(&lowered, &ARGUMENTS), Vec::from_iter(right.map(mix)));
    }
}
