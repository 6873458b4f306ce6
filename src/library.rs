//! Decides where each math function comes from.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use vulp_compiler::ir::{Function, OpKind, Type};
use vulp_compiler::{MathLibrary, Routine, Target};
use vulp_libclc::Libclc;
use vulp_mathlib::native;

use crate::cache::{Cache, build_id};
use crate::{Error, ErrorKind, Result};

/// Where kernels get `sin`, `exp` and the other inexact functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Math {
    /// LLVM's OpenCL library, within OpenCL's limits on every driver. The default where it is installed.
    Libclc,
    /// vulp's own library: within an ulp, with the same bits on every driver. The default otherwise. It computes in
    /// f64, so on a device without that it has only `tgamma` and `rsqrt`.
    Native,
    /// The driver's built-ins for f32, as accurate as it cares to be. The rest come from the default library.
    Device,
}

impl fmt::Display for Math {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Libclc => "libclc",
            Self::Native => "native",
            Self::Device => "device",
        })
    }
}

impl FromStr for Math {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = [Self::Libclc, Self::Native, Self::Device].into_iter().find(|math| math.to_string() == name);
        known.ok_or_else(|| Error::invalid(format!("expected `libclc`, `native` or `device`, not `{name}`")))
    }
}

pub(crate) struct Library {
    chosen: Option<Math>,
    libclc_path: Option<PathBuf>,
    cache: Cache,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    libclc: Option<Libclc>,
    routines: FxHashMap<(Routine, Type, Target), Arc<Function>>,
}

impl Library {
    pub(crate) fn new(chosen: Option<Math>, libclc_path: Option<PathBuf>, cache: Cache) -> Self {
        Self { chosen, libclc_path, cache, loaded: Mutex::default() }
    }

    pub(crate) fn math(&self) -> Math {
        self.chosen.unwrap_or(if self.libclc_path.is_some() { Math::Libclc } else { Math::Native })
    }

    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn libclc<'a>(&self, loaded: &'a mut Loaded) -> Result<Option<&'a mut Libclc>, String> {
        if let (None, Some(path)) = (&loaded.libclc, &self.libclc_path) {
            loaded.libclc = Some(Libclc::open(path, self.cache.folder(), build_id())?);
        }
        Ok(loaded.libclc.as_mut())
    }

    /// What the code for `kernel` depends on: whether the inexact functions are the `native` library's, and a hash of
    /// the libclc that it takes functions from, if it takes any.
    pub(crate) fn identity_for(&self, kernel: &Function) -> Result<(bool, Option<u128>)> {
        let native = self.libclc_path.is_none();
        if !kernel.walk(&kernel.body).any(|op| vulp_libclc::provides(op.kind)) {
            return Ok((native, None));
        }
        let identity = self.libclc(&mut self.loaded()).map(|libclc| (native, libclc.map(|libclc| libclc.identity())));
        identity.map_err(|message| Error::new(ErrorKind::MathLibrary, message))
    }

    fn load(&self, loaded: &mut Loaded, routine: Routine, ty: Type, target: &Target) -> Result<Function, String> {
        let native = match routine {
            // With `native` chosen, there is no path either.
            Routine::Op(op) if self.libclc_path.is_none() && target.float64 && target.int64 => native::function(op, ty),
            _ => None,
        };
        if let Some(own) = native.or_else(|| vulp_mathlib::routine(routine, ty, target)) {
            return own.map_err(|error| error.to_string());
        }
        let Routine::Op(op) = routine else { return Err("there is no approximation of this function".to_owned()) };
        match self.libclc(loaded)? {
            // Mesa fails to load after another copy of its libLLVM, and a Vulkan device may be opened later.
            Some(libclc) => libclc.routine(op, ty, target, || drop(vulp_runtime::adapters(false))),
            None => Err(self.too_narrow(op, target)),
        }
    }

    /// Why the `native` library has no `op` for `target`. The compiler's own advice, to use f32, would not help.
    fn too_narrow(&self, op: OpKind, target: &Target) -> String {
        let name = op.c_name().unwrap_or(op.name());
        let lacking = if target.float64 { "64-bit integers (shaderInt64)" } else { "f64 (shaderFloat64)" };
        let hint = if self.chosen == Some(Math::Native) { "" } else { vulp_libclc::INSTALL_HINT };
        let message = format!(
            "the device has no {lacking}, which the `native` math library needs for `{name}`, even in f32. \
             Use f32 with `libclc`, or choose another device. {hint}"
        );
        message.trim_end().to_owned()
    }
}

impl MathLibrary for Library {
    fn routine(&self, routine: Routine, ty: Type, target: &Target) -> Result<Arc<Function>, String> {
        let (mut loaded, key) = (self.loaded(), (routine, ty, target.clone()));
        if let Some(routine) = loaded.routines.get(&key) {
            return Ok(routine.clone());
        }
        let routine = Arc::new(self.load(&mut loaded, routine, ty, target)?);
        loaded.routines.insert(key, routine.clone());
        Ok(routine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_libclc_the_native_library_serves_a_device_that_has_f64() {
        let library = Library::new(None, None, Cache::new(None));
        assert_eq!(library.math(), Math::Native);
        library.routine(Routine::Op(OpKind::Sin), Type::F64, &Target::FAULTLESS).unwrap();

        let narrow = Target { float64: false, int64: false, ..Target::FAULTLESS };
        let error = library.routine(Routine::Op(OpKind::Sin), Type::F32, &narrow).unwrap_err();
        assert!(error.starts_with("the device has no f64") && error.contains("apt install libclc-22"), "{error}");
        library.routine(Routine::Op(OpKind::Tgamma), Type::F32, &narrow).unwrap();
    }
}
