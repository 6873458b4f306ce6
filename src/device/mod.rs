//! An open device: its options, its probes' verdicts and its programs. Buffers and launches add their own methods to it.

mod float64;
mod float64_speed;
mod likeness;
mod options;
mod programs;
mod saving;
mod tuning;
mod variants;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use vulp_compiler::{InjectedFaults, LaunchShape, Target};
use vulp_ir::{Function, Premise};

pub use self::float64::Float64;
pub use self::likeness::Likeness;
pub use self::options::DeviceOptions;
use self::programs::Programs;
pub(crate) use self::programs::{KernelId, Specialization};
use self::tuning::Tunings;
pub(crate) use self::variants::{Loaded, Programmer};
use crate::backend::{Backend, Program};
use crate::cache::Cache;
use crate::kernel::Artifact;
use crate::library::Library;
use crate::pdl::Rules;
use crate::{DeviceInfo, Error, Math, ProbeReport, Result, probe};

/// An open device, on which buffers live and kernels run.
///
/// Clones are handles to the same device, and any thread may use one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    programs: Programs,
    backend: Backend,
    info: DeviceInfo,
    options: DeviceOptions,
    library: Library,
    cache: Cache,
    probes: OnceLock<ProbeReport>,
    probing: Mutex<()>,
    tunings: Tunings,
    /// `None` until it has been timed or recalled.
    slow_float64: Mutex<Option<bool>>,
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

    pub(crate) fn new(
        options: DeviceOptions,
        open: impl FnOnce(&DeviceOptions) -> Result<(Backend, DeviceInfo)>,
    ) -> Result<Self> {
        let library = options.library()?;
        let opened = open(&options)?;
        Ok(Self::from_parts(options, opened, library))
    }

    /// The interpreter, whatever the environment says.
    pub(crate) fn placeholder() -> Self {
        Self::from_parts(Self::options(), Backend::interpreter(), Library::new(None, None, Cache::new(None)))
    }

    fn from_parts(options: DeviceOptions, (backend, info): (Backend, DeviceInfo), library: Library) -> Self {
        // Nothing that an injected fault has touched may be found later.
        let cache = if options.faults == InjectedFaults::NONE { options.cache() } else { Cache::new(None) };
        Self(Arc::new(Shared {
            programs: Programs::default(),
            backend,
            info,
            cache,
            options,
            library,
            probes: OnceLock::new(),
            probing: Mutex::default(),
            tunings: Tunings::default(),
            slow_float64: Mutex::default(),
        }))
    }

    /// Its name, features and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The math library that its kernels use.
    pub fn math(&self) -> Math {
        self.0.library.math()
    }

    /// How its kernels compute with `f64`. It says `Hardware` even where [`strict`](DeviceOptions::strict) emulates f64
    /// because the driver flushes subnormals.
    pub fn float64(&self) -> Float64 {
        self.0.options.float64_mode(&self.0.info)
    }

    /// What its driver computes wrongly. The probes run on first use, and their verdicts are cached.
    ///
    /// # Errors
    ///
    /// If the probes cannot run.
    pub fn probes(&self) -> Result<&ProbeReport> {
        let Shared { backend, info, options, library, cache, probes, .. } = &*self.0;
        // An error is not kept, since memory may be found by the next try.
        let _one_at_a_time = self.0.probing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(report) = probes.get() {
            return Ok(report);
        }
        let report = probe::report(backend, &self.unprobed_target(), info, library, cache, options.refresh_probes)?;
        Ok(probes.get_or_init(|| report))
    }

    /// The names of the workarounds that its kernels are compiled with: the probes' choice, unless it was overruled.
    ///
    /// # Errors
    ///
    /// If the probes cannot run.
    pub fn workarounds(&self) -> Result<Vec<&'static str>> {
        Ok(vulp_probes::workarounds_in(&self.target()?))
    }

    /// Waits for everything queued so far.
    ///
    /// # Errors
    ///
    /// If a launch failed and has not been reported yet, or still marks a buffer. The device stays usable,
    /// and this thread can then read what the launch left in its buffers. Also inside [`record`](Self::record).
    pub fn sync(&self) -> Result<()> {
        self.sync_timeout(Duration::MAX)
    }

    /// Like [`sync`](Self::sync), but waits no longer than `limit`. The interpreter never has work to wait for.
    ///
    /// # Errors
    ///
    /// [`TimedOut`](crate::ErrorKind::TimedOut), with the names of the kernels in flight, if they have not finished.
    /// They run on, and can be waited for again. Otherwise as `sync`.
    pub fn sync_timeout(&self, limit: Duration) -> Result<()> {
        self.0.backend.sync(limit)
    }

    /// Starts everything queued so far, and gives a future of what [`sync`](Self::sync) would return here and now.
    ///
    /// It works with any executor. Dropping it cancels nothing, and leaves any failure to the next wait.
    pub fn sync_async(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        self.0.backend.completion()
    }

    /// Whether the driver has lost the device, or work that was queued on it. Every launch, transfer and wait then
    /// returns the error that said so, and the way on is to open a device again.
    pub fn is_lost(&self) -> bool {
        self.0.backend.context().is_some_and(vulp_runtime::Context::is_lost)
    }

    /// Waits for what `work` queues, and returns how long that took by the device's own clock.
    ///
    /// Launch each kernel once beforehand, or the time that it takes to compile may be counted too.
    ///
    /// # Errors
    ///
    /// If `work` fails, if the device has no [timestamps](DeviceInfo::timestamps), or as [`sync`](Self::sync).
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.0.backend.time(work)
    }

    /// For vulp's own tests, which use the runtime directly.
    #[doc(hidden)]
    pub fn __context(&self) -> Option<&vulp_runtime::Context> {
        self.0.backend.context()
    }

    pub(crate) fn backend(&self) -> &Backend {
        &self.0.backend
    }

    /// Whether both are handles to one device.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn programs(&self) -> &Programs {
        &self.0.programs
    }

    pub(crate) fn rules(&self) -> Option<&Rules> {
        self.0.options.rules.as_ref()
    }

    /// Whether an integer's overflow fails a Rust kernel. Only the interpreter can tell that of an atomic update.
    pub(crate) fn checks_overflow(&self) -> bool {
        self.0.options.overflow_checks == Some(true) && self.0.backend.context().is_none()
    }

    pub(crate) fn library(&self) -> &Library {
        &self.0.library
    }

    /// What is known of it before the probes have run.
    pub(crate) fn unprobed_target(&self) -> Target {
        self.0.backend.target().with(|own| own.options.injected_faults = self.0.options.faults)
    }

    /// What its kernels are compiled for. This runs the probes.
    pub(crate) fn target(&self) -> Result<Target> {
        let mut target = self.unprobed_target();
        vulp_probes::enable_workarounds(&self.probes()?.probes, &mut target);
        if self.0.options.omits_repairs {
            target = vulp_probes::without_repairs_of_injected(target);
        }
        Ok(self.0.options.overrule(target))
    }

    /// The premises that would make `kernel` cheaper in such a launch. The cache on disk keeps them too.
    pub(crate) fn premises(&self, kernel: &Function, shape: LaunchShape) -> Result<Vec<Premise>> {
        // The interpreter makes every check, so it needs them only for what it saves.
        let target = if self.0.backend.context().is_some() { Some(self.target()?) } else { self.target_to_save_for() };
        let Some(target) = target.filter(|_| !shape.wide) else { return Ok(Vec::new()) };
        let library = &self.0.library;
        self.0.cache.slot("premises", (kernel, &target, library.identity_for(kernel)?)).get_or_make(|| {
            vulp_compiler::premises(kernel, &target, library).map_err(|error| Error::compiling(&kernel.name, error))
        })
    }

    /// Compiles `kernel`, or finds it in the cache on disk.
    pub(crate) fn prepare(&self, kernel: &Function, shape: LaunchShape) -> Result<Program> {
        self.0.backend.prepare(kernel, shape, &self.target_for([kernel])?, &self.0.library, &self.0.cache)
    }

    /// A program from code that is compiled already.
    pub(crate) fn load(&self, name: &str, artifact: Artifact) -> Result<Program> {
        self.0.backend.load(name, artifact, &self.0.cache)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.info().name).field("math", &self.math()).finish_non_exhaustive()
    }
}
