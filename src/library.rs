//! Decides where each math function comes from: libclc, or vulp's own library.
//!
//! The compiler asks a [`Library`] for routines as it links a kernel. libclc is read only when the first routine that
//! depends on it is asked for, and each routine is built once.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use vulp_compiler::{MathLibrary, Routine, Target};
use vulp_ir::{Attr, Function, Op, OpKind, Type};
use vulp_libclc::{Candidates, Choice, Libclc};

use crate::cache::{Cache, build_id};
use crate::{Error, ErrorKind, Result};

/// Where kernels get `sin`, `exp` and the other inexact functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Math {
    /// LLVM's OpenCL library, within OpenCL's limits on every driver. The default where vulp can use it.
    Libclc,
    /// vulp's own library: within an ulp in f64 and correctly rounded in f32, with the same bits on every driver. The
    /// default otherwise.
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

/// The math library of one device.
pub(crate) struct Library {
    /// `None` for the default.
    chosen: Option<Math>,
    /// `None` if no libclc was found, or `native` was chosen.
    candidates: Option<Candidates>,
    cache: Cache,
    loaded: Mutex<Loaded>,
}

/// What a library has read and built so far.
#[derive(Default)]
struct Loaded {
    /// Made when it is first needed, so that a program with no math function never reads libclc.
    choice: Option<Choice>,
    routines: FxHashMap<(Routine, Type, Target), Arc<Function>>,
}

/// Called before libLLVM is opened. Mesa fails to load after another copy of it, and a Vulkan device may be opened later.
fn load_drivers() {
    drop(vulp_runtime::adapters(false));
}

/// Whether the code for `op` depends on whether libclc is in use. With it, `tgamma` and `rsqrt` may take cheaper forms.
fn depends_on_libclc(op: OpKind) -> bool {
    vulp_libclc::provides(op) || matches!(op, OpKind::Tgamma | OpKind::Rsqrt)
}

/// Whether any op of `function` [depends on libclc](depends_on_libclc). One that is marked as native never does.
fn may_call_libclc(function: &Function) -> bool {
    function.all_ops().any(|op| depends_on_libclc(op.kind) && op.attr != Attr::Native)
}

fn library_error(message: String) -> Error {
    Error::new(ErrorKind::MathLibrary, message)
}

impl Library {
    pub(crate) fn new(chosen: Option<Math>, candidates: Option<Candidates>, cache: Cache) -> Self {
        Self { chosen, candidates, cache, loaded: Mutex::default() }
    }

    /// The library that was chosen, or else the default on this machine.
    pub(crate) fn math(&self) -> Math {
        self.chosen.unwrap_or_else(|| match self.libclc(&mut self.loaded()) {
            Ok(None) => Math::Native,
            // Only a libclc that was asked for can be an error.
            Ok(Some(_)) | Err(_) => Math::Libclc,
        })
    }

    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The libclc in use, if any.
    fn libclc<'a>(&self, loaded: &'a mut Loaded) -> Result<Option<&'a mut Libclc>, String> {
        if loaded.choice.is_none()
            && let Some(candidates) = &self.candidates
        {
            loaded.choice = Some(candidates.choose(self.cache.folder(), build_id(), load_drivers)?);
        }
        Ok(loaded.choice.as_mut().and_then(|choice| choice.libclc.as_mut()))
    }

    /// Whether `op`, which libclc has too, would come from vulp's own library.
    pub(crate) fn is_native(&self, op: &Op) -> bool {
        op.attr == Attr::Native || matches!(self.libclc(&mut self.loaded()), Ok(None))
    }

    /// Which libclc is in use, and why others are not.
    pub(crate) fn into_choice(self) -> Result<Choice> {
        let mut loaded = self.loaded();
        self.libclc(&mut loaded).map_err(library_error)?;
        Ok(loaded.choice.take().unwrap_or_default())
    }

    /// What the code for `kernel` depends on: a hash of the libclc in use, if that makes a difference to it.
    pub(crate) fn identity_for(&self, kernel: &Function) -> Result<Option<u128>> {
        if !may_call_libclc(kernel) {
            return Ok(None);
        }
        let mut loaded = self.loaded();
        let libclc = self.libclc(&mut loaded).map_err(library_error)?;
        Ok(libclc.map(|libclc| libclc.identity()))
    }

    /// Builds a routine: vulp's own if there is one, and otherwise libclc's.
    fn load(&self, loaded: &mut Loaded, routine: Routine, ty: Type, target: &Target) -> Result<Function, String> {
        let (routine, ty) = match routine {
            Routine::Op(op) if op.is_inexact() => self.resolve(loaded, op, ty, target)?,
            _ => (routine, ty),
        };
        if let Some(built) = vulp_mathlib::routine(routine, ty, target) {
            return built.map_err(|error| error.to_string());
        }
        match (routine, self.libclc(loaded)?) {
            (Routine::Op(op), Some(libclc)) => libclc.routine(op, ty, target, load_drivers),
            (Routine::Native(op), _) => Err(format!("`{}` does not take {ty}", op.name())),
            _ => Err("there is no approximation of this function".to_owned()),
        }
    }

    /// The routine that computes the inexact `op` on `ty`, and the type to ask for.
    fn resolve(&self, loaded: &mut Loaded, op: OpKind, ty: Type, target: &Target) -> Result<(Routine, Type), String> {
        // libclc's f64 code is full of FMAs and divisions, which are slow to emulate.
        let is_emulated = ty == Type::F64 && target.options.emulates && !target.features.float64;
        if !depends_on_libclc(op) || is_emulated || self.libclc(loaded)?.is_none() {
            return Ok((Routine::Native(op), ty));
        }
        Ok((Routine::Op(op), if ty.is_short() { Type::F32 } else { ty }))
    }
}

impl MathLibrary for Library {
    fn routine(&self, routine: Routine, ty: Type, target: &Target) -> Result<Arc<Function>, String> {
        let mut loaded = self.loaded();
        let key = (routine, ty, *target);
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
    fn without_libclc_every_function_is_native_whatever_the_target() {
        let library = Library::new(None, None, Cache::new(None));
        assert_eq!(library.math(), Math::Native);

        let narrow = Target::FAULTLESS.with(|own| {
            own.features.float64 = false;
            own.features.int64 = false;
        });
        for target in [Target::FAULTLESS, narrow] {
            for (op, ty) in [(OpKind::Sin, Type::F64), (OpKind::Tgamma, Type::F32), (OpKind::Rsqrt, Type::F32)] {
                let [default, native] = [Routine::Op(op), Routine::Native(op)]
                    .map(|routine| library.routine(routine, ty, &target).unwrap());
                assert_eq!(default.name, native.name);
            }
        }
    }

    /// A cached kernel's key leaves libclc out unless the kernel itself has such an op.
    #[test]
    fn no_other_routine_depends_on_libclc() {
        let others = OpKind::ALL.iter().filter(|&&op| !depends_on_libclc(op));
        let routines = others.flat_map(|&op| [Routine::Op(op), Routine::Soft(op), Routine::DoubleFloat(op)]);
        let routines = routines.chain(OpKind::ALL.iter().map(|&op| Routine::Native(op)));
        let mut checked = 0;
        for (routine, ty) in routines.flat_map(|routine| [(routine, Type::F32), (routine, Type::F64)]) {
            let Some(Ok(body)) = vulp_mathlib::routine(routine, ty, &Target::FAULTLESS) else { continue };
            assert!(!may_call_libclc(&body), "{routine:?} on {ty}");
            checked += 1;
        }
        assert!(checked > 70, "{checked}");
    }
}
