//! The two ways to run a kernel: on a Vulkan device, and in the interpreter.

mod dispatch;
mod interpreter;
mod tape;
mod vulkan;

use std::ops::Range;
use std::time::{Duration, Instant};

use vulp_compiler::ir::Function;
use vulp_compiler::spirv::CompiledKernel;
use vulp_compiler::{LaunchShape, Reach, Target};
use vulp_runtime::Context;

pub(crate) use self::tape::{Sequence, Tape};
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
    Vulkan(dispatch::Program),
    Interpreted(interpreter::Program),
}

impl Backend {
    pub(crate) fn open(options: &DeviceOptions) -> Result<(Self, DeviceInfo)> {
        if options.device.as_deref() == Some(INTERPRETER) {
            return Ok((Self::Interpreter(interpreter::Interpreter::default()), DeviceInfo::interpreter()));
        }
        Ok(Self::on(vulkan::Vulkan::open(options)?, options))
    }

    pub(crate) fn on(context: Context, options: &DeviceOptions) -> (Self, DeviceInfo) {
        let info = DeviceInfo::of(context.info());
        (Self::Vulkan(vulkan::Vulkan::new(context, options)), info)
    }

    /// `None` for the interpreter.
    pub(crate) fn context(&self) -> Option<&Context> {
        if let Self::Vulkan(vulkan) = self { Some(&vulkan.context) } else { None }
    }

    /// How a kernel must be compiled to take these buffers.
    pub(crate) fn reach<'a>(&self, memories: impl Iterator<Item = &'a Memory> + Clone) -> Reach {
        let buffers = memories.filter_map(Memory::on_device);
        self.context().map(|context| dispatch::reach(buffers, context.info())).unwrap_or_default()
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

    /// A program from code that is compiled already. `loops` says whether the kernel has loops of its own.
    pub(crate) fn load(&self, name: &str, kernel: CompiledKernel, loops: bool) -> Result<Program> {
        let Self::Vulkan(vulkan) = self else { unreachable!("no variant of a bundle is for the interpreter") };
        vulkan.load(name, kernel, loops).map(Program::Vulkan)
    }

    pub(crate) fn sync(&self, limit: Duration) -> Result<()> {
        match self {
            Self::Vulkan(vulkan) => vulkan.context.sync_within(limit).map_err(Error::runtime),
            Self::Interpreter(interpreter) => interpreter.sync(),
        }
    }

    pub(crate) fn completion(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let pending = self.context().map(Context::completion).ok_or_else(|| self.sync(Duration::MAX));
        async move {
            match pending {
                Ok(completion) => completion.await.map_err(Error::runtime),
                Err(finished) => finished,
            }
        }
    }

    pub(crate) fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let Self::Vulkan(vulkan::Vulkan { context, .. }) = self else {
            let start = Instant::now();
            return work().and_then(|()| self.sync(Duration::MAX)).map(|()| start.elapsed());
        };
        let start = context.timestamp().map_err(Error::runtime)?;
        work()?;
        context.timestamp().and_then(|end| context.elapsed(&start, &end)).map_err(Error::runtime)
    }
}

impl Memory {
    fn on_device(&self) -> Option<&vulp_runtime::Buffer> {
        if let Self::Vulkan(_, buffer) = self { Some(buffer) } else { None }
    }

    /// The same bytes, and not a copy.
    pub(crate) fn slice(&self, range: Range<u64>) -> Self {
        match self {
            Self::Vulkan(context, buffer) => Self::Vulkan(context.clone(), buffer.slice(range)),
            Self::Host(memory) => Self::Host(memory.slice(range)),
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Vulkan(_, own), Self::Vulkan(_, other)) => own.overlaps(other),
            (Self::Host(own), Self::Host(other)) => own.overlaps(other),
            _ => false,
        }
    }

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
            (_, Self::Host(from)) => self.write(offset, &from.slice(range).to_vec()?),
            (Self::Host(_), Self::Vulkan(..)) => unreachable!("both buffers belong to one device"),
        }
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
        tape: Option<&mut Tape>,
    ) -> Result<()> {
        let (Self::Vulkan(fine), Self::Vulkan(coarse)) = (self, coarse) else {
            unreachable!("only those have two forms")
        };
        let buffers = buffers.filter_map(|(memory, len)| Some((memory.on_device()?, len)));
        let mut recorder = if let Some(Tape::Vulkan(_, recorder)) = tape { Some(recorder) } else { None };
        let runs = invocations / fine.coarsening;
        coarse.launch(0, [runs, 1, 1], buffers.clone(), scalars, recorder.as_deref_mut())?;
        fine.launch(runs * fine.coarsening, [invocations, 1, 1], buffers, scalars, recorder)
    }

    /// `buffers` are each buffer argument and its length in elements.
    pub(crate) fn launch<'a>(
        &self,
        invocations: u64,
        buffers: impl Iterator<Item = (&'a Memory, u64)>,
        scalars: &[u64],
    ) -> Result<()> {
        self.launch_grid([invocations, 1, 1], buffers, scalars, None)
    }

    /// The same over a grid. With a `tape`, the launch is recorded and not run.
    pub(crate) fn launch_grid<'a>(
        &self,
        grid: [u64; 3],
        buffers: impl Iterator<Item = (&'a Memory, u64)>,
        scalars: &[u64],
        tape: Option<&mut Tape>,
    ) -> Result<()> {
        match self {
            Self::Vulkan(program) => {
                let buffers = buffers.filter_map(|(memory, len)| Some((memory.on_device()?, len)));
                let recorder = if let Some(Tape::Vulkan(_, recorder)) = tape { Some(recorder) } else { None };
                program.launch(0, grid, buffers, scalars, recorder)
            }
            Self::Interpreted(program) => {
                let memories = buffers.filter_map(|(memory, _)| match memory {
                    Memory::Host(memory) => Some(memory.clone()),
                    Memory::Vulkan(..) => None,
                });
                let (program, memories, scalars) = (program.clone(), memories.collect(), scalars.into());
                let launch = interpreter::Launch { program, grid, memories, scalars };
                let Some(Tape::Interpreted(launches)) = tape else { return launch.run() };
                launches.push(launch);
                Ok(())
            }
        }
    }
}
