//! Runs IR on the host, one op at a time. It is the reference for every pass and driver.
//!
//! Functions must be [inlined](crate::passes::inline) and [linked](crate::passes::link) first, so an inexact op means
//! what the chosen math library computes.

use smallvec::SmallVec;

use super::evaluate;
use crate::ir::{Attr, Function, Op, OpKind, Region, Span, Type, Value};

/// What a parameter is bound to. Buffers are little-endian.
pub enum Argument<'a> {
    Scalar(u64),
    Read(&'a [u8]),
    Write(&'a mut [u8]),
}

/// Why an invocation stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    pub span: Span,
}

impl Failure {
    pub(crate) fn at(op: &Op, message: &str) -> Self {
        Self { message: message.to_owned(), span: op.span.clone() }
    }

    /// The message for a user who launched `kernel`.
    pub fn describe(&self, kernel: &str) -> String {
        format!("kernel `{kernel}` failed at {}: {}", self.span, self.message)
    }
}

/// Runs `function` once and returns the bits of its results.
pub fn call(function: &Function, arguments: &mut [Argument<'_>]) -> Result<Vec<u64>, Failure> {
    Ok(Machine::new(function, arguments).invoke(0)?.to_vec())
}

/// Runs every invocation of a kernel, and returns the first failure among them.
pub fn launch(kernel: &Function, invocations: u64, arguments: &mut [Argument<'_>]) -> Result<(), Failure> {
    let mut machine = Machine::new(kernel, arguments);
    let mut outcome = Ok(());
    for id in 0..invocations {
        outcome = outcome.and(machine.invoke(id).map(drop));
    }
    outcome
}

type Bits = SmallVec<[u64; 4]>;

struct Machine<'a, 'buffers> {
    function: &'a Function,
    arguments: &'a mut [Argument<'buffers>],
    /// Each value's bits. A buffer's are its place in `arguments`.
    values: Vec<u64>,
    id: u64,
}

impl<'a, 'buffers> Machine<'a, 'buffers> {
    fn new(function: &'a Function, arguments: &'a mut [Argument<'buffers>]) -> Self {
        Self { function, arguments, values: vec![0; function.value_count()], id: 0 }
    }

    fn invoke(&mut self, id: u64) -> Result<Bits, Failure> {
        self.id = id;
        let bits = |(place, argument): (usize, &Argument<'_>)| match argument {
            Argument::Scalar(bits) => *bits,
            _ => place as u64,
        };
        let arguments: Bits = self.arguments.iter().enumerate().map(bits).collect();
        self.region(&self.function.body, &arguments)
    }

    fn get(&self, values: &[Value]) -> Bits {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    fn set(&mut self, values: &[Value], bits: &[u64]) {
        values.iter().zip(bits).for_each(|(value, &bits)| self.values[value.index()] = bits);
    }

    fn region(&mut self, region: &Region, arguments: &[u64]) -> Result<Bits, Failure> {
        self.set(&region.arguments, arguments);
        for op in self.function.ops_in(region) {
            let results = self.op(op, &self.get(&op.operands))?;
            self.set(&op.results, &results);
        }
        Ok(self.get(&region.yields))
    }

    fn op(&mut self, op: &Op, operands: &[u64]) -> Result<Bits, Failure> {
        let function = self.function;
        let bits = match (op.kind, &op.attr) {
            (OpKind::If, _) => return self.region(&op.regions[usize::from(operands[0] == 0)], &[]),
            (OpKind::For, _) => return self.for_loop(op, operands),
            (OpKind::While, _) => return self.while_loop(op, operands),
            (OpKind::Assert, Attr::Message(message)) if operands[0] == 0 => return Err(Failure::at(op, message)),
            (OpKind::Assert | OpKind::GetGlobal | OpKind::OpaqueZero, _) => 0,
            (OpKind::GlobalId, _) => self.id,
            (OpKind::Dim, _) => match function.ty(op.operands[0]) {
                Type::MemRef(_, Some(length)) => length.into(),
                ty => (self.bytes(operands[0]).len() / ty.stored().bytes()) as u64,
            },
            (OpKind::Load, _) => self.load(op, operands).ok_or_else(|| Failure::at(op, "index out of bounds"))?,
            (OpKind::Store, _) => self.store(op, operands).map(|()| 0)?,
            (kind, attr) => {
                let unlinked = || Failure::at(op, &format!("`{}` was neither inlined nor linked", kind.name()));
                let to = function.ty(*op.results.first().ok_or_else(unlinked)?);
                let from = op.operands.last().map_or(to, |&operand| function.ty(operand));
                evaluate(kind, attr, operands, from, to).ok_or_else(unlinked)?
            }
        };
        Ok([bits][..].into())
    }

    fn for_loop(&mut self, op: &Op, operands: &[u64]) -> Result<Bits, Failure> {
        let ty = self.function.ty(op.operands[0]);
        // Flipping the sign bit makes an unsigned comparison signed.
        let bias = if op.attr == Attr::Unsigned { 0 } else { ty.sign_bit() };
        let (mut counter, end, step) = (operands[0], operands[1], operands[2]);
        let mut state: Bits = operands[3..].into();
        while counter ^ bias < end ^ bias {
            state.insert(0, counter);
            state = self.region(&op.regions[0], &state)?;
            counter = counter.wrapping_add(step) & ty.mask();
        }
        Ok(state)
    }

    fn while_loop(&mut self, op: &Op, operands: &[u64]) -> Result<Bits, Failure> {
        let mut state: Bits = operands.into();
        loop {
            let mut results = self.region(&op.regions[0], &state)?;
            if results.remove(0) == 0 {
                return Ok(results);
            }
            state = self.region(&op.regions[1], &results)?;
        }
    }

    fn bytes(&self, buffer: u64) -> &[u8] {
        match &self.arguments[buffer as usize] {
            Argument::Read(bytes) => bytes,
            Argument::Write(bytes) => bytes,
            Argument::Scalar(_) => &[],
        }
    }

    fn load(&self, op: &Op, operands: &[u64]) -> Option<u64> {
        let index = operands[1] as usize;
        if let Some(table) = self.function.table(op.operands[0]) {
            return table.bits.get(index).copied();
        }
        let size = self.function.ty(op.operands[0]).stored().bytes();
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(self.bytes(operands[0]).chunks_exact(size).nth(index)?);
        Some(u64::from_le_bytes(bits))
    }

    fn store(&mut self, op: &Op, operands: &[u64]) -> Result<(), Failure> {
        let size = self.function.ty(op.operands[1]).stored().bytes();
        let Argument::Write(bytes) = &mut self.arguments[operands[1] as usize] else {
            return Err(Failure::at(op, "store to a read-only buffer"));
        };
        let element = bytes.chunks_exact_mut(size).nth(operands[2] as usize);
        element
            .ok_or_else(|| Failure::at(op, "index out of bounds"))?
            .copy_from_slice(&operands[0].to_le_bytes()[..size]);
        Ok(())
    }
}
