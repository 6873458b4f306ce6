//! Builds the loop that interprets a program, and the table that it reads.
//!
//! A step has two entries in the table: a code, and its constant. The code has these fields.
//!
//! | Bits | Hold |
//! | --- | --- |
//! | 0 to 23 | The slots of three operands |
//! | 24 to 31 | The slot of the result |
//! | 32 to 39 | The number of the action |
//! | 40 to 62 | The entry to go on from if the first operand is zero |
//! | 63 | Whether a sum subtracts |

use std::ops::Range;
use std::sync::Arc;

use vulp_ir::OpKind::*;
use vulp_ir::Type::{F64, I32, I64};
use vulp_ir::{Attr, Builder, Element, IntPredicate, Result, Table, Type, Value, Values};

use super::program::{Action, Program, SCRATCH, Step};
use super::slots;
use crate::Target;

const ENTRIES_PER_STEP: u64 = 2;
const RESULT_SHIFT: u64 = 24;
const ACTION_SHIFT: u64 = 32;
const JUMP_SHIFT: u64 = 40;
const SUBTRACTS: u64 = 1 << 63;
const BYTE: u64 = 0xff;

/// No array is shorter. Every function of `native` fits, so that those in one kernel share it.
const FEWEST_SLOTS: u64 = 24;

/// Runs `program` on its `inputs`, and returns its outputs, which have these `types`.
pub(super) fn run(
    b: &mut Builder,
    program: &Program,
    inputs: &[Value],
    types: &[Type],
    target: &Target,
) -> Result<Values> {
    let slots = slots::assign(program);
    let needed = slots.iter().max().map_or(0, |last| last + 1);
    assert!(needed <= BYTE && program.actions.len() as u64 <= BYTE, "a step has a byte for a slot or an action");
    let length = needed.max(FEWEST_SLOTS).max(u64::from(target.tuning.min_array_bytes).div_ceil(8));
    let array = b.scratch_array(Element::I64, length);

    for (&input, &(_, register)) in inputs.iter().zip(&program.inputs) {
        let bits = to_register(b, input);
        let slot = b.constant(I32, slots[register]);
        b.store(bits, array, slot);
    }

    let entries = Vec::from_iter(program.steps.iter().flat_map(|step| [encode(step, &slots), step.constant]));
    let end = entries.len() as u64;
    let machine = Machine { program, table: table(b, entries), array, scratch_slot: slots[SCRATCH] };
    let test = b.region(&[I32], |b, entry| {
        let goes_on = b.cmpi_constant(IntPredicate::Ult, entry[0], end);
        Ok([goes_on, entry[0]][..].into())
    })?;
    let body = b.region(&[I32], |b, entry| Ok([machine.step(b, entry[0])?][..].into()))?;
    let start = b.constant(I32, 0);
    b.push(While, &[start], Attr::None, &[I32], vec![test, body]);

    let mut outputs = Values::new();
    for (&register, &ty) in program.outputs.iter().zip(types) {
        let slot = b.constant(I32, slots[register]);
        let bits = b.load(array, slot);
        outputs.push(from_register(b, bits, ty));
    }
    Ok(outputs)
}

fn encode(step: &Step, slots: &[u64]) -> u64 {
    let [x, y, z] = step.operands.map(|register| slots[register]);
    let registers = x | y << 8 | z << 16 | slots[step.result] << RESULT_SHIFT;
    let jump = step.next_if_zero as u64 * ENTRIES_PER_STEP;
    let sign = if step.subtracts { SUBTRACTS } else { 0 };
    registers | (step.action as u64) << ACTION_SHIFT | jump << JUMP_SHIFT | sign
}

fn table(b: &mut Builder, bits: Vec<u64>) -> Value {
    b.global(Arc::new(Table { element: Element::I64, bits }))
}

fn to_register(b: &mut Builder, value: Value) -> Value {
    let bits = if b.ty(value).is_float() { b.bits_of(value) } else { value };
    b.resize(bits, I64, false)
}

fn from_register(b: &mut Builder, register: Value, ty: Type) -> Value {
    let bits = b.resize(register, Type::int(ty.bits()), false);
    b.convert(Bitcast, bits, ty)
}

/// The bits of `code` that `mask` picks after a `shift`, as an `i32`. They lie within one of its words.
fn field(b: &mut Builder, code: Value, shift: u64, mask: u64) -> Value {
    let half = b.with_constant(ShrUI, code, shift & 32);
    let word = b.resize(half, I32, false);
    let shifted = b.with_constant(ShrUI, word, shift & 31);
    b.with_constant(AndI, shifted, mask)
}

struct Machine<'a> {
    program: &'a Program,
    table: Value,
    /// Holds the registers.
    array: Value,
    scratch_slot: u64,
}

/// What the loop has loaded for a step.
struct Loaded {
    code: Value,
    action: Value,
    operands: [Value; 3],
}

impl Machine<'_> {
    /// Does the step at `entry` of the table, and returns the entry of the next.
    fn step(&self, b: &mut Builder, entry: Value) -> Result<Value> {
        let code = b.load(self.table, entry);
        let second_entry = b.with_constant(AddI, entry, 1);
        let constant = b.load(self.table, second_entry);
        let scratch_slot = b.constant(I32, self.scratch_slot);
        b.store(constant, self.array, scratch_slot);

        let operands = [0, 8, 16].map(|shift| {
            let slot = field(b, code, shift, BYTE);
            b.load(self.array, slot)
        });
        let loaded = Loaded { code, action: field(b, code, ACTION_SHIFT, BYTE), operands };
        let result = self.one_of(b, 0..self.program.actions.len(), &loaded)?;
        let slot = field(b, code, RESULT_SHIFT, BYTE);
        b.store(result, self.array, slot);

        let is_zero = b.cmpi_constant(IntPredicate::Eq, operands[0], 0);
        let jump = field(b, code, JUMP_SHIFT, !SUBTRACTS >> JUMP_SHIFT);
        let following = b.with_constant(AddI, entry, ENTRIES_PER_STEP);
        Ok(b.select(is_zero, jump, following))
    }

    /// Finds the step's action among `actions` by halving them, and does it.
    fn one_of(&self, b: &mut Builder, actions: Range<usize>, loaded: &Loaded) -> Result<Value> {
        if actions.len() == 1 {
            return Ok(self.act(b, &self.program.actions[actions.start], loaded));
        }
        let middle = actions.start.midpoint(actions.end);
        let is_lower = b.cmpi_constant(IntPredicate::Ult, loaded.action, middle as u64);
        let lower = b.region(&[], |b, _| Ok([self.one_of(b, actions.start..middle, loaded)?][..].into()))?;
        let upper = b.region(&[], |b, _| Ok([self.one_of(b, middle..actions.end, loaded)?][..].into()))?;
        Ok(b.branch(is_lower, lower, upper)[0])
    }

    fn act(&self, b: &mut Builder, action: &Action, loaded: &Loaded) -> Value {
        let mut registers = loaded.operands;
        if action.kind == AddF && action.result == F64 {
            let sign = b.with_constant(AndI, loaded.code, SUBTRACTS);
            registers[1] = b.apply(XorI, &[registers[1], sign]);
        }
        let typed = registers.into_iter().zip(&action.operands);
        let operands = Vec::from_iter(typed.map(|(register, &ty)| from_register(b, register, ty)));

        if action.kind == Load {
            // A later pass may move the load out of its branch, to where the operands are another action's.
            let position = b.apply(AddI, &operands);
            let position = b.with_constant(MinUI, position, self.program.data.len() as u64 - 1);
            let data = table(b, self.program.data.clone());
            return b.load(data, position);
        }
        let result = b.single(action.kind, &operands, action.attr.clone(), action.result);
        to_register(b, result)
    }
}
