//! Seeded kernels, interpreted with their arrays apart and then overlaid. The interpreter finds any barrier that is missing.

use fastrand::Rng;
use vulp_compiler::spirv::shared_bytes;
use vulp_compiler::{LaunchShape, Target, linked, lower};
use vulp_ir::OpKind::*;
use vulp_ir::eval::{Argument, launch};
use vulp_ir::passes::{clear_shared, local_id};
use vulp_ir::{Attr, Builder, Element, Function, IntPredicate, Region, Type, Value, Values};

use crate::common::Mathlib;

const SIZE: u64 = 32;
const INVOCATIONS: u64 = 2 * SIZE;

/// Each invocation has a hash in `out`, which takes in whatever it loads, and gives whatever it stores.
struct Generator {
    rng: Rng,
    out: Value,
    id: Value,
    local_id: Value,
    /// The memrefs so far, of which some are views.
    arrays: Vec<Value>,
}

impl Generator {
    fn block(&mut self, b: &mut Builder, depth: u32) {
        for _ in 0..self.rng.u32(1..5 - depth) {
            match self.rng.u32(..if depth < 2 { 9 } else { 6 }) {
                0..6 => self.phase(b),
                6 => {
                    let bounds = [0, 2, 1].map(|bound| b.constant(Type::I32, bound));
                    let body = self.region(b, &[Type::I32], |this, b| this.block(b, depth + 1));
                    b.push(For, &bounds, Attr::Unsigned, &[], vec![body]);
                }
                _ => {
                    let group = b.with_constant(DivUI, self.id, SIZE);
                    let is_first = b.cmpi_constant(IntPredicate::Eq, group, 0);
                    let [then, otherwise] = [0; 2].map(|_| self.region(b, &[], |this, b| this.block(b, depth + 1)));
                    b.branch(is_first, then, otherwise);
                }
            }
        }
    }

    fn region(&mut self, b: &mut Builder, arguments: &[Type], fill: impl FnOnce(&mut Self, &mut Builder)) -> Region {
        let region = b.region(arguments, |b, _| {
            fill(self, b);
            Ok(Values::new())
        });
        region.unwrap()
    }

    /// Some stores and loads of one array. Barriers keep them from racing with each other, and seldom do more.
    fn phase(&mut self, b: &mut Builder) {
        let is_new = self.arrays.is_empty() || self.rng.u32(..4) > 0;
        let array = if is_new { self.declare(b) } else { self.arrays[self.rng.usize(..self.arrays.len())] };
        if !is_new || self.rng.u32(..4) == 0 {
            barrier(b);
        }
        let rows = b.ty(array).count().unwrap() / SIZE;
        match self.rng.u32(..6) {
            0 => {}
            1 if !b.ty(array).stored().is_short() => {
                let index = self.index(b, array, 0, 0);
                let index = b.convert(IndexCastUI, index, Type::Index);
                let ty = b.ty(array).stored().ty();
                let one = if ty.is_float() { b.float(ty, 1.0) } else { b.constant(ty, 1) };
                b.atomic(Some(if ty.is_float() { AddF } else { AddI }), one, array, index);
            }
            2 => {
                self.load(b, array, 1, 0);
                self.store(b, array, 0);
            }
            3 => self.sometimes(b, |this, b| (0..rows).for_each(|row| this.store(b, array, row))),
            _ => (u64::from(self.rng.u32(..4) == 0)..rows).for_each(|row| self.store(b, array, row)),
        }
        barrier(b);
        let start = self.rng.u64(..1000);
        self.load(b, array, rows | 1, start);
        self.sometimes(b, |this, b| this.load(b, array, 1, start + 1));
    }

    fn declare(&mut self, b: &mut Builder) -> Value {
        use Element::*;
        let element = [I8, I16, I32, I32, I32, F32, I64, F64][self.rng.usize(..8)];
        let length = SIZE * [1, 4, 4, 5][self.rng.usize(..4)] + u64::from(self.rng.u32(..4) == 0);
        let mut array = b.single(Alloca, &[], Attr::None, Type::array(element, length, true));
        if element == I32 && self.rng.u32(..4) == 0 {
            array = b.view(array, I16);
        }
        // What a region declares cannot be named after it.
        if b.depth() == 0 {
            self.arrays.push(array);
        }
        array
    }

    /// Only some invocations run what `fill` builds.
    fn sometimes(&mut self, b: &mut Builder, fill: impl FnOnce(&mut Self, &mut Builder)) {
        let runs = b.cmpi_constant(IntPredicate::Ugt, self.local_id, self.rng.u64(..8));
        let then = self.region(b, &[], fill);
        b.branch(runs, then, Region::default());
    }

    fn index(&self, b: &mut Builder, array: Value, stride: u64, start: u64) -> Value {
        let offset = b.with_constant(MulI, self.local_id, stride);
        let index = b.with_constant(AddI, offset, start);
        let length = b.length(array);
        b.apply(RemUI, &[index, length])
    }

    fn store(&mut self, b: &mut Builder, array: Value, row: u64) {
        let hash = b.load(self.out, self.id);
        let ty = b.ty(array).stored().ty();
        let value = if ty.is_float() { b.convert(UIToFP, hash, ty) } else { b.resize(hash, ty, false) };
        let index = self.index(b, array, 1, row * SIZE);
        b.store(value, array, index);
    }

    fn load(&mut self, b: &mut Builder, array: Value, stride: u64, start: u64) {
        let index = self.index(b, array, stride, start);
        let value = b.load(array, index);
        let bits = b.bits_of(value);
        let bits = b.resize(bits, Type::I64, false);
        let hash = b.load(self.out, self.id);
        let hash = b.with_constant(MulI, hash, 0x9e37_79b9_7f4a_7c15);
        let hash = b.apply(AddI, &[hash, bits]);
        b.store(hash, self.out, self.id);
    }
}

fn barrier(b: &mut Builder) {
    b.push(Barrier, &[], Attr::None, &[], Vec::new());
}

/// If it `fails`, the last invocation of each workgroup does so at once.
fn generate(seed: u64, fails: bool) -> Function {
    let mut model = Builder::new("seeded", true).finish(&[]);
    model.group_size = Some(SIZE as u32);
    let mut b = Builder::like(&model);
    let out = b.parameter(Type::buffer(Element::I64));
    let id = b.single(GlobalId, &[], Attr::None, Type::I64);
    let local_id = local_id(&mut b, &model);
    if fails {
        let is_early = b.cmpi_constant(IntPredicate::Ult, local_id, SIZE - 1);
        b.assert(is_early, "the last fails");
    }
    let mut generator = Generator { rng: Rng::with_seed(seed), out, id, local_id, arrays: Vec::new() };
    generator.block(&mut b, 0);
    if seed.is_multiple_of(3) {
        let returns = b.cmpi_constant(IntPredicate::Ult, local_id, 5);
        let then = generator.region(&mut b, &[], |_, b| drop(b.push(Returned, &[], Attr::None, &[], Vec::new())));
        let otherwise = generator.region(&mut b, &[], |generator, b| generator.block(b, 0));
        b.branch(returns, then, otherwise);
    }
    clear_shared(b.finish(&[])).unwrap()
}

/// The failure and the hashes, and the bytes of workgroup memory, for a device that has `limit` of those.
fn run(kernel: &Function, limit: u32) -> ((Option<String>, Vec<u8>), u64) {
    let target = Target::INTERPRETER.with(|own| own.limits.max_shared_bytes = limit);
    // Only in a lowered kernel do the others run on after a failure, as on a device.
    let kernel = if kernel.contains(Assert) {
        lower(kernel, LaunchShape::default(), &target, &Mathlib)
    } else {
        linked(kernel, &target, &Mathlib)
    };
    let kernel = kernel.unwrap();
    let mut out = Vec::from_iter((1..=INVOCATIONS).flat_map(u64::to_le_bytes));
    let failure = launch(&kernel, INVOCATIONS, &mut [Argument::Write(&mut out)]).err();
    ((failure.map(|failure| failure.describe(&kernel.name, [INVOCATIONS, 1, 1])), out), shared_bytes(&kernel))
}

#[test]
fn overlaid_arrays_give_the_same_results_and_no_races_though_an_invocation_has_failed() {
    // How many kernels save memory, without a failure and with one, for each limit.
    let mut savings = [[0; 2]; 2];
    for seed in 0..60 {
        for fails in [false, true] {
            // Lowering is slow.
            if fails && seed >= 24 {
                break;
            }
            let kernel = generate(seed, fails);
            // No array takes part that is larger than the limit.
            let (right, apart) = run(&kernel, 0);
            // A kernel that races by itself shows nothing.
            if !fails && right.0.is_some() {
                break;
            }
            for (limit, savings) in [1 << 20, 1300].into_iter().zip(&mut savings[usize::from(fails)]) {
                let (got, bytes) = run(&kernel, limit);
                assert!(got == right, "seed {seed} with {limit} bytes: {:?}", got.0);
                *savings += u32::from(bytes < apart);
            }
        }
    }
    let [sound, failing] = savings;
    assert!(sound[0] > 6 && sound[1] > 20 && failing[0] > 1 && failing[1] > 6, "{savings:?}");
}
