use std::fmt;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use rustc_hash::FxHashMap;
use vulp_compiler::ir::Function;
use vulp_compiler::{LaunchShape, Target, passes};

use crate::backend::{Backend, Program};
use crate::buffer::RawBuffer;
use crate::cache::Cache;
use crate::call::{Callee, Kernel, KernelId};
use crate::library::Library;
use crate::mlir::Grid;
use crate::{Buffer, Call, DeviceInfo, DeviceOptions, Element, Error, Float64, Math, ProbeReport, Result, probe};

/// An open device, on which buffers live and kernels run.
///
/// Clones are handles to the same device, and any thread may use one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    programs: RwLock<FxHashMap<(KernelId, LaunchShape), Arc<Program>>>,
    backend: Backend,
    info: DeviceInfo,
    options: DeviceOptions,
    library: Library,
    cache: Cache,
    probes: OnceLock<Result<ProbeReport>>,
}

impl Device {
    /// Opens the best device, or the one that `VULP_DEVICE` names.
    ///
    /// A discrete GPU is best, then an integrated one. Falling back to a software driver is logged as a warning.
    ///
    /// # Errors
    ///
    /// As [`DeviceOptions::open`].
    pub fn open() -> Result<Self> {
        Self::options().open()
    }

    /// Options for opening a device in some other way.
    pub fn options() -> DeviceOptions {
        DeviceOptions::default()
    }

    pub(crate) fn new(options: DeviceOptions) -> Result<Self> {
        let (cache, library) = (Cache::new(options.cache_dir.clone()), options.library()?);
        let (backend, info) = Backend::open(&options)?;
        let (programs, probes) = Default::default();
        Ok(Self(Arc::new(Shared { programs, backend, info, options, library, cache, probes })))
    }

    /// Its name, features and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The math library that its kernels use.
    pub fn math(&self) -> Math {
        self.0.library.math()
    }

    /// How its kernels compute with `f64`.
    pub fn float64(&self) -> Float64 {
        self.0.options.float64.unwrap_or(Float64::default_for(self.0.info.float64))
    }

    /// What its driver computes wrongly. The probes run on first use, and their verdicts are cached.
    ///
    /// # Errors
    ///
    /// If the probes cannot run.
    pub fn probes(&self) -> Result<&ProbeReport> {
        let Shared { backend, info, options, library, cache, probes, .. } = &*self.0;
        probes
            .get_or_init(|| probe::report(backend, info, library, cache, options.refresh_probes))
            .as_ref()
            .map_err(Error::clone)
    }

    /// The names of the workarounds that its kernels are compiled with: the probes' choice, unless it was overruled.
    ///
    /// # Errors
    ///
    /// If the probes cannot run.
    pub fn workarounds(&self) -> Result<Vec<&'static str>> {
        Ok(vulp_probes::workarounds_in(&self.target()?))
    }

    /// A buffer with a copy of `values`.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::<T>::allocate(self, len)?;
        buffer.raw.memory.fill(0..len as u64 * size_of::<T::Stored>() as u64, &[0; 4])?;
        Ok(buffer)
    }

    /// Queues `invocations` runs of a kernel, and returns without waiting. They see `global_id()` count from 0.
    ///
    /// # Errors
    ///
    /// If the kernel cannot be compiled for this device, or a buffer is another device's or too large to bind. A
    /// failure of the kernel itself, such as an index out of bounds, comes from whatever waits for it:
    /// [`sync`](Self::sync) or [`Buffer::to_vec`].
    pub fn launch(&self, invocations: usize, call: Call<'_>) -> Result<()> {
        self.launch_over(Grid::Threads(invocations), call)
    }

    /// Queues this many workgroups along x, y and z of [a kernel from MLIR text](crate::mlir::Kernel).
    ///
    /// # Errors
    ///
    /// If it is any other kind of kernel, or as [`launch`](Self::launch).
    pub fn launch_groups(&self, groups: [usize; 3], call: Call<'_>) -> Result<()> {
        self.launch_over(Grid::Groups(groups), call)
    }

    fn launch_over(&self, grid: Grid, Call { callee, buffers, mut scalars }: Call<'_>) -> Result<()> {
        buffers.iter().try_for_each(|buffer| self.check_owns(buffer))?;
        let (kernel, invocations) = match (callee, grid) {
            (Callee::Mlir(bound), _) => {
                bound.over(grid, &mut scalars).map(|(prepared, count)| (Kernel::Mlir(prepared), count))?
            }
            (Callee::Plain(kernel), Grid::Threads(invocations)) => (kernel, invocations as u64),
            (Callee::Plain(kernel), _) => {
                return Err(Error::invalid(format!(
                    "kernel `{}` has no workgroups of its own; use `launch`",
                    kernel.name()
                )));
            }
        };
        let buffers = buffers.iter().map(|buffer| (&buffer.memory, buffer.len as u64));
        let shape = LaunchShape::new(invocations, buffers.clone().map(|(_, len)| len));
        self.program(&kernel, shape).map_err(|error| kernel.explain(error))?.launch(invocations, buffers, &scalars)
    }

    /// Waits for everything queued so far.
    ///
    /// # Errors
    ///
    /// If a launch failed and has not been reported yet. The device stays usable.
    pub fn sync(&self) -> Result<()> {
        self.0.backend.sync()
    }

    /// Waits for what `work` queues, and returns how long that took by the device's own clock.
    ///
    /// Launch each kernel once beforehand, or the time that it takes to compile may be counted too.
    ///
    /// # Errors
    ///
    /// If `work` or a launch fails, or the device has no [timestamps](DeviceInfo::timestamps).
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.0.backend.time(work)
    }

    pub(crate) fn backend(&self) -> &Backend {
        &self.0.backend
    }

    pub(crate) fn check_owns(&self, buffer: &RawBuffer) -> Result<()> {
        if Arc::ptr_eq(&self.0, &buffer.device.0) {
            return Ok(());
        }
        Err(Error::invalid("a buffer is used with a `Device` that did not make it. Share one by cloning it"))
    }

    pub(crate) fn library(&self) -> &Library {
        &self.0.library
    }

    pub(crate) fn target(&self) -> Result<Target> {
        let mut target = self.0.backend.target();
        vulp_probes::enable_workarounds(&self.probes()?.probes, &mut target);
        Ok(self.0.options.overrule(target))
    }

    /// The kernel after the rules. The cache's key is this, so it covers them and whatever their closures do.
    pub(crate) fn rewritten(&self, kernel: &Kernel) -> Result<Function> {
        let function = kernel.build()?;
        let Some(rules) = &self.0.options.rules else { return Ok(function) };
        rules.apply_to(passes::canonical(&function).map_err(|error| Error::compiling(kernel.name(), error))?)
    }

    fn program(&self, kernel: &Kernel, shape: LaunchShape) -> Result<Arc<Program>> {
        let Shared { programs, backend, library, cache, .. } = &*self.0;
        let key = (kernel.id(), shape);
        if let Some(program) = programs.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(program.clone());
        }
        // No lock is held while compiling, so other kernels keep launching. Two threads may do it twice.
        let program = Arc::new(backend.prepare(&self.rewritten(kernel)?, shape, &self.target()?, library, cache)?);
        Ok(programs.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(program).clone())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.info().name).field("math", &self.math()).finish_non_exhaustive()
    }
}
