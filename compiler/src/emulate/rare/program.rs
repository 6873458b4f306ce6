//! Lists a region's ops as steps on 64-bit registers, with jumps for its branches and loops.
//!
//! A register holds a value's bits, extended with zeros. So many conversions need no step, and ops that differ only in
//! their types can often share their code.

use std::ops::Range;

use rustc_hash::FxHashMap;
use vulp_ir::IntPredicate::{Eq, Ne, Uge, Ugt, Ule, Ult};
use vulp_ir::OpKind::{self, *};
use vulp_ir::Type::{F32, F64, I1, I32, I64};
use vulp_ir::{Attr, Function, Op, Region, Type, Value};

use crate::regions::counter_predicate;

/// A register's number. There are as many as it takes, until they are given [slots](super::slots).
pub(super) type Register = usize;

/// Holds the constant of the current step. A step that has no result writes to it.
pub(super) const SCRATCH: Register = 0;

/// What a step does: an op without its operands.
#[derive(PartialEq)]
pub(super) struct Action {
    /// A `Load` reads [`Program::data`] at the sum of its two operands.
    pub(super) kind: OpKind,
    pub(super) attr: Attr,
    pub(super) operands: Vec<Type>,
    pub(super) result: Type,
}

impl Action {
    /// One whose two operands and result are all a `ty`.
    fn binary(kind: OpKind, ty: Type) -> Self {
        Self { kind, attr: Attr::None, operands: vec![ty; 2], result: ty }
    }

    /// The same action on whole registers, if that gives the same bits.
    fn widened(self) -> Self {
        match (self.kind, &self.attr) {
            (AndI | OrI | XorI | MinUI | MaxUI, _) => Self::binary(self.kind, I64),
            (Select, _) => Self { operands: vec![I1, I64, I64], result: I64, ..self },
            (CmpI, Attr::Int(Eq | Ne | Ult | Ule | Ugt | Uge)) => Self { operands: vec![I64; 2], ..self },
            _ => self,
        }
    }
}

pub(super) struct Step {
    /// An index into [`Program::actions`].
    pub(super) action: usize,
    /// Those that the action lacks are [`SCRATCH`].
    pub(super) operands: [Register; 3],
    pub(super) constant: u64,
    /// Whether an f64 sum is to subtract its second operand.
    pub(super) subtracts: bool,
    pub(super) result: Register,
    /// The step that comes next if the first operand is zero. Otherwise it is the one after this.
    pub(super) next_if_zero: usize,
}

#[derive(Default)]
pub(super) struct Program {
    pub(super) actions: Vec<Action>,
    pub(super) steps: Vec<Step>,
    /// The steps of each loop. An inner loop comes before the one that holds it.
    pub(super) loops: Vec<Range<usize>>,
    /// The tables that the region reads, one after another.
    pub(super) data: Vec<u64>,
    /// The values from outside the region, and where each must be at the start.
    pub(super) inputs: Vec<(Value, Register)>,
    /// Where the region's results are at the end.
    pub(super) outputs: Vec<Register>,
    pub(super) last_register: Register,
}

impl Program {
    /// `None` if `region` has an op that no step can do, such as a store.
    pub(super) fn of(function: &Function, region: &Region) -> Option<Self> {
        let mut lister = Lister { function, program: Self::default(), known: FxHashMap::default() };
        let results = lister.region(region, &[])?;
        lister.program.outputs = lister.copy_to_new(&results);
        Some(lister.program)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    In(Register),
    Bits(u64),
}

struct Lister<'a> {
    function: &'a Function,
    program: Program,
    /// Where to find each value that has been met.
    known: FxHashMap<Value, Operand>,
}

impl Lister<'_> {
    /// Lists the steps of `region`, and returns what it yields.
    fn region(&mut self, region: &Region, arguments: &[Operand]) -> Option<Vec<Operand>> {
        self.known.extend(region.arguments.iter().copied().zip(arguments.iter().copied()));
        for op in self.function.ops_in(region) {
            let results = match op.kind {
                Constant | GetGlobal => continue,
                If => self.branch(op)?,
                For => self.counted_loop(op)?,
                While => self.conditional_loop(op)?,
                Load => vec![self.load(op)?],
                _ => vec![self.arithmetic(op)?],
            };
            self.known.extend(op.results.iter().copied().zip(results));
        }
        self.operands(&region.yields)
    }

    fn arithmetic(&mut self, op: &Op) -> Option<Operand> {
        let function = self.function;
        let &[result] = &op.results[..] else { return None };
        let ty = function.ty(result);
        let operands = self.operands(&op.operands)?;
        let mut with_mask = |kind, mask| self.compute(Action::binary(kind, I64), &[operands[0], Operand::Bits(mask)]);
        Some(match op.kind {
            Bitcast | ExtUI => operands[0],
            // Only a load can take the index.
            IndexCastUI if ty == Type::Index => operands[0],
            _ if !op.kind.is_pure() || operands.len() > 3 || !fits_register(ty) => return None,
            _ if !op.operands.iter().all(|&operand| fits_register(function.ty(operand))) => return None,
            TruncI => with_mask(AndI, ty.mask()),
            AbsF => with_mask(AndI, ty.mask() ^ ty.sign_bit()),
            NegF => with_mask(XorI, ty.sign_bit()),
            SubF if ty == F64 => {
                let difference = self.compute(Action::binary(AddF, F64), &operands);
                self.program.steps.last_mut()?.subtracts = true;
                difference
            }
            kind => {
                let types = function.types(&op.operands).to_vec();
                self.compute(Action { kind, attr: op.attr.clone(), operands: types, result: ty }, &operands)
            }
        })
    }

    fn load(&mut self, op: &Op) -> Option<Operand> {
        let &[memref, index] = &op.operands[..] else { return None };
        let table = &self.function.table(memref)?.bits;
        let data = &mut self.program.data;
        let start = data.windows(table.len().max(1)).position(|known| known == table).unwrap_or(data.len());
        if start == data.len() {
            data.extend(table);
        }
        let index = self.operands(&[index])?[0];
        let action = Action { result: I64, ..Action::binary(Load, I32) };
        Some(self.compute(action, &[index, Operand::Bits(start as u64)]))
    }

    fn branch(&mut self, op: &Op) -> Option<Vec<Operand>> {
        let condition = self.operands(&op.operands)?[0];
        let to_otherwise = self.jump_if_zero(condition);
        let then = self.region(&op.regions[0], &[])?;
        let results = self.copy_to_new(&then);
        let to_end = self.jump_if_zero(Operand::Bits(0));

        self.land(to_otherwise);
        let otherwise = self.region(&op.regions[1], &[])?;
        self.copy_all(&otherwise, &results);
        self.land(to_end);
        Some(in_registers(&results))
    }

    fn counted_loop(&mut self, op: &Op) -> Option<Vec<Operand>> {
        let ty = self.function.ty(op.operands[0]);
        let operands = self.operands(&op.operands)?;
        let &[first, end, stride, ref initial @ ..] = &operands[..] else { return None };
        if !fits_register(ty) {
            return None;
        }
        let state = self.copy_to_new(&[&[first], initial].concat());
        let counter = Operand::In(state[0]);

        let start = self.program.steps.len();
        let test = Action { attr: Attr::Int(counter_predicate(op)), result: I1, ..Action::binary(CmpI, ty) };
        let goes_on = self.compute(test, &[counter, end]);
        let exit = self.jump_if_zero(goes_on);
        let next = self.region(&op.regions[0], &in_registers(&state))?;
        self.copy_all(&next, &state[1..]);
        self.push(Action::binary(AddI, ty), &[counter, stride], state[0]);
        self.close_loop(start, exit);
        Some(in_registers(&state[1..]))
    }

    fn conditional_loop(&mut self, op: &Op) -> Option<Vec<Operand>> {
        let initial = self.operands(&op.operands)?;
        let state = self.copy_to_new(&initial);

        let start = self.program.steps.len();
        let mut passed = self.region(&op.regions[0], &in_registers(&state))?;
        let goes_on = passed.remove(0);
        let exit = self.jump_if_zero(goes_on);
        let next = self.region(&op.regions[1], &passed)?;
        self.copy_all(&next, &state);
        self.close_loop(start, exit);
        Some(passed)
    }

    /// Jumps back to the step `start`, and has the jump `exit` go past that.
    fn close_loop(&mut self, start: usize, exit: usize) {
        let back = self.jump_if_zero(Operand::Bits(0));
        self.program.steps[back].next_if_zero = start;
        self.program.loops.push(start..back + 1);
        self.land(exit);
    }

    /// Where each of `values` is. One that has not been met is an input.
    fn operands(&mut self, values: &[Value]) -> Option<Vec<Operand>> {
        let mut operands = Vec::new();
        for &value in values {
            if let Some(bits) = self.function.constant_bits(value) {
                operands.push(Operand::Bits(bits));
                continue;
            }
            if !self.known.contains_key(&value) {
                if !fits_register(self.function.ty(value)) {
                    return None;
                }
                let register = self.new_register();
                self.program.inputs.push((value, register));
                self.known.insert(value, Operand::In(register));
            }
            operands.push(self.known[&value]);
        }
        Some(operands)
    }

    fn new_register(&mut self) -> Register {
        self.program.last_register += 1;
        self.program.last_register
    }

    /// Adds a step, and returns its result.
    fn compute(&mut self, action: Action, operands: &[Operand]) -> Operand {
        let result = self.new_register();
        self.push(action, operands, result);
        Operand::In(result)
    }

    fn copy(&mut self, from: Operand, to: Register) {
        self.push(Action::binary(OrI, I64), &[from; 2], to);
    }

    fn copy_to_new(&mut self, sources: &[Operand]) -> Vec<Register> {
        let registers = Vec::from_iter(sources.iter().map(|_| self.new_register()));
        self.copy_all(sources, &registers);
        registers
    }

    /// Copies as if all at once. A source that would be overwritten is saved first.
    fn copy_all(&mut self, sources: &[Operand], targets: &[Register]) {
        let mut sources = sources.to_vec();
        for (k, source) in sources.iter_mut().enumerate() {
            if matches!(source, Operand::In(register) if targets[..k].contains(register)) {
                let saved = self.new_register();
                self.copy(*source, saved);
                *source = Operand::In(saved);
            }
        }
        for (source, &target) in sources.into_iter().zip(targets) {
            self.copy(source, target);
        }
    }

    /// Adds a jump that goes nowhere yet, and returns its number.
    fn jump_if_zero(&mut self, condition: Operand) -> usize {
        self.copy(condition, SCRATCH);
        self.program.steps.len() - 1
    }

    /// Has `jump` go to the step that is added next.
    fn land(&mut self, jump: usize) {
        self.program.steps[jump].next_if_zero = self.program.steps.len();
    }

    /// Adds a step. It holds one constant, so any other is first copied to a register.
    fn push(&mut self, action: Action, operands: &[Operand], result: Register) {
        let mut registers = [SCRATCH; 3];
        let mut constant = None;
        for (register, &operand) in registers.iter_mut().zip(operands) {
            match operand {
                Operand::In(own) => *register = own,
                Operand::Bits(bits) if constant.is_none_or(|first| first == bits) => constant = Some(bits),
                Operand::Bits(_) => *register = self.copy_to_new(&[operand])[0],
            }
        }

        let action = action.widened();
        let actions = &mut self.program.actions;
        let number = actions.iter().position(|known| *known == action).unwrap_or(actions.len());
        if number == actions.len() {
            actions.push(action);
        }
        let steps = &mut self.program.steps;
        steps.push(Step {
            action: number,
            operands: registers,
            constant: constant.unwrap_or(0),
            subtracts: false,
            result,
            next_if_zero: steps.len() + 1,
        });
    }
}

fn fits_register(ty: Type) -> bool {
    matches!(ty, I1 | I32 | I64 | F32 | F64)
}

fn in_registers(registers: &[Register]) -> Vec<Operand> {
    registers.iter().copied().map(Operand::In).collect()
}
