//! The kernels that a device has ready to launch.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use vulp_compiler::LaunchShape;
use vulp_ir::Addressing;
use vulp_lang::__private::Printer;

use crate::backend::Program;
use crate::kernel::{Elementwise, Signature};

/// A service that keeps loading new kernels starts afresh at this many. Those in use come back from the cache on disk.
const MAX_PROGRAMS: usize = 4096;

/// Tells kernels apart within a process, without building their IR. Those with one id have one signature too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KernelId {
    /// Of a Rust kernel's twin. Twins share an address only if their code is the same.
    Address(usize),
    Elementwise(Elementwise),
    Hash(u128),
}

/// What a kernel's code takes for granted about a launch. The kernel is compiled once for each that it meets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Specialization {
    pub shape: LaunchShape,
    pub addressing: Addressing,
    /// Whether the launch has one workgroup along y and z.
    pub is_line: bool,
}

/// The other fields seldom differ for one kernel, and hashing them would cost every launch time.
impl Hash for Specialization {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.shape.in_bounds.hash(state);
    }
}

/// A program, with what each launch of it is checked against.
pub(crate) struct Loaded {
    pub program: Program,
    pub signature: Signature,
    /// Only a kernel that prints has one.
    pub printer: Option<Printer>,
}

/// A device's programs, by what each was compiled from and for.
#[derive(Default)]
pub(crate) struct Programs(RwLock<FxHashMap<(KernelId, Specialization), Arc<Loaded>>>);

impl Programs {
    #[inline]
    pub(crate) fn get(&self, key: &(KernelId, Specialization)) -> Option<Arc<Loaded>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    /// Keeps `loaded`, unless another thread has been quicker. Gives the one that is kept.
    pub(crate) fn insert(&self, key: (KernelId, Specialization), loaded: Loaded) -> Arc<Loaded> {
        let mut programs = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if programs.len() >= MAX_PROGRAMS {
            programs.clear();
        }
        programs.entry(key).or_insert(Arc::new(loaded)).clone()
    }
}
