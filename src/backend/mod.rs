//! The two ways to run a kernel: on a Vulkan device, and in the interpreter.

mod capture;
mod command;
mod dispatch;
mod info;
mod interpreter;
mod memory;
mod target;
mod trial;
mod vulkan;

use std::sync::Arc;
use std::time::{Duration, Instant};

use vulp_compiler::{LaunchShape, Target};
use vulp_ir::{Addressing, Function};
use vulp_runtime::{Context, Stamp};

pub(crate) use self::capture::CommandList;
use self::capture::Queue;
use self::command::Command;
pub(crate) use self::command::Sequence;
use self::info::INTERPRETER;
pub use self::info::{DeviceInfo, DeviceKind, devices};
pub(crate) use self::memory::Memory;
use crate::cache::Cache;
use crate::kernel::Artifact;
use crate::library::Library;
use crate::{Error, Result};

pub(crate) enum Backend {
    Vulkan(vulkan::Vulkan),
    Interpreter(interpreter::Interpreter),
}

/// A kernel that is ready to launch.
#[derive(Clone)]
pub(crate) enum Program {
    Vulkan(Arc<dispatch::Program>),
    Interpreted(Arc<interpreter::Program>),
}

/// The invocations of a launch that one program runs. That is all of them, unless the launch is coarsened.
#[derive(Clone, Copy)]
struct Portion {
    grid: [u64; 3],
    /// It runs the grid's invocations from this one on.
    first: u64,
    /// A bit for each buffer that the launch [replaces](crate::kernel::Outputs), if this is its first portion.
    replaced: u64,
}

const WAITS: &str = "waits for work that only a replay runs";

impl Backend {
    /// `choice` is an index or a part of a name. Without one, it is the best device.
    pub(crate) fn open(
        choice: Option<&str>,
        validate: bool,
        switches: vulp_runtime::Options,
    ) -> Result<(Self, DeviceInfo)> {
        if choice == Some(INTERPRETER) {
            return Ok(Self::interpreter());
        }
        Ok(Self::on(vulkan::Vulkan::open(choice, validate, switches)?, validate))
    }

    pub(crate) fn interpreter() -> (Self, DeviceInfo) {
        (Self::Interpreter(interpreter::Interpreter::default()), DeviceInfo::interpreter())
    }

    pub(crate) fn on(context: Context, validate: bool) -> (Self, DeviceInfo) {
        let info = DeviceInfo::of(context.info());
        (Self::Vulkan(vulkan::Vulkan::new(context, validate)), info)
    }

    /// `None` for the interpreter.
    pub(crate) fn context(&self) -> Option<&Context> {
        if let Self::Vulkan(vulkan) = self { Some(&vulkan.context) } else { None }
    }

    pub(crate) fn queue(&self) -> Queue {
        match self {
            Self::Vulkan(vulkan) => Queue(vulkan.context.address()),
            Self::Interpreter(interpreter) => Queue(interpreter.address()),
        }
    }

    /// How a kernel must be compiled to take these buffers.
    pub(crate) fn addressing<'a>(&self, memories: impl Iterator<Item = &'a Memory> + Clone) -> Addressing {
        let buffers = memories.map(Memory::on_device);
        self.context().map(|context| dispatch::addressing(buffers, context.info())).unwrap_or_default()
    }

    /// The device's features and limits, with no workarounds.
    pub(crate) fn target(&self) -> Target {
        match self {
            Self::Vulkan(vulkan) => target::describe(vulkan.context.info()),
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
        let memory = match self {
            Self::Vulkan(vulkan) => {
                Memory::Vulkan(vulkan.context.clone(), vulkan.context.allocate(bytes).map_err(Error::runtime)?)
            }
            Self::Interpreter(interpreter) => Memory::Host(interpreter.allocate(bytes)?),
        };
        self.queue().allocated(&memory);
        Ok(memory)
    }

    pub(crate) fn prepare(
        &self,
        kernel: &Function,
        shape: LaunchShape,
        target: &Target,
        library: &Library,
        cache: &Cache,
    ) -> Result<Program> {
        Ok(match self {
            Self::Vulkan(vulkan) => Program::Vulkan(vulkan.prepare(kernel, shape, target, library, cache)?.into()),
            Self::Interpreter(interpreter) => {
                Program::Interpreted(interpreter.prepare(kernel, target, library)?.into())
            }
        })
    }

    /// A program from code that is compiled already.
    pub(crate) fn load(&self, name: &str, artifact: Artifact) -> Result<Program> {
        let Self::Vulkan(vulkan) = self else { unreachable!("no variant of a bundle is for the interpreter") };
        Ok(Program::Vulkan(vulkan.load(name, artifact)?.into()))
    }

    pub(crate) fn sync(&self, limit: Duration) -> Result<()> {
        self.queue().check_unrecorded("`sync`", WAITS)?;
        match self {
            Self::Vulkan(vulkan) => vulkan.context.sync_within(limit).map_err(Error::runtime),
            Self::Interpreter(interpreter) => interpreter.sync(),
        }
    }

    /// Waits for everything, but reports only the failures of this thread's launches after `stamp`.
    pub(crate) fn sync_after(&self, stamp: &Stamp) -> Result<()> {
        match self {
            Self::Vulkan(vulkan) => vulkan.context.sync_after(stamp).map_err(Error::runtime),
            Self::Interpreter(interpreter) => interpreter.sync_after(stamp),
        }
    }

    pub(crate) fn completion(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let context = self.context().filter(|_| !self.queue().is_recording());
        let pending = context.map(Context::completion).ok_or_else(|| self.sync(Duration::MAX));
        async move {
            match pending {
                Ok(completion) => completion.await.map_err(Error::runtime),
                Err(finished) => finished,
            }
        }
    }

    pub(crate) fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.queue().check_unrecorded("`time`", WAITS)?;
        let Self::Vulkan(vulkan::Vulkan { context, .. }) = self else {
            let start = Instant::now();
            return work().and_then(|()| self.sync(Duration::MAX)).map(|()| start.elapsed());
        };
        let start = context.timestamp().map_err(Error::runtime)?;
        work()?;
        context.timestamp().and_then(|end| context.elapsed(&start, &end)).map_err(Error::runtime)
    }
}

impl Program {
    /// Whether it may write each of its buffers.
    pub(crate) fn writes(&self) -> &[bool] {
        match self {
            Self::Vulkan(program) => &program.writes,
            Self::Interpreted(program) => &program.writes,
        }
    }

    /// Whether it has a coarse form, which is worth compiling for a launch of this size.
    pub(crate) fn should_coarsen(&self, invocations: u64) -> bool {
        const WORTHWHILE: u64 = 1 << 16;
        invocations >= WORTHWHILE && matches!(self, Self::Vulkan(program) if program.coarsening > 1)
    }

    /// Runs as much as it can through `coarse`, which is its own coarse form, and the few invocations that are left itself.
    pub(crate) fn launch_coarsely<'a>(
        &self,
        coarse: &Self,
        invocations: u64,
        buffers: impl Iterator<Item = (&'a Memory, u64)> + Clone,
        scalars: &[u64],
    ) -> Result<()> {
        let Self::Vulkan(fine) = self else { unreachable!("only those have two forms") };
        let runs = invocations / fine.coarsening;
        let replaced = self.replaced(invocations, buffers.clone(), scalars);
        coarse.launch_portion(Portion { grid: [runs, 1, 1], first: 0, replaced }, buffers.clone(), scalars)?;
        let rest = Portion { grid: [invocations, 1, 1], first: runs * fine.coarsening, replaced: 0 };
        self.launch_portion(rest, buffers, scalars)
    }

    /// `buffers` are each buffer argument and its length in elements.
    pub(crate) fn launch<'a>(
        &self,
        grid: [u64; 3],
        buffers: impl Iterator<Item = (&'a Memory, u64)> + Clone,
        scalars: &[u64],
    ) -> Result<()> {
        let replaced = self.replaced(grid.iter().product(), buffers.clone(), scalars);
        self.launch_portion(Portion { grid, first: 0, replaced }, buffers, scalars)
    }

    /// A bit for each buffer whose old contents a launch replaces.
    fn replaced<'a>(
        &self,
        invocations: u64,
        buffers: impl Iterator<Item = (&'a Memory, u64)> + Clone,
        scalars: &[u64],
    ) -> u64 {
        let outputs = match self {
            Self::Vulkan(program) => &program.outputs,
            Self::Interpreted(program) => &program.outputs,
        };
        let buffer = |number| buffers.clone().nth(number).map(|(memory, len)| (memory.is_whole(), len));
        outputs.replaced(invocations, buffer, scalars)
    }

    fn launch_portion<'a>(
        &self,
        portion: Portion,
        buffers: impl Iterator<Item = (&'a Memory, u64)>,
        scalars: &[u64],
    ) -> Result<()> {
        let queue = match self {
            Self::Vulkan(program) => Queue(program.context.address()),
            Self::Interpreted(program) => Queue(program.interpreter.address()),
        };
        let Some(capture) = queue.capture() else { return self.launch_now(portion, buffers, scalars) };
        let buffers = buffers.map(|(memory, len)| (memory.clone(), len)).collect();
        capture.take(Command::Launch { program: self.clone(), portion, buffers, scalars: scalars.into() })
    }

    /// Queues it, whether or not this thread is recording.
    fn launch_now<'a>(
        &self,
        portion: Portion,
        buffers: impl Iterator<Item = (&'a Memory, u64)>,
        scalars: &[u64],
    ) -> Result<()> {
        match self {
            Self::Vulkan(program) => {
                program.launch(portion, buffers.map(|(memory, len)| (memory.on_device(), len)), scalars, None)
            }
            Self::Interpreted(program) => {
                program.launch(portion, &Vec::from_iter(buffers.map(|(memory, _)| memory.on_host())), scalars)
            }
        }
    }
}
