//! Rolls runs of f64 sums and products into loops, which read what to do from a table.
//!
//! Each emulated op is over a hundred instructions, and a driver's time to compile grows with the square of a kernel's
//! length. A loop has one sum and one product however long its run is, and keeps the values in an array.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::*;
use vulp_ir::Type::{F64, I32, I64};
use vulp_ir::{Attr, Builder, Copier, Element, Function, IntPredicate, Op, Region, Result, Table, Type, Value, Values};

use crate::regions::{Scheduler, nested_uses};

/// A kernel with no more sums and products than this is left as it is, which runs faster.
const FEW: usize = 48;
/// A shorter run is no longer than its loop would be.
const SHORTEST_RUN: usize = 4;
/// A longer run is cut into several, so that the array stays small.
const LONGEST_RUN: usize = 48;
/// The length of the array. Each op has a result, and up to two operands from outside its run.
const SLOTS: u64 = 3 * LONGEST_RUN as u64;

/// An entry of the table has its operands' slots in its first two bytes, and then these bits.
const MULTIPLIES: u64 = 1 << 16;
const SUBTRACTS: u64 = 1 << 31;

/// `None` if the kernel has only a few f64 sums and products.
pub(crate) fn roll(function: &Function) -> Result<Option<Function>> {
    if function.all_ops().filter(|op| is_rolled(function, op)).count() <= FEW {
        return Ok(None);
    }
    let mut b = Builder::like(function);
    let slots = b.single(Alloca, &[], Attr::None, Type::array(Element::F64, SLOTS, false));
    Roller { copier: Copier::new(function), slots }.copy_body(b).map(Some)
}

/// Whether `op` can be a part of a run.
pub(super) fn is_rolled(function: &Function, op: &Op) -> bool {
    matches!(op.kind, AddF | SubF | MulF) && function.ty(op.results[0]) == F64
}

/// Other ops, and then a run that may use their results.
#[derive(Default)]
struct Phase<'a> {
    others: Vec<&'a Op>,
    run: Vec<&'a Op>,
}

/// The first phase in which each kind of op may use a value.
struct Ready {
    for_run: usize,
    for_others: usize,
}

/// Puts each op in the first phase that has its operands, so that runs are few and long.
fn phases<'a>(function: &'a Function, region: &'a Region) -> Vec<Phase<'a>> {
    let mut phases = Vec::<Phase<'a>>::new();
    let mut ready = FxHashMap::<Value, Ready>::default();
    // The phase of the last op that must keep its order.
    let mut last_in_order = 0;

    for op in function.ops_in(region) {
        let in_run = is_rolled(function, op);
        let mut phase = 0;
        for operand in nested_uses(function, op).filter_map(|value| ready.get(value)) {
            phase = phase.max(if in_run { operand.for_run } else { operand.for_others });
        }
        if !function.is_speculatable(op) {
            phase = phase.max(last_in_order);
            last_in_order = phase;
        }

        phases.resize_with(phases.len().max(phase + 1), Phase::default);
        let list = if in_run { &mut phases[phase].run } else { &mut phases[phase].others };
        list.push(op);
        for &result in &op.results {
            ready.insert(result, Ready { for_run: phase, for_others: phase + usize::from(in_run) });
        }
    }
    phases
}

struct Roller<'a> {
    copier: Copier<'a>,
    /// The array that holds the values of the current run.
    slots: Value,
}

impl<'a> Scheduler<'a> for Roller<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn schedule(&mut self, b: &mut Builder, region: &Region) -> Result<()> {
        for Phase { others, run } in phases(self.copier.source, region) {
            for op in others {
                self.copy_op(b, op)?;
            }
            for run in run.chunks(LONGEST_RUN) {
                if run.len() >= SHORTEST_RUN {
                    self.roll_run(b, run)?;
                    continue;
                }
                for op in run {
                    self.copy_op(b, op)?;
                }
            }
        }
        Ok(())
    }
}

impl Roller<'_> {
    /// Builds the loop for a run. The results take the first slots, in order.
    fn roll_run(&mut self, b: &mut Builder, run: &[&Op]) -> Result<()> {
        self.copier.locate(b, run[0]);
        let mut in_slots = Vec::from_iter(run.iter().map(|op| op.results[0]));
        let mut entries = Vec::new();
        for op in run {
            let x = self.slot_of(b, &mut in_slots, op.operands[0]);
            let y = self.slot_of(b, &mut in_slots, op.operands[1]);
            let action = match op.kind {
                MulF => MULTIPLIES,
                SubF => SUBTRACTS,
                _ => 0,
            };
            entries.push(x | y << 8 | action);
        }
        let table = b.global(Arc::new(Table { element: Element::I32, bits: entries }));

        let bounds = [0, run.len() as u64, 1].map(|bound| b.constant(I32, bound));
        let body = b.region(&[I32], |b, counter| {
            let entry = b.load(table, counter[0]);
            let result = self.interpret(b, entry)?;
            b.store(result, self.slots, counter[0]);
            Ok(Values::new())
        })?;
        b.push(For, &bounds, Attr::Unsigned, &[], vec![body]);

        for (slot, op) in (0..).zip(run) {
            let slot = b.constant(I32, slot);
            let result = b.load(self.slots, slot);
            self.copier.bind(&op.results, &[result]);
        }
        Ok(())
    }

    /// The slot of an operand. One that is not yet `in_slots` is stored to the next.
    fn slot_of(&self, b: &mut Builder, in_slots: &mut Vec<Value>, operand: Value) -> u64 {
        if let Some(slot) = in_slots.iter().position(|&other| other == operand) {
            return slot as u64;
        }
        let slot = in_slots.len() as u64;
        in_slots.push(operand);
        let index = b.constant(I32, slot);
        b.store(self.copier.get(operand), self.slots, index);
        slot
    }

    /// Computes the op that an entry of the table describes.
    fn interpret(&self, b: &mut Builder, entry: Value) -> Result<Value> {
        let from_second_byte = b.with_constant(ShrUI, entry, 8);
        let [x, y] = [entry, from_second_byte].map(|bytes| {
            let slot = b.with_constant(AndI, bytes, 0xff);
            b.load(self.slots, slot)
        });

        let product = b.region(&[], |b, _| Ok([b.apply(MulF, &[x, y])][..].into()))?;
        // To subtract, the entry's top bit flips the sign of y.
        let sum = b.region(&[], |b, _| {
            let sign = b.with_constant(AndI, entry, SUBTRACTS);
            let sign = b.resize(sign, I64, false);
            let bits = b.bits_of(y);
            let sign = b.with_constant(ShlI, sign, 32);
            let bits = b.apply(XorI, &[bits, sign]);
            let y = b.convert(Bitcast, bits, F64);
            Ok([b.apply(AddF, &[x, y])][..].into())
        })?;

        let action = b.with_constant(AndI, entry, MULTIPLIES);
        let multiplies = b.cmpi_constant(IntPredicate::Ne, action, 0);
        Ok(b.branch(multiplies, product, sum)[0])
    }
}
