//! Users' buffers: allocating them, and keeping memory flat when they are dropped with work in flight.

use std::fmt;
use std::sync::{Arc, Weak};

use crate::context::Context;
use crate::device::Device;
use crate::error::Error;
use crate::failures::Identity;
use crate::hazards::Usage;
use crate::lock;
use crate::memory::{Block, Purpose};

/// No binding is smaller, so a kernel may clamp a bad index to 0 and load from there even if the buffer is empty.
pub(crate) const MIN_BINDING_BYTES: u64 = 16;

/// Bounds the search for an orphan to reuse.
const MAX_ORPHANS: usize = 1024;

/// Bytes in device memory. It may be dropped while queued work still uses it.
pub struct Buffer {
    pub(crate) storage: Arc<Storage>,
    /// Apart from the storage, whose next buffer must not inherit this one's failures.
    pub(crate) identity: Identity,
    bytes: u64,
}

/// The part of a buffer that batches keep alive.
pub(crate) struct Storage {
    pub(crate) block: Block,
    pub(crate) usage: Usage,
}

impl Buffer {
    /// The size that was asked for.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Checks that the buffer belongs to `device` and holds the range.
    pub(crate) fn check_range(&self, device: &Device, offset: u64, bytes: u64) -> Result<(), Error> {
        device.check_owns(&self.storage.block.device, "buffer")?;
        if offset.checked_add(bytes).is_some_and(|end| end <= self.bytes) {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!(
            "{bytes} bytes at offset {offset} do not fit in a buffer of {} bytes",
            self.bytes
        )))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if Arc::strong_count(&self.storage) > 1 {
            let block = &self.storage.block;
            lock(&block.device.orphans).0.push((block.bytes, Arc::downgrade(&self.storage)));
        }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

/// Storage whose buffer is gone, and which only unfinished batches keep alive, each with its size.
///
/// A new buffer of the same size takes one over without waiting: its usage comes along, so the new owner's work is
/// ordered after the old one's.
#[derive(Default)]
pub(crate) struct Orphans(Vec<(u64, Weak<Storage>)>);

impl Orphans {
    fn adopt(&mut self, bytes: u64) -> Option<Arc<Storage>> {
        self.0.retain(|(_, storage)| storage.strong_count() > 0);
        let index = self.0.iter().position(|(size, _)| *size == bytes)?;
        self.0.remove(index).1.upgrade()
    }

    fn exceed(&self, bytes: u64) -> bool {
        self.0.len() > MAX_ORPHANS || self.0.iter().map(|(size, _)| size).sum::<u64>() > bytes
    }
}

impl Context {
    /// Allocates a buffer with unspecified contents. `bytes` is a multiple of 4, and may be 0.
    ///
    /// At least 16 bytes are backed and bound, so a kernel may read element 0 of an empty buffer. This waits for queued
    /// work only when dropped buffers which that work still uses hold much memory.
    pub fn allocate(&self, bytes: u64) -> Result<Buffer, Error> {
        let _calling = self.enter();
        let capabilities = &self.device().capabilities;
        let info = &capabilities.info;
        if bytes > capabilities.max_allocation_bytes {
            return Err(Error::OutOfMemory(format!(
                "cannot allocate {bytes} bytes: {} has {} bytes of memory, and allows {} in one buffer",
                info.name, info.memory_bytes, capabilities.max_allocation_bytes,
            )));
        }
        if !bytes.is_multiple_of(4) {
            return Err(Error::InvalidArgument(format!("a buffer's size must be a multiple of 4, but is {bytes}")));
        }
        Ok(Buffer { storage: self.find_storage(bytes.max(MIN_BINDING_BYTES))?, identity: Identity::default(), bytes })
    }

    fn find_storage(&self, bytes: u64) -> Result<Arc<Storage>, Error> {
        let device = self.device();
        let info = &device.capabilities.info;
        // Unified memory is taken from the rest of the program.
        let budget = if info.unified_memory { 64 << 20 } else { info.memory_bytes / 16 };
        loop {
            let mut orphans = lock(&device.orphans);
            if let Some(storage) = orphans.adopt(bytes) {
                return Ok(storage);
            }
            let (any, too_many) = (orphans.exceed(0), orphans.exceed(budget));
            drop(orphans);
            if too_many && self.wait_for_oldest()? {
                continue;
            }
            match Block::new(device, bytes, Purpose::Storage) {
                Err(Error::OutOfMemory(_)) if any && self.wait_for_oldest()? => {}
                block => return Ok(Arc::new(Storage { block: block?, usage: Usage::default() })),
            }
        }
    }
}
