//! Runs kernels in the compiler's interpreter, unoptimised. A launch runs at once; its failure waits, as on a GPU.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use vulp_compiler::spirv::check_limits;
use vulp_compiler::{Target, linked};
use vulp_ir::Function;
use vulp_ir::eval::{self, Argument};
use vulp_runtime::{Effect, Failures, Identity, LaunchId};

use super::Portion;
use crate::kernel::Outputs;
use crate::library::Library;
use crate::{Error, ErrorKind, Result};

/// The interpreter as a device. Clones are the same one.
#[derive(Clone, Default)]
pub(crate) struct Interpreter {
    /// Held while a buffer changes or is read, so that its bytes and its marks agree for every thread.
    failures: Arc<Mutex<Failures>>,
}

/// What a buffer shares with its slices.
struct Allocation {
    bytes: Mutex<Vec<u8>>,
    size: usize,
    identity: Identity,
}

/// A buffer or a slice, in the memory of the host.
#[derive(Clone)]
pub(crate) struct Memory {
    whole: Arc<Allocation>,
    pub range: Range<usize>,
    pub interpreter: Interpreter,
}

/// A kernel with its math functions linked.
pub(crate) struct Program {
    kernel: Function,
    pub writes: Vec<bool>,
    pub outputs: Outputs,
    pub interpreter: Interpreter,
}

fn zeros(size: u64) -> Result<Vec<u8>> {
    let bytes = usize::try_from(size).ok().and_then(|size| bytemuck::allocation::try_zeroed_vec(size).ok());
    bytes.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {size} bytes")))
}

impl Interpreter {
    pub(super) fn allocate(&self, size: u64) -> Result<Memory> {
        let bytes = Mutex::new(zeros(size)?);
        let whole = Arc::new(Allocation { bytes, size: size as usize, identity: Identity::default() });
        Ok(Memory { whole, range: 0..size as usize, interpreter: self.clone() })
    }

    /// Tells it from the other devices that are open.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.failures) as usize
    }

    pub(super) fn prepare(&self, kernel: &Function, target: &Target, library: &Library) -> Result<Program> {
        let outputs = Outputs::of(kernel);
        let kernel = linked(kernel, target, library).map_err(|error| Error::compiling(&kernel.name, error))?;
        check_limits(&kernel, target).map_err(|error| Error::compiling(&kernel.name, error))?;
        let writes = kernel.buffers().map(|buffer| kernel.may_write(buffer)).collect();
        Ok(Program { kernel, writes, outputs, interpreter: self.clone() })
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.failures().report_sync(&Identity::this_thread()).map_err(Error::runtime)
    }

    pub(super) fn sync_after(&self, launch: &LaunchId) -> Result<()> {
        self.failures().report_after(launch).map_err(Error::runtime)
    }

    fn failures(&self) -> MutexGuard<'_, Failures> {
        self.failures.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory {
    fn with<R>(&self, action: impl FnOnce(&mut [u8]) -> R) -> R {
        action(&mut self.whole.bytes.lock().unwrap_or_else(PoisonError::into_inner)[self.range.clone()])
    }

    pub(super) fn identity(&self) -> &Identity {
        &self.whole.identity
    }

    pub(super) fn is_whole(&self) -> bool {
        self.range.len() == self.whole.size
    }

    /// What setting all its bytes does to its buffer, given what that would do to a whole one.
    fn being_set(&self, effect: Effect) -> (Identity, Effect) {
        (self.identity().clone(), if self.is_whole() { effect } else { Effect::Write })
    }

    pub(super) fn slice(&self, range: Range<u64>) -> Self {
        let start = self.range.start;
        Self { range: start + range.start as usize..start + range.end as usize, ..self.clone() }
    }

    fn to_vec(&self) -> Result<Vec<u8>> {
        let mut copy = zeros(self.range.len() as u64)?;
        self.with(|bytes| copy.copy_from_slice(bytes));
        Ok(copy)
    }

    pub(super) fn read(&self, offset: usize, out: &mut [u8]) -> Result<()> {
        let mut failures = self.interpreter.failures();
        self.with(|bytes| out.copy_from_slice(&bytes[offset..][..out.len()]));
        failures.report_read(self.identity()).map_err(Error::runtime)
    }

    pub(super) fn fill(&self, pattern: &[u8]) {
        if self.range.is_empty() {
            return;
        }
        let mut failures = self.interpreter.failures();
        self.with(|bytes| match *pattern {
            [byte] => bytes.fill(byte),
            _ => bytes.chunks_exact_mut(pattern.len()).for_each(|chunk| chunk.copy_from_slice(pattern)),
        });
        failures.apply(&[self.being_set(Effect::Overwrite)]);
    }

    pub(super) fn copy_from(&self, from: &Self) -> Result<()> {
        if self.range.is_empty() {
            return Ok(());
        }
        let mut failures = self.interpreter.failures();
        let copy = from.to_vec()?;
        self.with(|bytes| bytes.copy_from_slice(&copy));
        failures.apply(&[(from.identity().clone(), Effect::Read), self.being_set(Effect::Overwrite)]);
        Ok(())
    }

    pub(super) fn unmark(&self, effect: Effect) {
        if !self.range.is_empty() {
            self.interpreter.failures().apply(&[self.being_set(effect)]);
        }
    }
}

impl Program {
    /// The kernel works on copies, so that it holds no lock and may take two parts of one buffer.
    pub(super) fn launch(&self, portion: Portion, memories: &[&Memory], scalars: &[u64]) -> Result<()> {
        let Self { kernel, writes, interpreter, .. } = self;
        // It has no coarse form, so a portion is all of its launch.
        let Portion { grid, replaced, .. } = portion;
        if grid.contains(&0) {
            return Ok(());
        }
        let mut copies: Vec<_> = memories.iter().map(|memory| memory.to_vec()).collect::<Result<_>>()?;
        let mut buffers = copies.iter_mut().zip(writes);
        let mut scalars = scalars.iter();
        let mut arguments = Vec::new();
        for &parameter in &kernel.body.arguments {
            let ty = kernel.ty(parameter);
            if ty.is_scalar() {
                arguments.extend(scalars.next().map(|&bits| Argument::Scalar(bits & ty.mask())));
            } else if let Some((bytes, &is_written)) = buffers.next() {
                arguments.push(if is_written { Argument::Write(bytes) } else { Argument::Read(bytes) });
            }
        }
        let outcome = eval::launch_grid(kernel, grid, &mut arguments);

        let mut failures = interpreter.failures();
        let mut effects = Vec::new();
        for (index, (memory, &is_written)) in memories.iter().zip(writes).enumerate() {
            effects.push((memory.identity().clone(), Effect::of_argument(index, is_written, replaced)));
            if is_written {
                memory.with(|bytes| bytes.copy_from_slice(&copies[index]));
            }
        }
        failures.apply(&effects);
        if let Err(failure) = outcome {
            failures.add(failure.describe(&kernel.name, grid), &LaunchId::fresh(), &effects);
        }
        Ok(())
    }
}
