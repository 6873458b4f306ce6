//! Deciding where barriers go.
//!
//! Barriers are global, as they are in hardware, and cut the stream of commands into epochs. Commands of one epoch may
//! overlap, so a command that conflicts with the current epoch starts the next. Epochs run across batches, because a
//! submission orders nothing by itself.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How a command uses a buffer. The greater conflicts with more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// The last epochs and batches that used some storage; 0 means none.
///
/// The queue's lock guards these. They are atomic only to be shareable.
#[derive(Default)]
pub(crate) struct Usage {
    used_epoch: AtomicU64,
    written_epoch: AtomicU64,
    used_batch: AtomicU64,
    written_batch: AtomicU64,
}

impl Usage {
    /// Whether `access` in this `epoch` needs a barrier before it.
    pub(crate) fn conflicts(&self, access: Access, epoch: u64) -> bool {
        let last = if access == Access::Write { &self.used_epoch } else { &self.written_epoch };
        last.load(Relaxed) == epoch
    }

    /// The batch that must finish before the host may make `access`.
    pub(crate) fn blocking_batch(&self, access: Access) -> u64 {
        let last = if access == Access::Write { &self.used_batch } else { &self.written_batch };
        last.load(Relaxed)
    }

    /// Notes an access, and says whether it is the first in this batch.
    pub(crate) fn note(&self, access: Access, epoch: u64, batch: u64) -> bool {
        let first = self.used_batch.load(Relaxed) != batch;
        self.used_epoch.store(epoch, Relaxed);
        self.used_batch.store(batch, Relaxed);
        if access == Access::Write {
            self.written_epoch.store(epoch, Relaxed);
            self.written_batch.store(batch, Relaxed);
        }
        first
    }
}

#[cfg(test)]
mod tests {
    use super::Access::{Read, Write};
    use super::*;

    #[test]
    fn only_two_reads_share_an_epoch() {
        for (first, second, conflict) in
            [(Read, Read, false), (Read, Write, true), (Write, Read, true), (Write, Write, true)]
        {
            let usage = Usage::default();
            assert!(!usage.conflicts(first, 1));
            usage.note(first, 1, 1);
            assert_eq!(usage.conflicts(second, 1), conflict);
            assert!(!usage.conflicts(second, 2));
        }
    }
}
