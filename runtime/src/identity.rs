//! Names for threads, buffers and launches, by which [failures](crate::Failures) are tracked.

use std::cell::Cell;
use std::sync::{Arc, Weak};

/// Stands for a thread or a buffer. Unlike a number, it tells those who mention it when it is gone.
#[derive(Clone, Debug, Default)]
pub struct Identity(Arc<()>);

impl Identity {
    /// That of the calling thread.
    pub fn this_thread() -> Self {
        thread_local!(static THREAD: Identity = Identity::default());
        // A thread that is exiting has lost its identity, and counts as a stranger.
        THREAD.try_with(Self::clone).unwrap_or_default()
    }

    /// No other identity has this while it lives or is mentioned.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    pub(crate) fn mention(&self) -> Mention {
        Mention(Arc::downgrade(&self.0))
    }
}

/// Names an identity without keeping it alive.
pub(crate) struct Mention(Weak<()>);

impl Mention {
    pub(crate) fn is(&self, identity: &Identity) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&identity.0)
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.0.strong_count() == 0
    }
}

/// Tells a launch from the others: its thread, and its number among that thread's launches that can fail.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub(crate) thread: Identity,
    pub(crate) serial: u64,
}

impl Stamp {
    /// The stamp of this thread's last launch. The next `count` are the caller's to give out.
    pub(crate) fn reserve(count: u64) -> Self {
        thread_local!(static LAUNCHES: Cell<u64> = const { Cell::new(0) });
        Self { thread: Identity::this_thread(), serial: LAUNCHES.replace(LAUNCHES.get() + count) }
    }

    /// The stamp of this thread's last launch.
    pub fn last() -> Self {
        Self::reserve(0)
    }

    /// Takes the stamp for a new launch of this thread.
    pub fn fresh() -> Self {
        let last = Self::reserve(1);
        Self { serial: last.serial + 1, ..last }
    }

    pub(crate) fn later(&self, launches: u64) -> Self {
        Self { thread: self.thread.clone(), serial: self.serial + launches }
    }
}
