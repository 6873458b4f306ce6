//! Runs kernels in the compiler's interpreter, unoptimised. A launch runs at once; its failure waits, as on a GPU.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, ThreadId};

use vulp_compiler::eval::{self, Argument};
use vulp_compiler::ir::Function;
use vulp_compiler::spirv::check_limits;
use vulp_compiler::{Target, linked};

use crate::library::Library;
use crate::{Error, ErrorKind, Result};

/// A launch that failed, and has not been reported.
struct Failure {
    error: Error,
    thread: ThreadId,
    written: Vec<Weak<Mutex<Vec<u8>>>>,
}

#[derive(Clone, Default)]
pub(crate) struct Interpreter {
    /// At most one for each thread.
    failures: Arc<Mutex<Vec<Failure>>>,
}

#[derive(Clone)]
pub(crate) struct Memory {
    whole: Arc<Mutex<Vec<u8>>>,
    range: Range<usize>,
    interpreter: Interpreter,
}

#[derive(Clone)]
pub(crate) struct Program {
    kernel: Arc<Function>,
    pub writes: Vec<bool>,
    interpreter: Interpreter,
}

/// A program with its arguments.
pub(crate) struct Launch {
    pub program: Program,
    pub grid: [u64; 3],
    pub memories: Vec<Memory>,
    pub scalars: Vec<u64>,
}

fn zeros(size: u64) -> Result<Vec<u8>> {
    let bytes = usize::try_from(size).ok().and_then(|size| bytemuck::allocation::try_zeroed_vec(size).ok());
    bytes.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {size} bytes")))
}

impl Interpreter {
    pub(super) fn allocate(&self, size: u64) -> Result<Memory> {
        Ok(Memory { whole: Arc::new(Mutex::new(zeros(size)?)), range: 0..size as usize, interpreter: self.clone() })
    }

    pub(super) fn prepare(&self, kernel: &Function, target: &Target, library: &Library) -> Result<Program> {
        check_limits(kernel, target).map_err(|error| Error::compiling(&kernel.name, error))?;
        let kernel = linked(kernel, target, library).map_err(|error| Error::compiling(&kernel.name, error))?;
        let buffers = kernel.body.arguments.iter().filter(|&&parameter| !kernel.ty(parameter).is_scalar());
        let writes = buffers.map(|&buffer| kernel.may_write(buffer)).collect();
        Ok(Program { kernel: Arc::new(kernel), writes, interpreter: self.clone() })
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.report(|_| true)
    }

    fn failures(&self) -> MutexGuard<'_, Vec<Failure>> {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, concerns: impl Fn(&Failure) -> bool) -> Result<()> {
        let mut failures = self.failures();
        failures.iter().position(concerns).map_or(Ok(()), |place| Err(failures.remove(place).error))
    }
}

impl Memory {
    fn with<R>(&self, action: impl FnOnce(&mut [u8]) -> R) -> R {
        action(&mut self.whole.lock().unwrap_or_else(PoisonError::into_inner)[self.range.clone()])
    }

    pub(super) fn slice(&self, range: Range<u64>) -> Self {
        let start = self.range.start;
        Self { range: start + range.start as usize..start + range.end as usize, ..self.clone() }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.whole, &other.whole)
            && self.range.start.max(other.range.start) < self.range.end.min(other.range.end)
    }

    pub(super) fn to_vec(&self) -> Result<Vec<u8>> {
        let mut copy = zeros(self.range.len() as u64)?;
        self.with(|bytes| copy.copy_from_slice(bytes));
        Ok(copy)
    }

    pub(super) fn read(&self, offset: usize, out: &mut [u8]) -> Result<()> {
        let wrote_it =
            |failure: &Failure| failure.written.iter().any(|whole| whole.as_ptr() == Arc::as_ptr(&self.whole));
        self.interpreter.report(|failure| failure.thread == thread::current().id() || wrote_it(failure))?;
        self.with(|bytes| out.copy_from_slice(&bytes[offset..][..out.len()]));
        Ok(())
    }

    pub(super) fn fill(&self, range: Range<usize>, pattern: &[u8]) {
        self.with(|bytes| {
            bytes[range].chunks_exact_mut(pattern.len().max(1)).for_each(|chunk| chunk.copy_from_slice(pattern))
        });
    }
}

impl Launch {
    /// The kernel works on copies, so that it holds no lock and may take two parts of one buffer.
    pub(super) fn run(&self) -> Result<()> {
        let Program { kernel, writes, interpreter } = &self.program;
        let mut copies: Vec<_> = self.memories.iter().map(Memory::to_vec).collect::<Result<_>>()?;
        let (mut buffers, mut scalars) = (copies.iter_mut().zip(writes), self.scalars.iter());
        let argument = |&parameter| match kernel.ty(parameter).is_scalar() {
            true => scalars.next().map(|&bits| Argument::Scalar(bits & kernel.ty(parameter).mask())),
            false => buffers
                .next()
                .map(|(bytes, &writes)| if writes { Argument::Write(bytes) } else { Argument::Read(bytes) }),
        };
        let mut arguments: Vec<_> = kernel.body.arguments.iter().filter_map(argument).collect();
        let outcome = eval::launch(kernel, self.grid.iter().product(), &mut arguments);
        let written =
            || self.memories.iter().zip(&copies).zip(writes).filter(|(_, writes)| **writes).map(|pair| pair.0);
        written().for_each(|(memory, copy)| memory.with(|bytes| bytes.copy_from_slice(copy)));
        let Err(failure) = outcome else { return Ok(()) };

        let (mut failures, thread) = (interpreter.failures(), thread::current().id());
        let written = written().map(|(memory, _)| Arc::downgrade(&memory.whole));
        match failures.iter_mut().find(|earlier| earlier.thread == thread) {
            Some(earlier) => earlier.written.extend(written),
            None => {
                let error = Error::new(ErrorKind::KernelFailed, failure.describe(&kernel.name, self.grid));
                failures.push(Failure { error, thread, written: written.collect() });
            }
        }
        Ok(())
    }
}
