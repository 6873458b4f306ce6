//! The two ways to run a kernel: on a Vulkan device, and in the interpreter.

mod interpreter;
mod vulkan;

use std::ops::Range;
use std::time::{Duration, Instant};

use vulp_compiler::ir::Function;
use vulp_compiler::{LaunchShape, Target};
use vulp_runtime::Context;

use crate::cache::Cache;
use crate::info::INTERPRETER;
use crate::library::Library;
use crate::{DeviceInfo, DeviceOptions, Error, Result};

pub(crate) enum Backend {
    Vulkan(vulkan::Vulkan),
    Interpreter(interpreter::Interpreter),
}

/// Callers see to it that ranges lie inside, and that all memories and programs of one call share a backend.
pub(crate) enum Memory {
    Vulkan(Context, vulp_runtime::Buffer),
    Host(interpreter::Memory),
}

/// A kernel that is ready to launch.
pub(crate) enum Program {
    Vulkan(vulkan::Program),
    Interpreted(interpreter::Program),
}

impl Backend {
    pub(crate) fn open(options: &DeviceOptions) -> Result<(Self, DeviceInfo)> {
        if options.device.as_deref() == Some(INTERPRETER) {
            return Ok((Self::Interpreter(interpreter::Interpreter::default()), DeviceInfo::interpreter()));
        }
        vulkan::Vulkan::open(options).map(|(vulkan, info)| (Self::Vulkan(vulkan), info))
    }

    /// The device's features and limits, with no workarounds.
    pub(crate) fn target(&self) -> Target {
        match self {
            Self::Vulkan(vulkan) => vulkan.target(),
            Self::Interpreter(_) => Target::INTERPRETER,
        }
    }

    /// Differs between devices, and between builds of a driver.
    pub(crate) fn build_id(&self) -> &str {
        match self {
            Self::Vulkan(vulkan) => &vulkan.context.info().build_id,
            Self::Interpreter(_) => INTERPRETER,
        }
    }

    pub(crate) fn allocate(&self, bytes: u64) -> Result<Memory> {
        match self {
            Self::Vulkan(vulkan) => {
                Ok(Memory::Vulkan(vulkan.context.clone(), vulkan.context.allocate(bytes).map_err(Error::runtime)?))
            }
            Self::Interpreter(interpreter) => interpreter.allocate(bytes).map(Memory::Host),
        }
    }

    pub(crate) fn prepare(
        &self,
        kernel: &Function,
        shape: LaunchShape,
        target: &Target,
        library: &Library,
        cache: &Cache,
    ) -> Result<Program> {
        match self {
            Self::Vulkan(vulkan) => vulkan.prepare(kernel, shape, target, library, cache).map(Program::Vulkan),
            Self::Interpreter(interpreter) => interpreter.prepare(kernel, target, library).map(Program::Interpreted),
        }
    }

    pub(crate) fn sync(&self) -> Result<()> {
        match self {
            Self::Vulkan(vulkan) => vulkan.context.sync().map_err(Error::runtime),
            Self::Interpreter(interpreter) => interpreter.sync(),
        }
    }

    pub(crate) fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let Self::Vulkan(vulkan::Vulkan { context, .. }) = self else {
            let start = Instant::now();
            return work().and_then(|()| self.sync()).map(|()| start.elapsed());
        };
        let start = context.timestamp().map_err(Error::runtime)?;
        work()?;
        context.timestamp().and_then(|end| context.elapsed(&start, &end)).map_err(Error::runtime)
    }
}

impl Memory {
    pub(crate) fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        match self {
            Self::Vulkan(context, buffer) => context.read(buffer, offset, out).map_err(Error::runtime),
            Self::Host(memory) => memory.read(offset as usize, out),
        }
    }

    pub(crate) fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        match self {
            Self::Vulkan(context, buffer) => context.write(buffer, offset, data).map_err(Error::runtime),
            Self::Host(_) => self.fill(offset..offset + data.len() as u64, data),
        }
    }

    pub(crate) fn fill(&self, range: Range<u64>, pattern: &[u8]) -> Result<()> {
        match self {
            Self::Vulkan(context, buffer) => {
                context.fill(buffer, range.start, range.end - range.start, pattern).map_err(Error::runtime)?
            }
            Self::Host(memory) => memory.fill(range.start as usize..range.end as usize, pattern),
        }
        Ok(())
    }

    pub(crate) fn copy_from(&self, offset: u64, source: &Self, range: Range<u64>) -> Result<()> {
        match (self, source) {
            (Self::Vulkan(context, to), Self::Vulkan(_, from)) => {
                context.copy(from, range.start, to, offset, range.end - range.start).map_err(Error::runtime)
            }
            (_, Self::Host(from)) => self.write(offset, &from.bytes()[range.start as usize..range.end as usize]),
            (Self::Host(_), Self::Vulkan(..)) => unreachable!("both buffers belong to one device"),
        }
    }
}

impl Program {
    /// `buffers` are each buffer argument and its length in elements.
    pub(crate) fn launch<'a>(
        &self,
        invocations: u64,
        buffers: impl Iterator<Item = (&'a Memory, u64)>,
        scalars: &[u64],
    ) -> Result<()> {
        match self {
            Self::Vulkan(program) => {
                let buffers = buffers.filter_map(|(memory, len)| match memory {
                    Memory::Vulkan(_, buffer) => Some((buffer, len)),
                    Memory::Host(_) => None,
                });
                program.launch(invocations, buffers, scalars)
            }
            Self::Interpreted(program) => {
                let memories = buffers.filter_map(|(memory, _)| match memory {
                    Memory::Host(memory) => Some(memory),
                    Memory::Vulkan(..) => None,
                });
                program.launch(invocations, &memories.collect::<Vec<_>>(), scalars);
                Ok(())
            }
        }
    }
}
