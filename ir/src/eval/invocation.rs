//! Runs one invocation. It keeps a stack of its own, so it can stop at a barrier and be resumed.

use std::cmp::Reverse;
use std::slice::Iter;

use smallvec::SmallVec;

use super::evaluate;
use super::memory::{Access, Argument, Arrays, Memory};
use crate::OpKind::*;
use crate::{Attr, Form, Function, Op, OpId, Origin, Span, Value, describe, failed_at};

/// Why an invocation stopped.
#[derive(Debug)]
pub struct Failure {
    /// The message of the assertion, or what else went wrong.
    pub message: String,
    /// The location of the op that failed.
    span: Span,
    /// The invocation's index in the launch.
    invocation: u64,
    /// Each reported value, with its name.
    pub values: Vec<String>,
}

impl Failure {
    /// The message for a user who launched `kernel` over `grid`.
    pub fn describe(&self, kernel: &str, grid: [u64; 3]) -> String {
        describe(&failed_at(kernel, &self.span), self.invocation, grid, &self.values, &self.message)
    }
}

/// Runs `function` once and returns the bits of its results.
pub fn call(function: &Function, arguments: &mut [Argument<'_>]) -> Result<Vec<u64>, Failure> {
    let mut invocation = Invocation::new(function, [1; 3]);
    let mut memory = Memory::new(arguments, None);
    invocation.start(0, &memory);
    invocation.resume(&mut memory)?;
    if let Some(op) = invocation.waits_at {
        return Err(invocation.failure(op, "only a kernel can wait for other invocations"));
    }
    Ok(invocation.get_all(&function.body.yields).to_vec())
}

/// Whether an invocation must stop at `op` until others have come to it.
pub(super) fn waits_for_others(op: &Op) -> bool {
    matches!(op.kind.form(), Form::Barrier | Form::Subgroup)
}

type Bits = SmallVec<[u64; 4]>;

/// A region that is running.
struct Frame<'a> {
    /// The branch or loop that holds it. `None` for the function's body.
    owner: Option<&'a Op>,
    /// Which of the owner's regions it is.
    region: usize,
    /// How often its loop has run it before.
    iteration: u64,
    /// The ops that have yet to run.
    rest: Iter<'a, OpId>,
}

pub(super) struct Invocation<'a> {
    pub function: &'a Function,
    /// The barrier or subgroup op at which it has stopped, unless it has ended.
    pub waits_at: Option<&'a Op>,
    id: u64,
    /// Its index in its workgroup, which counts the invocations past an edge of the grid too.
    pub local_id: usize,
    /// The sides of its launch.
    grid: [u64; 3],
    /// Each value's bits. For a buffer, they are its index among the arguments.
    values: Vec<u64>,
    arrays: Arrays,
    frames: Vec<Frame<'a>>,
}

impl<'a> Invocation<'a> {
    pub(super) fn new(function: &'a Function, grid: [u64; 3]) -> Self {
        let values = vec![0; function.value_count()];
        Self {
            function,
            waits_at: None,
            id: 0,
            local_id: 0,
            grid,
            values,
            arrays: Arrays::default(),
            frames: Vec::new(),
        }
    }

    /// Goes to the top of the function, as invocation `id`.
    pub(super) fn start(&mut self, id: u64, memory: &Memory<'_, '_>) {
        let body = &self.function.body;
        self.id = id;
        self.set(&body.arguments, &memory.parameters().collect::<Bits>());
        self.frames.clear();
        self.frames.push(Frame { owner: None, region: 0, iteration: 0, rest: body.ops.iter() });
    }

    /// How far it has run. Of two that have not ended, the one that is behind compares as less.
    pub(super) fn progress(&self) -> impl Iterator<Item = (u64, usize, Reverse<usize>)> {
        self.frames.iter().map(|frame| (frame.iteration, frame.region, Reverse(frame.rest.len())))
    }

    /// A failure at `op` that reports no values.
    pub(super) fn failure(&self, op: &Op, message: &str) -> Failure {
        Failure { message: message.to_owned(), span: op.span.clone(), invocation: self.id, values: Vec::new() }
    }

    pub(super) fn get(&self, value: Value) -> u64 {
        self.values[value.index()]
    }

    fn get_all(&self, values: &[Value]) -> Bits {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub(super) fn set(&mut self, values: &[Value], bits: &[u64]) {
        for (value, &bits) in values.iter().zip(bits) {
            self.values[value.index()] = bits;
        }
    }

    /// Runs until it must wait for others, or to its end.
    pub(super) fn resume(&mut self, memory: &mut Memory<'_, '_>) -> Result<(), Failure> {
        self.waits_at = None;
        while let Some(frame) = self.frames.last_mut() {
            let Some(&id) = frame.rest.next() else {
                self.leave();
                continue;
            };
            let op = self.function.op(id);
            let operands = self.get_all(&op.operands);
            match op.kind {
                If => self.enter(op, usize::from(operands[0] == 0), 0, &[]),
                While => self.enter(op, 0, 0, &operands),
                For => self.iterate(op, 0, operands[0], operands[3..].into()),
                _ if waits_for_others(op) => {
                    self.waits_at = Some(op);
                    break;
                }
                LoadVector | StoreVector => self.access_vector(id, op, &operands, memory)?,
                _ => {
                    let bits = self.compute(id, op, &operands, memory)?;
                    self.set(&op.results, &[bits]);
                }
            }
        }
        Ok(())
    }

    /// Starts to run a region of `op`.
    fn enter(&mut self, op: &'a Op, region: usize, iteration: u64, arguments: &[u64]) {
        self.set(&op.regions[region].arguments, arguments);
        self.frames.push(Frame { owner: Some(op), region, iteration, rest: op.regions[region].ops.iter() });
    }

    /// Ends the current region, and passes what it yields to the next one or to its owner's results.
    fn leave(&mut self) {
        let Some(Frame { owner: Some(op), region, iteration, .. }) = self.frames.pop() else { return };
        let yields = self.get_all(&op.regions[region].yields);
        match (op.kind, region) {
            (For, _) => {
                let counter = self.get(op.regions[0].arguments[0]);
                let step = self.get(op.operands[2]);
                self.iterate(op, iteration + 1, counter.wrapping_add(step), yields);
            }
            (While, 0) if yields[0] == 0 => self.set(&op.results, &yields[1..]),
            (While, 0) => self.enter(op, 1, iteration, &yields[1..]),
            (While, _) => self.enter(op, 0, iteration + 1, &yields),
            _ => self.set(&op.results, &yields),
        }
    }

    /// Starts an iteration of an `scf.for`, or ends the loop if `counter` has reached its bound.
    fn iterate(&mut self, op: &'a Op, iteration: u64, counter: u64, mut state: Bits) {
        let ty = self.function.ty(op.operands[0]);
        let counter = counter & ty.mask();
        // Flipping the sign bit makes an unsigned comparison signed.
        let bias = if op.attr == Attr::Unsigned { 0 } else { ty.sign_bit() };
        if counter ^ bias >= self.get(op.operands[1]) ^ bias {
            return self.set(&op.results, &state);
        }
        state.insert(0, counter);
        self.enter(op, 0, iteration, &state);
    }

    /// Loads or stores each element of a vector in turn.
    fn access_vector(
        &mut self,
        id: OpId,
        op: &Op,
        operands: &[u64],
        memory: &mut Memory<'_, '_>,
    ) -> Result<(), Failure> {
        let is_load = op.kind == LoadVector;
        let lanes = if is_load { &op.results[..] } else { &op.operands[2..] };
        let first = operands[1] - operands[1] % lanes.len() as u64;
        for (index, &lane) in (first..).zip(lanes) {
            if is_load {
                self.values[lane.index()] = self.access(id, op.operands[0], index, Access::Load, memory)?;
            } else {
                self.access(id, op.operands[0], index, Access::Store(self.get(lane)), memory)?;
            }
        }
        Ok(())
    }

    /// Accesses one element for the op `id`, and returns what it held.
    fn access(
        &mut self,
        id: OpId,
        memref: Value,
        index: u64,
        access: Access,
        memory: &mut Memory<'_, '_>,
    ) -> Result<u64, Failure> {
        let op = self.function.op(id);
        let argument = self.get(memref);
        // A lowered kernel runs on after a failed check and loads element 0, which a device gives even an empty buffer.
        let is_fallback = self.function.is_lowered && access == Access::Load && index == 0;
        if is_fallback && memory.length(self.function, memref, argument) == 0 {
            return Ok(0);
        }
        let outcome = memory.access(self.function, memref, argument, index as usize, access, &mut self.arrays);
        let old = outcome.map_err(|message| self.failure(op, message))?;

        let Some(races) = &mut memory.races else { return Ok(old) };
        let repeats = access == Access::Store(old);
        match races.check(self.id, id, memref, index as usize, repeats) {
            Some(race) => Err(Failure { values: vec![format!("index {index}")], ..self.failure(op, &race) }),
            None => Ok(old),
        }
    }

    /// The failure of `op`, an assertion or a `vulp.failure_code`, whose reported values have these bits.
    fn failed_assertion(&self, op: &Op, bits: &[u64]) -> Failure {
        if let Some(message) = self.function.formatters.message(op.attr.formatter(), bits) {
            return self.failure(op, &message);
        }
        let values = op.attr.captions().iter().zip(bits).map(|(caption, &bits)| caption.with(bits)).collect();
        Failure { values, ..self.failure(op, op.attr.cause().map_or("", |cause| cause)) }
    }

    /// The failure that `op`, a `vulp.fail`, reports. A failure's code is one more than the index of its op.
    fn lowered_failure(&self, op: &Op, operands: &[u64]) -> Failure {
        let gave_the_code = |site: &&Op| site.kind == FailureCode && self.get(site.results[0]) == operands[0];
        let Some(site) = self.function.all_ops().find(gave_the_code) else {
            return self.failure(op, "the code of the failure is unknown");
        };
        // The operands are the words of the status, but for the invocation's position, which comes after the code.
        let word = |index: usize| operands.get(index - 1).copied().unwrap_or(0);
        let mut bits = self.get_all(&site.operands);
        for (bits, origin) in bits.iter_mut().zip(Origin::of(self.function, &site.operands)) {
            match origin {
                Origin::Word(index) => *bits = word(index),
                Origin::Pair(index) => *bits = word(index) | word(index + 1) << 32,
                Origin::Constant(_) | Origin::Length(_) => {}
            }
        }
        self.failed_assertion(site, &bits)
    }

    /// The result of an op that asks about one axis of the grid.
    fn along_axis(&self, op: &Op) -> Result<u64, Failure> {
        let Attr::Axis(axis) = op.attr else { return Err(self.failure(op, "the op has no axis")) };
        let coordinate = self.id / self.grid[..axis].iter().product::<u64>() % self.grid[axis];
        match (op.kind, self.function.group_shape) {
            (Coordinate, _) => Ok(coordinate),
            (GridSide, _) => Ok(self.grid[axis]),
            (GroupCoordinate, Some(shape)) => Ok(coordinate / u64::from(shape[axis])),
            (_, Some(shape)) => Ok(coordinate % u64::from(shape[axis])),
            (_, None) => Err(self.failure(op, "the kernel has no shape of workgroup")),
        }
    }

    /// Runs an op that has no regions, and returns the bits of its result, if it has one.
    fn compute(&mut self, id: OpId, op: &Op, operands: &[u64], memory: &mut Memory<'_, '_>) -> Result<u64, Failure> {
        let function = self.function;
        match op.kind {
            Assert if operands[0] == 0 => Err(self.failed_assertion(op, &operands[1..])),
            Assert | Returned | GetGlobal | Alloca | OpaqueZero | BindingOffset => Ok(0),
            FailureCode => Ok(id.index() as u64 + 1),
            Fail => Err(self.lowered_failure(op, operands)),
            GroupId => match function.group_size {
                Some(size @ 1..) => Ok(self.id / u64::from(size)),
                _ => Err(self.failure(op, "the kernel has no size of workgroup")),
            },
            GlobalId => Ok(self.id),
            Coordinate | GridSide | GroupCoordinate | LocalCoordinate => self.along_axis(op),
            View => Ok(operands[0]),
            Dim => Ok(memory.length(function, op.operands[0], operands[0])),
            Load => self.access(id, op.operands[0], operands[1], Access::Load, memory),
            Store | AtomicRmw | CompareExchange => {
                let access = match op.attr {
                    _ if op.kind == CompareExchange => Access::Swap { new: operands[0], expected: operands[3] },
                    Attr::Combine(Some(kind)) => Access::Combine(kind, operands[0]),
                    _ => Access::Store(operands[0]),
                };
                self.access(id, op.operands[1], operands[2], access, memory)
            }
            kind => {
                let unlinked = || self.failure(op, &format!("`{}` was neither lowered nor linked", kind.name()));
                let to = function.ty(*op.results.first().ok_or_else(unlinked)?);
                let from = op.operands.last().map_or(to, |&operand| function.ty(operand));
                evaluate(kind, &op.attr, operands, from, to).ok_or_else(unlinked)
            }
        }
    }
}
