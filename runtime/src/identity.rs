//! Names for threads, buffers and launches, by which [failures](crate::Failures) are tracked.

use std::cell::Cell;
use std::sync::{Arc, Weak};

/// Stands for a thread or a buffer. Unlike a number, it can be held weakly, to learn when that is gone.
#[derive(Clone, Debug, Default)]
pub struct Identity(Arc<()>);

impl Identity {
    /// The calling thread's.
    pub fn this_thread() -> Self {
        thread_local!(static THREAD: Identity = Identity::default());
        // A thread that is exiting has lost its identity, and counts as a stranger.
        THREAD.try_with(Self::clone).unwrap_or_default()
    }

    /// A number that no other identity has while this one is held, even weakly.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    pub(crate) fn downgrade(&self) -> WeakIdentity {
        WeakIdentity(Arc::downgrade(&self.0))
    }
}

/// Names an identity without keeping it alive.
pub(crate) struct WeakIdentity(Weak<()>);

impl WeakIdentity {
    pub(crate) fn is(&self, identity: &Identity) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&identity.0)
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.0.strong_count() == 0
    }
}

/// Tells a launch from the others: its thread, and its number among that thread's launches that can fail.
#[derive(Clone, Debug)]
pub struct LaunchId {
    pub(crate) thread: Identity,
    pub(crate) serial: u64,
}

impl LaunchId {
    /// The id of this thread's last launch. The next `count` ids are the caller's to give out.
    pub(crate) fn reserve(count: u64) -> Self {
        thread_local!(static LAUNCHES: Cell<u64> = const { Cell::new(0) });
        Self { thread: Identity::this_thread(), serial: LAUNCHES.replace(LAUNCHES.get() + count) }
    }

    /// The id of this thread's last launch.
    pub fn last() -> Self {
        Self::reserve(0)
    }

    /// Takes the id for a new launch of this thread.
    pub fn fresh() -> Self {
        let last = Self::reserve(1);
        Self { serial: last.serial + 1, ..last }
    }

    /// The id that comes this many launches after it.
    pub(crate) fn later(&self, launches: u64) -> Self {
        Self { thread: self.thread.clone(), serial: self.serial + launches }
    }
}
