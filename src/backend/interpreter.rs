//! Runs kernels in the compiler's interpreter, unoptimised. A launch runs at once; its failure waits, as on a GPU.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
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
    written: Vec<Bytes>,
}

type Bytes = Arc<RwLock<Vec<u8>>>;

#[derive(Clone, Default)]
pub(crate) struct Interpreter {
    /// At most one for each thread.
    failures: Arc<Mutex<Vec<Failure>>>,
}

pub(crate) struct Memory {
    bytes: Bytes,
    interpreter: Interpreter,
}

pub(crate) struct Program {
    kernel: Function,
    interpreter: Interpreter,
}

impl Interpreter {
    pub(super) fn allocate(&self, size: u64) -> Result<Memory> {
        let bytes = usize::try_from(size).ok().and_then(|size| bytemuck::allocation::try_zeroed_vec(size).ok());
        let bytes = bytes
            .ok_or_else(|| Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {size} bytes")))?;
        Ok(Memory { bytes: Arc::new(RwLock::new(bytes)), interpreter: self.clone() })
    }

    pub(super) fn prepare(&self, kernel: &Function, target: &Target, library: &Library) -> Result<Program> {
        check_limits(kernel, target).map_err(|error| Error::compiling(&kernel.name, error))?;
        let kernel = linked(kernel, target, library).map_err(|error| Error::compiling(&kernel.name, error))?;
        Ok(Program { kernel, interpreter: self.clone() })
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
    pub(super) fn bytes(&self) -> RwLockReadGuard<'_, Vec<u8>> {
        self.bytes.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn bytes_mut(&self) -> RwLockWriteGuard<'_, Vec<u8>> {
        self.bytes.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read(&self, offset: usize, out: &mut [u8]) -> Result<()> {
        let wrote_it = |failure: &Failure| failure.written.iter().any(|bytes| Arc::ptr_eq(bytes, &self.bytes));
        self.interpreter.report(|failure| failure.thread == thread::current().id() || wrote_it(failure))?;
        out.copy_from_slice(&self.bytes()[offset..][..out.len()]);
        Ok(())
    }

    pub(super) fn fill(&self, range: Range<usize>, pattern: &[u8]) {
        self.bytes_mut()[range].chunks_exact_mut(pattern.len().max(1)).for_each(|chunk| chunk.copy_from_slice(pattern));
    }
}

enum Held<'a> {
    Scalar(u64),
    Read(RwLockReadGuard<'a, Vec<u8>>),
    Write(RwLockWriteGuard<'a, Vec<u8>>),
}

impl Program {
    pub(super) fn launch(&self, invocations: u64, memories: &[&Memory], scalars: &[u64]) {
        let (kernel, mut memories, mut scalars) = (&self.kernel, memories.iter(), scalars.iter());
        let mut written = Vec::new();
        let hold = |&parameter| match kernel.ty(parameter).is_scalar() {
            true => scalars.next().map(|&bits| Held::Scalar(bits)),
            false if kernel.may_write(parameter) => memories.next().map(|memory| {
                written.push(memory.bytes.clone());
                Held::Write(memory.bytes_mut())
            }),
            false => memories.next().map(|memory| Held::Read(memory.bytes())),
        };
        let mut held: Vec<Held<'_>> = kernel.body.arguments.iter().filter_map(hold).collect();
        let arguments = held.iter_mut().map(|held| match held {
            Held::Scalar(bits) => Argument::Scalar(*bits),
            Held::Read(bytes) => Argument::Read(bytes),
            Held::Write(bytes) => Argument::Write(bytes),
        });
        let Err(failure) = eval::launch(kernel, invocations, &mut arguments.collect::<Vec<_>>()) else { return };

        let (mut failures, thread) = (self.interpreter.failures(), thread::current().id());
        match failures.iter_mut().find(|earlier| earlier.thread == thread) {
            Some(earlier) => earlier.written.append(&mut written),
            None => {
                let error = Error::new(ErrorKind::KernelFailed, failure.describe(&kernel.name));
                failures.push(Failure { error, thread, written });
            }
        }
    }
}
