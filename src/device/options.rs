//! The choices made when a device is opened, from code or from the environment.

use std::env;
use std::path::PathBuf;

use vulp_compiler::{FAULT_NAMES, InjectedFaults, Target};
use vulp_libclc::Candidates;

use super::Likeness;
use crate::backend::Backend;
use crate::cache::Cache;
use crate::library::Library;
use crate::pdl::Rules;
use crate::{Device, DeviceInfo, Error, ErrorKind, Float64, Math, Result};

/// How to open a [`Device`]. Whatever is not set here is taken from the environment variable named beside it.
///
/// ```
/// use vulp::{Device, Math};
///
/// let gpu = Device::options().math(Math::Device).open()?;
/// assert_eq!(gpu.math(), Math::Device);
/// # Ok::<(), vulp::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DeviceOptions {
    pub(crate) device: Option<String>,
    pub(crate) math: Option<Math>,
    pub(crate) float64: Option<Float64>,
    strict: Option<bool>,
    pub(crate) libclc: Option<PathBuf>,
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) cache_bytes: Option<u64>,
    pub(crate) soft_fma: Option<bool>,
    pub(crate) soft_rounding: Option<bool>,
    pub(crate) validate: Option<bool>,
    pub(crate) overflow_checks: Option<bool>,
    pub(crate) staging: Option<bool>,
    pub(crate) save_kernels: Option<PathBuf>,
    pub(crate) refresh_probes: bool,
    pub(crate) rules: Option<Rules>,
    switches: vulp_runtime::Options,
    large_from: Option<u32>,
    pub(crate) faults: InjectedFaults,
    unknown_fault: Option<String>,
    pub(crate) omits_repairs: bool,
    pub(super) likeness: Option<Likeness>,
    pub(super) slow_float64: Option<bool>,
}

impl DeviceOptions {
    /// An index from [`devices`](crate::devices), a part of a name, `gpu` for the best GPU and never the CPU, or
    /// `interp` for the interpreter. `VULP_DEVICE`.
    pub fn device(self, choice: impl Into<String>) -> Self {
        Self { device: Some(choice.into()), ..self }
    }

    /// The math library. `VULP_MATH`.
    pub fn math(self, math: Math) -> Self {
        Self { math: Some(math), ..self }
    }

    /// How kernels compute with `f64`. `VULP_FLOAT64`.
    pub fn float64(self, mode: Float64) -> Self {
        Self { float64: Some(mode), ..self }
    }

    /// Whether a kernel must give the interpreter's bits, in software where the device would not. Fast-math
    /// flags are then ignored, and the math library is [`Math::Native`] unless another is chosen. `VULP_STRICT`.
    pub fn strict(self, on: bool) -> Self {
        Self { strict: Some(on), ..self }
    }

    /// libclc's bitcode, its folder, or an archive that vulp made from it. `VULP_LIBCLC`.
    pub fn libclc(self, path: impl Into<PathBuf>) -> Self {
        Self { libclc: Some(path.into()), ..self }
    }

    /// Where to cache kernels, the driver's code for them, verdicts, tunings and the imported libclc. `VULP_CACHE_DIR`.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// How much the cache may hold before its least recently used files go. It is 64 MiB by default.
    /// `VULP_CACHE_BYTES`.
    pub fn cache_bytes(self, limit: u64) -> Self {
        Self { cache_bytes: Some(limit), ..self }
    }

    /// Whether to compute `fma` in software, whatever the probes find. `VULP_SOFT_FMA`.
    pub fn soft_fma(self, on: bool) -> Self {
        Self { soft_fma: Some(on), ..self }
    }

    /// Whether to build the f64 roundings from `floor`, whatever the probes find. `VULP_SOFT_ROUNDING`.
    pub fn soft_rounding(self, on: bool) -> Self {
        Self { soft_rounding: Some(on), ..self }
    }

    /// Whether to check each module with `spirv-val`, and each Vulkan call with the validation layer. Both must be
    /// installed. `VULP_VALIDATE`.
    pub fn validate(self, on: bool) -> Self {
        Self { validate: Some(on), ..self }
    }

    /// Whether the interpreter fails a Rust kernel where a debug build would panic on an integer's overflow: in `+`, `-`,
    /// `*`, a shift, `pow` or `abs`. On any other device, integers wrap regardless. `VULP_OVERFLOW_CHECKS`.
    pub fn overflow_checks(self, on: bool) -> Self {
        Self { overflow_checks: Some(on), ..self }
    }

    /// Whether to move data through staging memory even where the host could reach buffers directly, as tests need
    /// to. `VULP_FORCE_STAGING`.
    pub fn force_staging(self, on: bool) -> Self {
        Self { staging: Some(on), ..self }
    }

    /// A folder in which to save each kernel that is launched, as the SPIR-V that a desktop GPU would get for the same
    /// launch. It works on any device, and so shows what a program would run on a GPU that is not at hand.
    /// `VULP_SAVE_KERNELS`.
    pub fn save_kernels(self, folder: impl Into<PathBuf>) -> Self {
        Self { save_kernels: Some(folder.into()), ..self }
    }

    /// Whether to run the probes again, even if their verdicts are cached.
    pub fn refresh_probes(self, on: bool) -> Self {
        Self { refresh_probes: on, ..self }
    }

    /// Patterns that rewrite each kernel before it is compiled. They meet its own code, and not the math library's.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules: Some(rules), ..self }
    }

    /// The libclc that a device opened with these options would use, if it would use one.
    ///
    /// One that was only found must give vulp all its functions. With a cold cache, finding that out imports them.
    ///
    /// # Errors
    ///
    /// If the path chosen holds no libclc, or [`Math::Libclc`] is chosen and none is installed.
    pub fn find_libclc(&self) -> Result<Option<PathBuf>> {
        let choice = self.clone().with_environment()?.library()?.into_choice()?;
        Ok(choice.libclc.map(|libclc| libclc.path().to_owned()))
    }

    /// Each libclc that was tried and cannot be used, with the reason. If one was asked for and none can be used,
    /// [`find_libclc`](Self::find_libclc) still gives the first, and a kernel that needs what it lacks is an error.
    ///
    /// # Errors
    ///
    /// As `find_libclc`.
    pub fn unusable_libclcs(&self) -> Result<Vec<(PathBuf, String)>> {
        Ok(self.clone().with_environment()?.library()?.into_choice()?.unusable)
    }

    /// How `device` would compute with `f64`, if it were opened with these options.
    ///
    /// # Errors
    ///
    /// If a variable has a value that means nothing.
    pub fn float64_on(&self, device: &DeviceInfo) -> Result<Float64> {
        Ok(self.clone().with_environment()?.float64_mode(device))
    }

    /// Opens the device.
    ///
    /// # Errors
    ///
    /// If there is no Vulkan driver or no such device, if a variable has a value that means nothing, or as
    /// [`find_libclc`](Self::find_libclc) does.
    pub fn open(self) -> Result<Device> {
        Device::new(self.with_environment()?, |options| {
            Backend::open(options.device.as_deref(), options.validates(), options.switches())
        })
    }

    /// For vulp's own tests, which make a device seem to have less than it has.
    #[doc(hidden)]
    pub fn __switches(self, switches: vulp_runtime::Options) -> Self {
        Self { switches, ..self }
    }

    /// For vulp's own tests and benchmarks: the number of ops, or of words, from which a kernel's repeats are shared.
    #[doc(hidden)]
    pub fn __large_from(self, size: u32) -> Self {
        Self { large_from: Some(size), ..self }
    }

    /// For vulp's own tests: every kernel that a Vulkan device compiles, the probes' too, computes as on a driver with
    /// the fault `name`, which is one of `__FAULTS`. Such a device caches nothing. Call it again to add another fault.
    #[doc(hidden)]
    pub fn __inject_fault(self, name: &str) -> Self {
        match self.faults.and(name) {
            Some(faults) => Self { faults, ..self },
            None => Self { unknown_fault: Some(name.to_owned()), ..self },
        }
    }

    /// For vulp's own tests: the probes still find each injected fault, but kernels go without its repair.
    #[doc(hidden)]
    pub fn __without_repairs(self) -> Self {
        Self { omits_repairs: true, ..self }
    }

    pub(crate) fn validates(&self) -> bool {
        self.validate == Some(true)
    }

    pub(crate) fn switches(&self) -> vulp_runtime::Options {
        let like = self.likeness.map(|gpu| gpu.description).or(self.switches.like);
        vulp_runtime::Options { force_staging: self.staging == Some(true), like, ..self.switches }
    }

    pub(crate) fn cache(&self) -> Cache {
        let cache = Cache::new(self.cache_dir.clone());
        match self.cache_bytes {
            Some(limit) => cache.with_limit(limit),
            None => cache,
        }
    }

    /// They must have been through `with_environment`.
    pub(crate) fn float64_mode(&self, device: &DeviceInfo) -> Float64 {
        self.float64.unwrap_or(if device.float64 { Float64::Hardware } else { Float64::Emulated })
    }

    /// The math library that they choose. They must have been through `with_environment`.
    pub(crate) fn library(&self) -> Result<Library> {
        let failed = |message| Error::new(ErrorKind::MathLibrary, message);
        let paths = vulp_libclc::locate(self.libclc.as_deref()).map_err(failed)?;
        let is_required = self.libclc.is_some() || self.math == Some(Math::Libclc);
        if is_required && paths.is_empty() {
            return Err(failed(format!("libclc was asked for, but none was found. {}", vulp_libclc::INSTALL_HINT)));
        }
        let is_wanted = !paths.is_empty() && self.math != Some(Math::Native);
        Ok(Library::new(self.math, is_wanted.then_some(Candidates { paths, is_required }), self.cache()))
    }

    /// `target`, but for the workarounds, the built-ins and the emulation that they switch on or off.
    pub(crate) fn overrule(&self, mut target: Target) -> Target {
        if let Some(gpu) = &self.likeness {
            gpu.apply(&mut target);
        }
        if let Some(is_slow) = self.slow_float64 {
            target.tuning.slow_float64 = is_slow;
        }
        if let Some(mode) = self.float64 {
            mode.apply(&mut target);
        }
        if self.strict == Some(true) {
            target = target.strictly();
        }
        if let Some(is_on) = self.soft_fma {
            target.quirks.soft_fma_f32 = is_on;
            target.quirks.soft_fma_f64 = is_on;
        }
        if let Some(is_on) = self.soft_rounding {
            target.quirks.soft_rounding = is_on;
        }
        if let Some(size) = self.large_from {
            target.tuning.large_ops = size;
            target.tuning.large_words = size;
        }
        target.options.device_math = self.math == Some(Math::Device);
        target
    }

    /// Fills in from the environment what has not been set.
    pub(crate) fn with_environment(self) -> Result<Self> {
        if let Some(name) = &self.unknown_fault {
            return Err(Error::invalid(format!("there is no fault `{name}`. There are: {}", FAULT_NAMES.join(", "))));
        }
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let switch = |chosen, name| {
            or_variable(chosen, name, |text| match text {
                "0" | "1" => Ok(text == "1"),
                _ => Err(Error::invalid(format!("expected `1` or `0`, not `{text}`"))),
            })
        };
        let strict = switch(self.strict, "VULP_STRICT")?;
        let float64 = or_variable(self.float64, "VULP_FLOAT64", str::parse)?;
        if let (Some(true), Some(mode @ (Float64::DoubleFloat | Float64::F32))) = (strict, float64) {
            return Err(Error::invalid(format!(
                "`strict` makes f64 exact, so it cannot go with the f64 mode `{mode}`"
            )));
        }
        let default_math = if strict == Some(true) { Some(Math::Native) } else { None };
        let default_cache_dir = dirs::cache_dir().map(|folder| folder.join("vulp"));
        Ok(Self {
            device: or_variable(self.device, "VULP_DEVICE", |text| Ok(text.to_owned()))?,
            math: or_variable(self.math, "VULP_MATH", str::parse)?.or(default_math),
            float64,
            strict,
            libclc: self.libclc.or_else(|| path("VULP_LIBCLC")),
            cache_dir: self.cache_dir.or_else(|| path("VULP_CACHE_DIR")).or(default_cache_dir),
            cache_bytes: or_variable(self.cache_bytes, "VULP_CACHE_BYTES", |text| {
                text.parse().map_err(|_| Error::invalid(format!("expected a number of bytes, not `{text}`")))
            })?,
            soft_fma: switch(self.soft_fma, "VULP_SOFT_FMA")?,
            soft_rounding: switch(self.soft_rounding, "VULP_SOFT_ROUNDING")?,
            validate: switch(self.validate, "VULP_VALIDATE")?,
            overflow_checks: switch(self.overflow_checks, "VULP_OVERFLOW_CHECKS")?,
            staging: switch(self.staging, "VULP_FORCE_STAGING")?,
            save_kernels: self.save_kernels.or_else(|| path("VULP_SAVE_KERNELS")),
            ..self
        })
    }
}

/// What was `chosen`, or else the value of the variable `name`. An empty variable counts as unset.
fn or_variable<T>(chosen: Option<T>, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    let value = env::var_os(name).unwrap_or_default();
    if chosen.is_some() || value.is_empty() {
        return Ok(chosen);
    }
    parse(&value.to_string_lossy()).map(Some).map_err(|error| Error::invalid(format!("{name}: {error}")))
}
