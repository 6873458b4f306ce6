//! Decides where each math function comes from.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use vulp_compiler::ir::{Function, Type};
use vulp_compiler::{MathLibrary, Routine, Target};
use vulp_libclc::Libclc;

use crate::cache::{Cache, build_id};
use crate::{Error, ErrorKind, Result};

/// Where kernels get `sin`, `exp` and the other inexact functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Math {
    /// LLVM's OpenCL library, within OpenCL's limits on every driver. The default where it is installed.
    Libclc,
    /// vulp's own library, which has `tgamma` and `rsqrt`. The default otherwise.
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

    /// A hash of the libclc that `kernel` takes functions from, if it takes any.
    pub(crate) fn identity_for(&self, kernel: &Function) -> Result<Option<u128>> {
        if !kernel.walk(&kernel.body).any(|op| vulp_libclc::provides(op.kind)) {
            return Ok(None);
        }
        let identity = self.libclc(&mut self.loaded()).map(|libclc| libclc.map(|libclc| libclc.identity()));
        identity.map_err(|message| Error::new(ErrorKind::MathLibrary, message))
    }

    fn load(&self, loaded: &mut Loaded, routine: Routine, ty: Type, target: &Target) -> Result<Function, String> {
        if let Some(own) = vulp_mathlib::routine(routine, ty, target) {
            return own.map_err(|error| error.to_string());
        }
        let Routine::Op(op) = routine else { return Err("there is no approximation of this function".to_owned()) };
        let name = op.c_name().unwrap_or(op.name());
        match self.libclc(loaded)? {
            // Mesa fails to load after another copy of its libLLVM, and a Vulkan device may be opened later.
            Some(libclc) => libclc.routine(op, ty, target, || drop(vulp_runtime::adapters(false))),
            None if self.chosen == Some(Math::Native) => {
                Err(format!("the `native` math library has no `{name}`. Choose `libclc`, which has"))
            }
            None => Err(format!("`{name}` on {ty} needs libclc, and none was found. {}", vulp_libclc::INSTALL_HINT)),
        }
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
    use vulp_compiler::ir::OpKind;

    use super::*;

    #[test]
    fn without_libclc_its_functions_say_what_to_install_and_the_rest_work() {
        let library = Library::new(None, None, Cache::new(None));
        assert_eq!(library.math(), Math::Native);
        let error = library.routine(Routine::Op(OpKind::Sin), Type::F64, &Target::FAULTLESS).unwrap_err();
        assert!(error.starts_with("`sin` on f64 needs libclc") && error.contains("apt install libclc-22"), "{error}");
        library.routine(Routine::Op(OpKind::Tgamma), Type::F64, &Target::FAULTLESS).unwrap();
    }
}
