//! The kernels that a device has ready to launch.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use vulp_compiler::LaunchShape;
use vulp_ir::Addressing;
use vulp_lang::__private::Printer;

use crate::Result;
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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Specialization {
    pub shape: LaunchShape,
    pub addressing: Addressing,
    /// Whether the launch has one workgroup along y and z.
    pub is_line: bool,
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
    pub(crate) fn get_or_load(
        &self,
        key: (KernelId, Specialization),
        load: impl FnOnce() -> Result<Loaded>,
    ) -> Result<Arc<Loaded>> {
        if let Some(loaded) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(loaded.clone());
        }
        // No lock is held while compiling, so other kernels keep launching. Two threads may do it twice.
        let loaded = Arc::new(load()?);
        let mut programs = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if programs.len() >= MAX_PROGRAMS {
            programs.clear();
        }
        Ok(programs.entry(key).or_insert(loaded).clone())
    }
}
