//! Runs IR on the host, one op at a time. It is the reference for every pass and driver.
//!
//! A function from MLIR text must be made [a kernel](crate::entry) first. Any must be [linked](crate::passes::link), so
//! an inexact op means what the chosen math library computes.

use std::slice::Iter;

use smallvec::SmallVec;

use super::evaluate;
use super::memory::{Argument, Arrays, Memory};
use crate::ir::{Attr, Function, Op, OpId, OpKind, Region, Span, Value, describe, failed_at};

/// Why an invocation stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    pub span: Span,
    pub invocation: u64,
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
    let (mut invocation, mut memory) = (Invocation::new(function), Memory::new(arguments));
    invocation.start(0, &memory);
    while invocation.resume(&mut memory)?.is_some() {}
    Ok(invocation.get(&function.body.yields).to_vec())
}

/// Runs every invocation of a kernel, and returns the first failure among them.
///
/// If it has barriers, `invocations` must be a whole number of workgroups.
pub fn launch(kernel: &Function, invocations: u64, arguments: &mut [Argument<'_>]) -> Result<(), Failure> {
    let together = kernel.group_size.filter(|_| kernel.contains(OpKind::Barrier)).unwrap_or(1) as usize;
    let mut group: Vec<_> = (0..together).map(|_| Invocation::new(kernel)).collect();
    let (mut memory, mut outcome) = (Memory::new(arguments), Ok(()));
    for first in (0..invocations).step_by(together) {
        (first..).zip(&mut group).for_each(|(id, invocation)| invocation.start(id, &memory));
        outcome = outcome.and(run_group(&mut group, &mut memory));
    }
    outcome
}

/// Runs each invocation up to its next barrier, round after round.
fn run_group(group: &mut [Invocation<'_>], memory: &mut Memory<'_, '_>) -> Result<(), Failure> {
    loop {
        let first = group[0].resume(memory)?;
        for invocation in &mut group[1..] {
            let stop = invocation.resume(memory)?;
            if let Some(barrier) = first.or(stop).filter(|_| stop != first) {
                let message = "only some invocations of a workgroup reach this barrier";
                return Err(invocation.failure(invocation.function.op(barrier), message));
            }
        }
        if first.is_none() {
            return Ok(());
        }
    }
}

type Bits = SmallVec<[u64; 4]>;

/// A region that is running, and which of whose it is.
struct Frame<'a> {
    owner: Option<(&'a Op, usize)>,
    rest: Iter<'a, OpId>,
}

struct Invocation<'a> {
    function: &'a Function,
    id: u64,
    /// Each value's bits. A buffer's are its place among the arguments.
    values: Vec<u64>,
    arrays: Arrays,
    frames: Vec<Frame<'a>>,
}

impl<'a> Invocation<'a> {
    fn new(function: &'a Function) -> Self {
        Self { function, id: 0, values: vec![0; function.value_count()], arrays: Arrays::default(), frames: Vec::new() }
    }

    fn start(&mut self, id: u64, memory: &Memory<'_, '_>) {
        self.id = id;
        self.frames.clear();
        self.enter(None, &self.function.body, &memory.parameters().collect::<Bits>());
    }

    fn failure(&self, op: &Op, message: &str) -> Failure {
        let captions = if let Attr::Report(report) = &op.attr { &report.captions[..] } else { &[] };
        let bits = op.operands.iter().skip(1).map(|value| self.values[value.index()]);
        let values = captions.iter().zip(bits).map(|(caption, bits)| caption.with(bits)).collect();
        Failure { message: message.to_owned(), span: op.span.clone(), invocation: self.id, values }
    }

    fn get(&self, values: &[Value]) -> Bits {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    fn set(&mut self, values: &[Value], bits: &[u64]) {
        values.iter().zip(bits).for_each(|(value, &bits)| self.values[value.index()] = bits);
    }

    fn enter(&mut self, owner: Option<(&'a Op, usize)>, region: &'a Region, arguments: &[u64]) {
        self.set(&region.arguments, arguments);
        self.frames.push(Frame { owner, rest: region.ops.iter() });
    }

    fn enter_part(&mut self, op: &'a Op, part: usize, arguments: &[u64]) {
        self.enter(Some((op, part)), &op.regions[part], arguments);
    }

    /// Runs to the next barrier and returns it, or to the end.
    fn resume(&mut self, memory: &mut Memory<'_, '_>) -> Result<Option<OpId>, Failure> {
        while let Some(frame) = self.frames.last_mut() {
            let Some(&id) = frame.rest.next() else {
                let owner = frame.owner;
                self.frames.pop();
                owner.into_iter().for_each(|(op, part)| self.leave(op, part));
                continue;
            };
            let op = self.function.op(id);
            let operands = self.get(&op.operands);
            match op.kind {
                OpKind::Barrier => return Ok(Some(id)),
                OpKind::If => self.enter_part(op, usize::from(operands[0] == 0), &[]),
                OpKind::While => self.enter_part(op, 0, &operands),
                OpKind::For => self.next_round(op, operands[0], operands[3..].into()),
                _ => {
                    let bits = self.compute(op, &operands, memory)?;
                    self.set(&op.results, &[bits]);
                }
            }
        }
        Ok(None)
    }

    fn leave(&mut self, op: &'a Op, part: usize) {
        let yields = self.get(&op.regions[part].yields);
        match (op.kind, part) {
            (OpKind::For, _) => {
                let [counter, step] =
                    [op.regions[0].arguments[0], op.operands[2]].map(|value| self.values[value.index()]);
                self.next_round(op, counter.wrapping_add(step), yields);
            }
            (OpKind::While, 0) if yields[0] == 0 => self.set(&op.results, &yields[1..]),
            (OpKind::While, 0) => self.enter_part(op, 1, &yields[1..]),
            (OpKind::While, _) => self.enter_part(op, 0, &yields),
            _ => self.set(&op.results, &yields),
        }
    }

    fn next_round(&mut self, op: &'a Op, counter: u64, mut state: Bits) {
        let ty = self.function.ty(op.operands[0]);
        // Flipping the sign bit makes an unsigned comparison signed.
        let bias = if op.attr == Attr::Unsigned { 0 } else { ty.sign_bit() };
        if (counter & ty.mask()) ^ bias >= self.values[op.operands[1].index()] ^ bias {
            return self.set(&op.results, &state);
        }
        state.insert(0, counter & ty.mask());
        self.enter_part(op, 0, &state);
    }

    fn compute(&mut self, op: &Op, operands: &[u64], memory: &mut Memory<'_, '_>) -> Result<u64, Failure> {
        use OpKind::*;
        let function = self.function;
        match (op.kind, &op.attr) {
            (Assert, attr) if operands[0] == 0 => Err(self.failure(op, attr.cause().map_or("", |cause| cause))),
            (Assert | GetGlobal | Alloca | OpaqueZero, _) => Ok(0),
            (GlobalId, _) => Ok(self.id),
            (Dim | Load | Store | AtomicRmw | CompareExchange, _) => {
                memory.access(function, op, operands, &mut self.arrays).map_err(|message| self.failure(op, message))
            }
            (kind, attr) => {
                let unlinked = || self.failure(op, &format!("`{}` was neither lowered nor linked", kind.name()));
                let to = function.ty(*op.results.first().ok_or_else(unlinked)?);
                let from = op.operands.last().map_or(to, |&operand| function.ty(operand));
                evaluate(kind, attr, operands, from, to).ok_or_else(unlinked)
            }
        }
    }
}
