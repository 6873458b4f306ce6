//! Runs IR on the host, one op at a time. It is the reference for every pass and driver.
//!
//! A function from MLIR text must be made [a kernel](vulp_mlir::entry) first. Any must be [linked](vulp_compiler::passes::link), so
//! an inexact op means what the chosen math library computes.

use std::cmp::Reverse;
use std::slice::Iter;

use smallvec::SmallVec;

use super::evaluate;
use super::memory::{Argument, Arrays, Memory};
use crate::{Attr, Form, Function, Op, OpId, OpKind, Origin, Region, Span, Value, describe, failed_at};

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
    let mut invocation = Invocation::new(function);
    let mut memory = Memory::new(arguments, None);
    invocation.start(0, &memory);
    invocation.resume(&mut memory)?;
    if let Some(op) = invocation.waits_at {
        return Err(invocation.failure(op, "only a kernel can wait for other invocations"));
    }
    Ok(invocation.get(&function.body.yields).to_vec())
}

type Bits = SmallVec<[u64; 4]>;

/// A region that is running, and which of whose it is.
struct Frame<'a> {
    owner: Option<(&'a Op, usize)>,
    /// How often its loop has run it before.
    round: u64,
    rest: Iter<'a, OpId>,
}

pub(super) struct Invocation<'a> {
    pub function: &'a Function,
    /// The barrier or subgroup op at which it has stopped, unless it has ended.
    pub waits_at: Option<&'a Op>,
    id: u64,
    /// Each value's bits. A buffer's are its place among the arguments.
    values: Vec<u64>,
    arrays: Arrays,
    frames: Vec<Frame<'a>>,
}

impl<'a> Invocation<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        let values = vec![0; function.value_count()];
        Self { function, waits_at: None, id: 0, values, arrays: Arrays::default(), frames: Vec::new() }
    }

    pub(super) fn start(&mut self, id: u64, memory: &Memory<'_, '_>) {
        self.id = id;
        self.frames.clear();
        self.enter(None, 0, &self.function.body, &memory.parameters().collect::<Bits>());
    }

    /// Where it has stopped, in an order in which earlier places come first.
    pub(super) fn position(&self) -> impl Iterator<Item = (u64, Option<usize>, Reverse<usize>)> {
        self.frames.iter().map(|frame| (frame.round, frame.owner.map(|owner| owner.1), Reverse(frame.rest.len())))
    }

    pub(super) fn failure(&self, op: &Op, message: &str) -> Failure {
        let captions = if let Attr::Report(report) = &op.attr { &report.captions[..] } else { &[] };
        let bits = op.operands.iter().skip(1).map(|value| self.values[value.index()]);
        let values = captions.iter().zip(bits).map(|(caption, bits)| caption.with(bits)).collect();
        Failure { message: message.to_owned(), span: op.span.clone(), invocation: self.id, values }
    }

    pub(super) fn get(&self, values: &[Value]) -> Bits {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    pub(super) fn set(&mut self, values: &[Value], bits: &[u64]) {
        values.iter().zip(bits).for_each(|(value, &bits)| self.values[value.index()] = bits);
    }

    fn enter(&mut self, owner: Option<(&'a Op, usize)>, round: u64, region: &'a Region, arguments: &[u64]) {
        self.set(&region.arguments, arguments);
        self.frames.push(Frame { owner, round, rest: region.ops.iter() });
    }

    fn enter_part(&mut self, op: &'a Op, part: usize, round: u64, arguments: &[u64]) {
        self.enter(Some((op, part)), round, &op.regions[part], arguments);
    }

    /// Runs until it must wait for others, or to its end.
    pub(super) fn resume(&mut self, memory: &mut Memory<'_, '_>) -> Result<(), Failure> {
        self.waits_at = None;
        while let Some(frame) = self.frames.last_mut() {
            let Some(&id) = frame.rest.next() else {
                let owner = frame.owner;
                let round = frame.round;
                self.frames.pop();
                owner.into_iter().for_each(|(op, part)| self.leave(op, part, round));
                continue;
            };
            let op = self.function.op(id);
            let operands = self.get(&op.operands);
            match op.kind {
                OpKind::If => self.enter_part(op, usize::from(operands[0] == 0), 0, &[]),
                OpKind::While => self.enter_part(op, 0, 0, &operands),
                OpKind::For => self.next_round(op, 0, operands[0], operands[3..].into()),
                kind if matches!(kind.form(), Form::Barrier | Form::Subgroup) => {
                    self.waits_at = Some(op);
                    break;
                }
                OpKind::LoadVector | OpKind::StoreVector => self.access_vector(id, &operands, memory)?,
                _ => {
                    let bits = self.compute(id, op, &operands, memory)?;
                    self.set(&op.results, &[bits]);
                }
            }
        }
        Ok(())
    }

    fn leave(&mut self, op: &'a Op, part: usize, round: u64) {
        let yields = self.get(&op.regions[part].yields);
        match (op.kind, part) {
            (OpKind::For, _) => {
                let [counter, step] =
                    [op.regions[0].arguments[0], op.operands[2]].map(|value| self.values[value.index()]);
                self.next_round(op, round + 1, counter.wrapping_add(step), yields);
            }
            (OpKind::While, 0) if yields[0] == 0 => self.set(&op.results, &yields[1..]),
            (OpKind::While, 0) => self.enter_part(op, 1, round, &yields[1..]),
            (OpKind::While, _) => self.enter_part(op, 0, round + 1, &yields),
            _ => self.set(&op.results, &yields),
        }
    }

    fn next_round(&mut self, op: &'a Op, round: u64, counter: u64, mut state: Bits) {
        let ty = self.function.ty(op.operands[0]);
        // Flipping the sign bit makes an unsigned comparison signed.
        let bias = if op.attr == Attr::Unsigned { 0 } else { ty.sign_bit() };
        if (counter & ty.mask()) ^ bias >= self.values[op.operands[1].index()] ^ bias {
            return self.set(&op.results, &state);
        }
        state.insert(0, counter & ty.mask());
        self.enter_part(op, 0, round, &state);
    }

    /// Loads or stores each element of a vector in turn.
    fn access_vector(&mut self, id: OpId, operands: &[u64], memory: &mut Memory<'_, '_>) -> Result<(), Failure> {
        let op = self.function.op(id);
        let is_load = op.kind == OpKind::LoadVector;
        let lanes = if is_load { &op.results[..] } else { &op.operands[2..] };
        let first = operands[1] - operands[1] % lanes.len() as u64;
        for (index, &lane) in (first..).zip(lanes) {
            let mut scalar = Op { kind: OpKind::Load, operands: op.operands[..2].into(), ..op.clone() };
            let mut bits = Bits::from_slice(&[operands[0], index]);
            if !is_load {
                scalar.kind = OpKind::Store;
                scalar.operands.insert(0, lane);
                bits.insert(0, self.values[lane.index()]);
            }
            let old = self.compute(id, &scalar, &bits, memory)?;
            if is_load {
                self.set(&[lane], &[old]);
            }
        }
        Ok(())
    }

    /// The failure that `op`, a `vulp.fail`, reports. A failure's code is one more than the index of its op.
    fn lowered_failure(&self, op: &Op, operands: &[u64]) -> Failure {
        let function = self.function;
        let is_named = |other: &&Op| other.kind == OpKind::FailureCode && self.get(&other.results)[0] == operands[0];
        let Some(site) = function.walk(&function.body).find(is_named) else {
            return self.failure(op, "this is the code of no failure");
        };
        let captions = if let Attr::Report(report) = &site.attr { &report.captions[..] } else { &[] };
        // In the status, the position comes between the code and these.
        let word = |place: usize| operands.get(place - 1).copied().unwrap_or(0);
        let mut values = Vec::new();
        for ((caption, value), origin) in captions.iter().zip(&site.operands).zip(Origin::of(function, &site.operands))
        {
            values.push(caption.with(match origin {
                Origin::Constant(_) | Origin::Length(_) => self.values[value.index()],
                Origin::Word(place) => word(place),
                Origin::Pair(place) => word(place) | word(place + 1) << 32,
            }));
        }
        Failure { values, ..self.failure(site, site.attr.cause().map_or("", |cause| cause)) }
    }

    /// Runs `op`, which is the op `id` or stands for a part of it.
    fn compute(&mut self, id: OpId, op: &Op, operands: &[u64], memory: &mut Memory<'_, '_>) -> Result<u64, Failure> {
        use OpKind::*;
        let function = self.function;
        match (op.kind, &op.attr) {
            (Assert, attr) if operands[0] == 0 => Err(self.failure(op, attr.cause().map_or("", |cause| cause))),
            (Assert | Returned | GetGlobal | Alloca | OpaqueZero | BindingOffset, _) => Ok(0),
            (FailureCode, _) => Ok(id.index() as u64 + 1),
            (Fail, _) => Err(self.lowered_failure(op, operands)),
            (GroupId, _) => match function.group_size {
                Some(size @ 1..) => Ok(self.id / u64::from(size)),
                _ => Err(self.failure(op, "the kernel has no size of workgroup")),
            },
            (GlobalId, _) => Ok(self.id),
            (Dim | Load | Store | AtomicRmw | CompareExchange, _) => {
                let old =
                    memory.access(function, op, operands, &mut self.arrays).map_err(|why| self.failure(op, why))?;
                let at = usize::from(op.kind.has_effects());
                let memref = op.operands[at];
                let index = operands[at + 1];
                let races = memory.races.as_mut().filter(|_| op.kind != Dim);
                match races.and_then(|races| races.check(self.id, id, memref, index as usize, old == operands[0])) {
                    Some(race) => Err(Failure { values: vec![format!("index {index}")], ..self.failure(op, &race) }),
                    None => Ok(old),
                }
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
