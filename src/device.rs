use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use rustc_hash::FxHashMap;
use vulp_compiler::{LaunchShape, Target};
use vulp_ir::{Function, Reach, passes};

use crate::backend::Backend;
use crate::buffer::RawBuffer;
use crate::cache::Cache;
use crate::call::{Kernel, KernelId};
use crate::library::Library;
use crate::loaded::{Demands, Loaded};
use crate::tuning::Tunings;
use crate::{Buffer, Data, DeviceInfo, DeviceOptions, Error, Float64, Math, ProbeReport, Result, probe};

/// An open device, on which buffers live and kernels run.
///
/// Clones are handles to the same device, and any thread may use one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

/// A service that keeps loading new kernels starts afresh at this many. Those in use come back from the cache on disk.
const MAX_PROGRAMS: usize = 4096;

struct Shared {
    programs: RwLock<FxHashMap<(KernelId, LaunchShape, Reach), Arc<Loaded>>>,
    backend: Backend,
    info: DeviceInfo,
    options: DeviceOptions,
    library: Library,
    cache: Cache,
    probes: OnceLock<ProbeReport>,
    probing: Mutex<()>,
    tunings: Tunings,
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
        let (cache, library) = (options.cache(), options.library()?);
        let (backend, info) = open(&options)?;
        let (programs, probes, probing, tunings) = Default::default();
        Ok(Self(Arc::new(Shared { programs, backend, info, options, library, cache, probes, probing, tunings })))
    }

    /// The interpreter, whatever the environment says.
    pub(crate) fn placeholder() -> Self {
        let (options, cache) = (Self::options().device(crate::info::INTERPRETER), Cache::new(None));
        let (backend, info) = Backend::open(&options).expect("the interpreter needs nothing");
        let (library, (programs, probes, probing, tunings)) =
            (Library::new(None, None, cache.clone()), Default::default());
        Self(Arc::new(Shared { programs, backend, info, options, library, cache, probes, probing, tunings }))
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
        match probes.get() {
            Some(report) => Ok(report),
            None => probe::report(backend, info, library, cache, options.refresh_probes)
                .map(|new| probes.get_or_init(|| new)),
        }
    }

    /// The names of the workarounds that its kernels are compiled with: the probes' choice, unless it was overruled.
    ///
    /// # Errors
    ///
    /// If the probes cannot run.
    pub fn workarounds(&self) -> Result<Vec<&'static str>> {
        Ok(vulp_probes::workarounds_in(&self.target()?))
    }

    /// A buffer with a copy of `values`. Inside [`record`](Self::record) too, it is filled once, and at once.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn upload<T: Data>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, values.len())?;
        buffer.raw.memory.write_now(0, &T::__encode(values))?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros. Inside [`record`](Self::record) too, it is zeroed once, and at once.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn zeros<T: Data>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::<T>::allocate(self, len)?;
        buffer.raw.memory.fill_now(&[0; 4])?;
        Ok(buffer)
    }

    /// Like [`zeros`](Self::zeros), for a temporary: inside [`record`](Self::record), each replay zeroes it again.
    ///
    /// So a function that takes its temporaries from here does the same in every replay as in a call.
    ///
    /// # Errors
    ///
    /// If the device has no room for it.
    pub fn scratch<T: Data>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.zeros::<T>(len)?;
        if self.backend().queue().is_recording() {
            buffer.raw.memory.fill(&[0; 4])?;
        }
        Ok(buffer)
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

    /// For vulp's own tests, which inject faults.
    #[doc(hidden)]
    pub fn __context(&self) -> Option<&vulp_runtime::Context> {
        self.0.backend.context()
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

    pub(crate) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    pub(crate) fn tunings(&self) -> &Tunings {
        &self.0.tunings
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
        self.apply_rules(kernel.build()?)
    }

    fn apply_rules(&self, function: Function) -> Result<Function> {
        let Some(rules) = &self.0.options.rules else { return Ok(function) };
        rules.apply_to(passes::canonical(&function).map_err(|error| Error::compiling(&function.name, error))?)
    }

    pub(crate) fn program(&self, kernel: &Kernel, shape: LaunchShape, reach: Reach) -> Result<Arc<Loaded>> {
        let Shared { backend, library, cache, .. } = &*self.0;
        self.remembered((kernel.id(), shape, reach), || {
            let function = kernel.build()?;
            let (demands, mut function) = (Demands::of(kernel, &function), self.apply_rules(function)?);
            function.reach = reach;
            Ok(Loaded { program: backend.prepare(&function, shape, &self.target()?, library, cache)?, demands })
        })
    }

    pub(crate) fn remembered(
        &self,
        key: (KernelId, LaunchShape, Reach),
        make: impl FnOnce() -> Result<Loaded>,
    ) -> Result<Arc<Loaded>> {
        let programs = &self.0.programs;
        if let Some(program) = programs.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(program.clone());
        }
        // No lock is held while compiling, so other kernels keep launching. Two threads may do it twice.
        let loaded = Arc::new(make()?);
        let mut programs = programs.write().unwrap_or_else(PoisonError::into_inner);
        if programs.len() >= MAX_PROGRAMS {
            programs.clear();
        }
        Ok(programs.entry(key).or_insert(loaded).clone())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.info().name).field("math", &self.math()).finish_non_exhaustive()
    }
}
