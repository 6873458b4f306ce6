//! Kernels that are compiled ahead of time, for a set of targets.
//!
//! Making a bundle needs no driver. Launching from one needs no libclc, LLVM or cache: the device's probes choose the
//! fastest variant that is safe there.
//!
//! ```
//! use vulp::bundle::{Bundle, Target};
//! use vulp::prelude::*;
//!
//! #[kernel]
//! fn scale(x: &[f32], by: f32, y: &mut [f32]) {
//!     y[global_id()] = by * x[global_id()];
//! }
//!
//! // In a build script:
//! let kernels = [scale(&Buffer::placeholder(), 0.0, &mut Buffer::placeholder()).into()];
//! let bytes = Bundle::compile(&Device::options(), Target::ALL, kernels)?.as_bytes().to_vec();
//!
//! // In the program:
//! let kernel = Bundle::from_bytes(&bytes)?.kernel("scale")?;
//! let gpu = Device::open()?;
//! let (x, mut y) = (gpu.upload(&[1.0_f32, 2.0])?, gpu.zeros::<f32>(2)?);
//! gpu.launch(2, kernel.call([(&x).into(), 1.5_f32.into(), (&mut y).into()])?)?;
//! assert_eq!(y.to_vec()?, [1.5, 3.0]);
//! # Ok::<(), vulp::Error>(())
//! ```

mod check;
mod choose;
mod compile;
mod first_format;
mod format;
mod launch;
mod module;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use vulp_compiler::{LaunchShape, lower, premises};
use vulp_ir::Function;
use xxhash_rust::xxh3::xxh3_128;

#[doc(no_inline)]
pub use crate::Argument;
use crate::launch::bind;
pub use crate::targets::Target;
use crate::{Call, Definition, Device, DeviceOptions, Error, ErrorKind, Result};

/// Compiled kernels, in a format that every later release reads. Clones share their contents.
///
/// A bundle is code, and a driver trusts it: its checksum finds damage, not forgery.
#[derive(Clone)]
pub struct Bundle(Arc<Contents>);

struct Contents {
    bytes: Vec<u8>,
    manifest: format::Manifest,
    data_start: usize,
    /// So that the same bundle loaded again shares its pipelines.
    hash: u128,
}

impl Contents {
    fn data(&self) -> &[u8] {
        &self.bytes[self.data_start..]
    }
}

/// A kernel of a [`Bundle`]. It displays as its name and parameters.
#[derive(Clone)]
pub struct Kernel {
    bundle: Bundle,
    index: usize,
}

impl Bundle {
    /// Compiles `kernels` for each of `targets`, with no device. `options` choose the math library, the f64 mode,
    /// `strict` and the rules.
    ///
    /// A kernel is left out of a target that lacks something which it needs.
    ///
    /// # Errors
    ///
    /// If the options are wrong, two kernels have one name, or one prints or cannot be compiled for any target.
    pub fn compile(
        options: &DeviceOptions,
        targets: &[Target],
        kernels: impl IntoIterator<Item = Definition>,
    ) -> Result<Self> {
        if targets.is_empty() {
            return Err(Error::invalid("a bundle needs at least one target"));
        }
        let options = options.clone().with_environment()?;
        let chosen = Target::ALL.iter().filter(|target| targets.contains(target));
        let targets = Vec::from_iter(chosen.map(|target| (target.to_string(), options.overrule(target.described()))));
        let library = options.library()?;
        let bodies = Definition::resolve_all(kernels, options.rules.as_ref())?;
        let bytes = compile::bundle(&bodies, &targets, &library)?;
        Self::read(bytes, "the bundle")
    }

    /// Reads what [`as_bytes`](Self::as_bytes) gave, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If it is not a bundle, is damaged or cut short, or has a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes.to_vec(), "the bundle")
    }

    /// Reads a file.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or as [`from_bytes`](Self::from_bytes).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let unreadable = |error| Error::new(ErrorKind::Compile, format!("cannot read {name}: {error}"));
        Self::read(std::fs::read(path).map_err(unreadable)?, &name)
    }

    fn read(bytes: Vec<u8>, name: &str) -> Result<Self> {
        let refuse = |problem: String| Error::new(ErrorKind::Compile, format!("{name} {problem}"));
        let (manifest, data_start) = format::read(&bytes).map_err(refuse)?;
        for kernel in &manifest.kernels {
            if let Some(part) = check::flaw(kernel, &bytes[data_start..]) {
                return Err(refuse(format!("is damaged: the `{part}` of kernel `{}` make no sense", kernel.name)));
            }
        }
        Ok(Self(Arc::new(Contents { hash: xxh3_128(&bytes), bytes, manifest, data_start })))
    }

    /// What to store. The same kernels, options and release give the same bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// Its kernels, in the order in which they were given.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        (0..self.0.manifest.kernels.len()).map(|index| Kernel { bundle: self.clone(), index })
    }

    /// The kernel of this name.
    ///
    /// # Errors
    ///
    /// If it has none.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.kernels().find(|kernel| kernel.name() == name).ok_or_else(|| {
            let known = Vec::from_iter(self.0.manifest.kernels.iter().map(|kernel| &kernel.name[..])).join(", ");
            Error::invalid(format!("the bundle has no kernel `{name}`. It has: {known}"))
        })
    }
}

/// The lowered IR of a kernel's cheapest form in a bundle, and the target to emit it for. It is for `vulp-radv`.
#[doc(hidden)]
pub fn __lower(
    options: &DeviceOptions,
    target: Target,
    mut kernel: Function,
) -> Result<(Function, vulp_compiler::Target)> {
    let options = options.clone().with_environment()?;
    let library = options.library()?;
    let target = compile::portable(&options.overrule(target.described()));
    let name = kernel.name.clone();
    let failed = |error| Error::compiling(&name, error);
    kernel.premises = premises(&kernel, &target, &library).map_err(failed)?.into();
    let lowered = lower(&kernel, LaunchShape::default(), &target, &library).map_err(failed)?;
    Ok((lowered, target))
}

impl Kernel {
    fn stored(&self) -> &format::Kernel {
        &self.bundle.0.manifest.kernels[self.index]
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.stored().name
    }

    /// A call with one argument for each parameter, and then a `&mut Buffer` for each result. It is launched or recorded
    /// as the kernel would be if it were not in a bundle.
    ///
    /// # Errors
    ///
    /// If an argument has the wrong type or shape, or a buffer that is written is not `&mut`.
    pub fn call<'a>(&self, arguments: impl IntoIterator<Item = Argument<'a>>) -> Result<Call<'a>> {
        let arguments = Vec::from_iter(arguments);
        let signature = &self.stored().signature;
        let mut call = bind(Arc::new(self.clone()), self, signature, &arguments)?;
        call.adapter = first_format::adapter(&self.bundle.0.manifest, signature, &arguments);
        Ok(call)
    }

    /// The name of the [`Target`] whose variant runs on `device`. It launches nothing but the probes.
    ///
    /// # Errors
    ///
    /// If no variant is safe there. The error says why for each.
    pub fn target_on(&self, device: &Device) -> Result<&str> {
        choose::Driver::of(device)?.choose(self.stored()).map(|variant| &variant.target[..])
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name(), self.stored().signature)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle").field("kernels", &Vec::from_iter(self.kernels())).finish_non_exhaustive()
    }
}
