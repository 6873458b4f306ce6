//! A stretch as data, and the loop that runs it exactly.
//!
//! An exact sum or product is dozens of instructions. The loop has one of each however long its stretch is. It keeps the
//! values in an array that all of a kernel's stretches share. A short tape is stored to another, which spares the kernel a
//! binding, and a long one is a table.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{I1, I32};
use vulp_ir::{Attr, Builder, Element, IntPredicate, Op, Result, Table, Value, Values};

use super::keys::any_subnormal;
use super::{change_sign, compute_exactly};
use crate::Context;

/// An instruction has four fields of this width: the slots of three operands, and that of the result.
const SLOT_BITS: u64 = 7;
const RESULT_FIELD: u64 = 3;
/// Above those is the index of its kind in the tape's list of them.
const KIND_SHIFT: u64 = 4 * SLOT_BITS;

/// The length of the array for short tapes.
pub(super) const MAX_STORED_WORDS: usize = 16;

/// The instructions of a stretch.
pub(super) struct Tape {
    words: Vec<u64>,
    /// The kinds of op that it has.
    kinds: Vec<OpKind>,
    /// The values that it takes from outside, in the order of their slots.
    pub inputs: Vec<Value>,
    output_slots: Vec<u64>,
    pub slot_count: u64,
}

/// The arrays that a tape runs in.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub words: Value,
    pub slots: Value,
}

impl Tape {
    /// `None` if too many values are alive at once.
    pub(super) fn of(ops: &[&Op], outputs: &[Value]) -> Option<Self> {
        let mut last_use = FxHashMap::default();
        let mut inputs = Vec::new();
        for (index, op) in ops.iter().enumerate() {
            for &operand in &op.operands {
                if last_use.insert(operand, index).is_none() {
                    inputs.push(operand);
                }
            }
            last_use.insert(op.results[0], index);
        }
        last_use.extend(outputs.iter().map(|&output| (output, ops.len())));

        let mut slots = FxHashMap::from_iter(inputs.iter().copied().zip(0_u64..));
        let mut slot_count = inputs.len() as u64;
        let mut free = Vec::new();
        let mut kinds = Vec::new();
        let mut words = Vec::new();
        for (index, op) in ops.iter().enumerate() {
            let mut word = 0;
            for (field, operand) in (0..).zip(&op.operands) {
                word |= slots[operand] << (field * SLOT_BITS);
            }
            let ending = op.operands.iter().filter(|operand| last_use[operand] == index);
            free.extend(ending.filter_map(|operand| slots.remove(operand)));
            let result = free.pop().unwrap_or(slot_count);
            slot_count = slot_count.max(result + 1);
            slots.insert(op.results[0], result);

            if !kinds.contains(&op.kind) {
                kinds.push(op.kind);
            }
            let kind = kinds.iter().position(|&kind| kind == op.kind)? as u64;
            words.push(word | result << (RESULT_FIELD * SLOT_BITS) | kind << KIND_SHIFT);
        }
        let output_slots = outputs.iter().map(|output| slots[output]).collect();
        (slot_count <= 1 << SLOT_BITS).then_some(Self { words, kinds, inputs, output_slots, slot_count })
    }

    /// A memref that holds its instructions: `array`, if they fit.
    fn place(&self, b: &mut Builder, array: Value) -> Value {
        if self.words.len() > MAX_STORED_WORDS {
            return b.global(Arc::new(Table { element: Element::I32, bits: self.words.clone() }));
        }
        for (index, &word) in (0..).zip(&self.words) {
            let word = b.constant(I32, word);
            let index = b.constant(I32, index);
            b.store(word, array, index);
        }
        array
    }

    /// Runs it on these `inputs`. Returns the outputs, and then whether any result was subnormal.
    pub(super) fn run(
        &self,
        b: &mut Builder,
        inputs: &[Value],
        memory: Memory,
        context: Context<'_>,
    ) -> Result<Values> {
        let words = self.place(b, memory.words);
        for (slot, &input) in (0..).zip(inputs) {
            let slot = b.constant(I32, slot);
            b.store(input, memory.slots, slot);
        }

        let body = b.region(&[I32, I1], |b, arguments| {
            let word = b.load(words, arguments[0]);
            let result = self.execute(b, word, memory.slots, context)?;
            let slot = field(b, word, RESULT_FIELD);
            b.store(result, memory.slots, slot);
            let is_subnormal = any_subnormal(b, &[result]);
            Ok([b.apply(OrI, &[arguments[1], is_subnormal])][..].into())
        })?;
        // Nothing can unroll a loop whose start it does not know.
        let start = b.single(OpaqueZero, &[], Attr::None, I32);
        let end = b.constant(I32, self.words.len() as u64);
        let step = b.constant(I32, 1);
        let none_yet = b.constant(I1, 0);
        let has_subnormal = b.push(For, &[start, end, step, none_yet], Attr::Unsigned, &[I1], vec![body])[0];

        let mut results = Values::new();
        for &slot in &self.output_slots {
            let slot = b.constant(I32, slot);
            results.push(b.load(memory.slots, slot));
        }
        results.push(has_subnormal);
        Ok(results)
    }

    /// The result of the instruction `word`.
    fn execute(&self, b: &mut Builder, word: Value, slots: Value, context: Context<'_>) -> Result<Value> {
        let arity = if self.kinds.contains(&Fma) { 3 } else { 2 };
        let mut operands = Values::new();
        for index in 0..arity {
            let slot = field(b, word, index);
            operands.push(b.load(slots, slot));
        }
        let index = b.with_constant(ShrUI, word, KIND_SHIFT);
        let mut tests = Vec::from_iter(
            (0..)
                .zip(&self.kinds)
                .map(|(own_index, &kind)| (kind, b.cmpi_constant(IntPredicate::Eq, index, own_index))),
        );

        // Sums and differences share their code.
        let position = |kind| self.kinds.iter().position(|&other| other == kind);
        if let (Some(sum), Some(difference)) = (position(AddF), position(SubF)) {
            let negated = change_sign(b, NegF, operands[1]);
            operands[1] = b.select(tests[difference].1, negated, operands[1]);
            tests[sum].1 = b.apply(OrI, &[tests[sum].1, tests[difference].1]);
            tests.remove(difference);
        }

        // The branches follow each other, since a kernel may nest only so deep.
        let mut result = None;
        for (kind, is_due) in tests.iter().copied() {
            let own_operands = &operands[..kind.elementwise().map_or(0, |(arity, _)| arity)];
            if tests.len() == 1 {
                return compute_exactly(b, kind, own_operands, context);
            }
            let then = b.region(&[], |b, _| Ok([compute_exactly(b, kind, own_operands, context)?][..].into()))?;
            let otherwise = b.region(&[], |_, _| Ok([result.unwrap_or(operands[0])][..].into()))?;
            result = Some(b.branch(is_due, then, otherwise)[0]);
        }
        Ok(result.unwrap_or(operands[0]))
    }
}

/// One of the slots that an instruction names.
fn field(b: &mut Builder, word: Value, index: u64) -> Value {
    let shifted = b.with_constant(ShrUI, word, index * SLOT_BITS);
    b.with_constant(AndI, shifted, (1 << SLOT_BITS) - 1)
}
