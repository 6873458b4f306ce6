//! A buffer's bytes on either backend, and the transfers on them.
//!
//! A method whose name ends in `_now` queues its work even if the thread is [recording](super::capture).

use std::ops::Range;

use vulp_runtime::{Buffer, Context, Effect, Identity, Transfer};

use super::capture::Queue;
use super::command::Command;
use super::interpreter;
use crate::{Error, Result};

/// Callers see to it that ranges lie inside, and that all memories and programs of one call share a backend.
///
/// Clones and slices are the same bytes.
#[derive(Clone)]
pub(crate) enum Memory {
    Vulkan(Context, Buffer),
    Host(interpreter::Memory),
}

impl Memory {
    pub(super) fn on_device(&self) -> &Buffer {
        let Self::Vulkan(_, buffer) = self else { unreachable!("the memories of one call share a backend") };
        buffer
    }

    pub(super) fn on_host(&self) -> &interpreter::Memory {
        let Self::Host(memory) = self else { unreachable!("the memories of one call share a backend") };
        memory
    }

    pub(crate) fn queue(&self) -> Queue {
        match self {
            Self::Vulkan(context, _) => Queue(context.address()),
            Self::Host(memory) => Queue(memory.interpreter.address()),
        }
    }

    pub(super) fn identity(&self) -> &Identity {
        match self {
            Self::Vulkan(_, buffer) => buffer.identity(),
            Self::Host(memory) => memory.identity(),
        }
    }

    /// Where it lies in its allocation.
    fn range(&self) -> Range<u64> {
        match self {
            Self::Vulkan(_, buffer) => buffer.handle().offset..buffer.handle().offset + buffer.bytes(),
            Self::Host(memory) => memory.range.start as u64..memory.range.end as u64,
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        let range = self.range();
        range.end - range.start
    }

    /// Whether it is all of its buffer.
    pub(super) fn is_whole(&self) -> bool {
        match self {
            Self::Vulkan(_, buffer) => buffer.is_whole(),
            Self::Host(memory) => memory.is_whole(),
        }
    }

    /// New memory on the same device.
    pub(super) fn allocate_beside(&self, bytes: u64) -> Result<Self> {
        match self {
            Self::Vulkan(context, _) => {
                Ok(Self::Vulkan(context.clone(), context.allocate(bytes).map_err(Error::runtime)?))
            }
            Self::Host(memory) => memory.interpreter.allocate(bytes).map(Self::Host),
        }
    }

    pub(crate) fn slice(&self, range: Range<u64>) -> Self {
        match self {
            Self::Vulkan(context, buffer) => Self::Vulkan(context.clone(), buffer.slice(range)),
            Self::Host(memory) => Self::Host(memory.slice(range)),
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(Self::range);
        self.identity().address() == other.identity().address() && own.start.max(theirs.start) < own.end.min(theirs.end)
    }

    pub(super) fn contains(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(Self::range);
        self.identity().address() == other.identity().address() && own.start <= theirs.start && theirs.end <= own.end
    }

    pub(crate) fn read(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        // Every replay would agree on what no bytes hold.
        if out.is_empty() && self.queue().is_recording() {
            return Ok(());
        }
        self.queue().check_unrecorded("reading a buffer", "needs results that only a replay computes")?;
        match self {
            Self::Vulkan(context, buffer) => context.read(buffer, offset, out).map_err(Error::runtime),
            Self::Host(memory) => memory.read(offset as usize, out),
        }
    }

    pub(crate) fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        let Some(capture) = self.queue().capture() else { return self.write_now(offset, data) };
        // The data waits on the device, from where each replay copies it.
        let from = self.allocate_beside(data.len() as u64)?;
        from.write_now(0, data)?;
        capture.take(Command::Copy { from, to: self.slice(offset..offset + data.len() as u64) })
    }

    pub(crate) fn write_now(&self, offset: u64, data: &[u8]) -> Result<()> {
        match self {
            Self::Vulkan(context, buffer) => context.write(buffer, offset, data).map_err(Error::runtime),
            Self::Host(memory) => {
                memory.slice(offset..offset + data.len() as u64).fill(data);
                Ok(())
            }
        }
    }

    /// Repeats `pattern` over all of it.
    pub(crate) fn fill(&self, pattern: &[u8]) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        } else if pattern.len() > 8 {
            return self.fill_by_doubling(pattern);
        }
        match self.queue().capture() {
            Some(capture) => capture.take(Command::Fill { to: self.clone(), pattern: pattern.into() }),
            None => self.fill_now(pattern),
        }
    }

    /// A device repeats only short patterns, so this writes a long one once, and copies what there is so far.
    fn fill_by_doubling(&self, pattern: &[u8]) -> Result<()> {
        self.write(0, pattern)?;
        let mut done = pattern.len() as u64;
        while done < self.bytes() {
            let size = done.min(self.bytes() - done);
            self.slice(done..done + size).copy_from(&self.slice(0..size))?;
            done += size;
        }
        self.unmark(Effect::Overwrite)
    }

    /// `pattern` has 4 or 8 bytes.
    pub(crate) fn fill_now(&self, pattern: &[u8]) -> Result<()> {
        match self {
            Self::Vulkan(context, to) => context.transfer(&Transfer::Fill { to, pattern }).map_err(Error::runtime),
            Self::Host(memory) => {
                memory.fill(pattern);
                Ok(())
            }
        }
    }

    /// `from` has the same size.
    pub(crate) fn copy_from(&self, from: &Self) -> Result<()> {
        match self.queue().capture() {
            Some(capture) => capture.take(Command::Copy { from: from.clone(), to: self.clone() }),
            None => self.copy_now(from),
        }
    }

    pub(super) fn copy_now(&self, from: &Self) -> Result<()> {
        match self {
            Self::Vulkan(context, to) => {
                context.transfer(&Transfer::Copy { from: from.on_device(), to }).map_err(Error::runtime)
            }
            Self::Host(to) => to.copy_from(from.on_host()),
        }
    }

    /// If it is a whole buffer, lifts the marks of failed launches from it, as a command with this `effect` does.
    pub(crate) fn unmark(&self, effect: Effect) -> Result<()> {
        match self.queue().capture() {
            Some(capture) => capture.take(Command::Unmark { to: self.clone(), effect }),
            None => self.unmark_now(effect),
        }
    }

    pub(super) fn unmark_now(&self, effect: Effect) -> Result<()> {
        match self {
            Self::Vulkan(context, to) => context.transfer(&Transfer::Unmark { to, effect }).map_err(Error::runtime),
            Self::Host(memory) => {
                memory.unmark(effect);
                Ok(())
            }
        }
    }
}
