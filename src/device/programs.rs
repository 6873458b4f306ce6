//! The kernels that a device has ready to launch.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};
use vulp_compiler::LaunchShape;
use vulp_ir::Addressing;

use super::Loaded;
use crate::Result;
use crate::kernel::Elementwise;

/// A service that keeps loading new kernels starts afresh at this many. Those in use come back from the cache on disk.
const MAX_PROGRAMS: usize = 4096;

/// Tells kernels apart within a process, without building their IR. Those with one id have one signature too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KernelId {
    /// Of a Rust kernel's twin, and the bits of its guesses. Twins share an address only if their code is the same.
    Address(usize, u64),
    Elementwise(Elementwise),
    Hash(u128),
}

/// What a kernel's code takes for granted about a launch, besides its premises. It is loaded once for each that it meets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Specialization {
    pub shape: LaunchShape,
    pub addressing: Addressing,
    /// Whether the launch has one workgroup along y and z.
    pub is_line: bool,
}

/// It seldom differs for one kernel, and hashing it would cost every launch time.
impl Hash for Specialization {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// What a kernel was loaded from and for.
type Key = (KernelId, Specialization);

/// A device's kernels.
#[derive(Default)]
pub(crate) struct Programs {
    ready: RwLock<FxHashMap<Key, Arc<Loaded>>>,
    /// Those that some thread is loading.
    claimed: Mutex<FxHashSet<Key>>,
    /// Signals that a thread has given up its claim.
    released: Condvar,
}

/// One thread's right to load a kernel. It ends on a panic too.
struct Claim<'a> {
    programs: &'a Programs,
    key: Key,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.programs.claimed.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.key);
        self.programs.released.notify_all();
    }
}

impl Programs {
    #[inline]
    pub(crate) fn get(&self, key: &Key) -> Option<Arc<Loaded>> {
        self.ready.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    /// Waits for any thread that is loading this kernel, and calls `load` only if that leaves none.
    ///
    /// Other kernels keep launching and compiling meanwhile. An error is not kept, since memory may be found by the
    /// next try.
    pub(crate) fn get_or_load(&self, key: Key, load: impl FnOnce() -> Result<Loaded>) -> Result<Arc<Loaded>> {
        let _claim = self.claim(key);
        if let Some(loaded) = self.get(&key) {
            return Ok(loaded);
        }
        let loaded = Arc::new(load()?);

        let mut ready = self.ready.write().unwrap_or_else(PoisonError::into_inner);
        if ready.len() >= MAX_PROGRAMS {
            ready.clear();
        }
        ready.insert(key, loaded.clone());
        Ok(loaded)
    }

    fn claim(&self, key: Key) -> Claim<'_> {
        let mut claimed = self.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        while !claimed.insert(key) {
            claimed = self.released.wait(claimed).unwrap_or_else(PoisonError::into_inner);
        }
        Claim { programs: self, key }
    }
}
