//! Writing, filling, copying and reading buffers, in order with launches.

use ash::vk;

use crate::batch::Needs;
use crate::buffer::Buffer;
use crate::context::Context;
use crate::error::Error;
use crate::hazards::Access;

/// How much of an 8-byte pattern travels in the command buffer.
const SEED_BYTES: usize = 4096;

/// The number of workgroups that take about as long as moving `bytes`.
pub(crate) fn work(bytes: u64) -> u64 {
    bytes / 1024
}

impl Context {
    /// Writes `data` at `offset`. Work queued earlier sees the old contents, and work queued later the new.
    pub fn write(&self, buffer: &Buffer, offset: u64, data: &[u8]) -> Result<(), Error> {
        let _calling = self.enter();
        buffer.check_range(self.device(), offset, data.len() as u64)?;
        if data.is_empty() {
            return Ok(());
        }
        let (block, offset) = (buffer.block(), buffer.offset + offset);
        if self.may_map() && block.host_can_write() && self.is_idle(buffer)? {
            block.write(offset, data);
            return Ok(());
        }
        self.upload(buffer, offset, data)
    }

    /// Queues repeating a pattern of 4 or 8 bytes over a range.
    ///
    /// `offset` is a multiple of 4, and `bytes` a multiple of the pattern's length.
    pub fn fill(&self, buffer: &Buffer, offset: u64, bytes: u64, pattern: &[u8]) -> Result<(), Error> {
        let _calling = self.enter();
        buffer.check_range(self.device(), offset, bytes)?;
        let (length, offset) = (pattern.len(), buffer.offset + offset);
        let ((&[word] | &[word, _], []), true) = (pattern.as_chunks::<4>(), offset.is_multiple_of(4)) else {
            return Err(Error::InvalidArgument(format!(
                "a fill needs a pattern of 4 or 8 bytes and an offset that is a multiple of 4, not {length} and {offset}"
            )));
        };
        if !bytes.is_multiple_of(length as u64) {
            return Err(Error::InvalidArgument(format!("a pattern of {length} bytes cannot fill {bytes} bytes")));
        }
        if bytes == 0 {
            return Ok(());
        }
        let (device, block) = (&self.device().raw, buffer.block());
        let mut queue = self.record(Needs::default())?;
        queue.access([(buffer, Access::Write)]);
        if pattern.ends_with(&word) {
            // SAFETY: the batch is recording and keeps the buffer alive, and the range is inside it and aligned.
            unsafe { device.cmd_fill_buffer(queue.open.commands, block.raw, offset, bytes, u32::from_ne_bytes(word)) };
        } else {
            // Vulkan repeats only 4 bytes, so write a seed and double it.
            let seed: [u8; SEED_BYTES] = std::array::from_fn(|index| pattern[index % 8]);
            let mut done = bytes.min(SEED_BYTES as u64);
            // SAFETY: as above, and the seed is under the limit of 64 KiB.
            unsafe { device.cmd_update_buffer(queue.open.commands, block.raw, offset, &seed[..done as usize]) };
            while done < bytes {
                let size = done.min(bytes - done);
                queue.access([(buffer, Access::Write)]);
                queue.open.copy(block, block, vk::BufferCopy { src_offset: offset, dst_offset: offset + done, size });
                done += size;
            }
        }
        queue.recorded(work(bytes))
    }

    /// Queues a copy between two buffers, or between ranges of one that do not overlap.
    ///
    /// A kernel failure that reached `from` also reaches `to`.
    pub fn copy(&self, from: &Buffer, from_offset: u64, to: &Buffer, to_offset: u64, bytes: u64) -> Result<(), Error> {
        let _calling = self.enter();
        from.check_range(self.device(), from_offset, bytes)?;
        to.check_range(self.device(), to_offset, bytes)?;
        if from.slice(from_offset..from_offset + bytes).overlaps(&to.slice(to_offset..to_offset + bytes)) {
            return Err(Error::InvalidArgument(format!(
                "cannot copy {bytes} bytes from offset {from_offset} to offset {to_offset} of one buffer: they overlap"
            )));
        }
        if bytes == 0 {
            return Ok(());
        }
        let mut queue = self.record(Needs::default())?;
        queue.access([(from, Access::Read), (to, Access::Write)]);
        let region =
            vk::BufferCopy { src_offset: from.offset + from_offset, dst_offset: to.offset + to_offset, size: bytes };
        queue.open.copy(from.block(), to.block(), region);
        queue.open.watch.copy(from, to);
        queue.recorded(work(bytes))
    }

    /// Waits for the work that writes `buffer`, and reads from `offset` into `out`, which may be empty.
    ///
    /// Returns and consumes the finished kernel failures that this thread launched or that reached `buffer`. `out` is
    /// filled even then.
    pub fn read(&self, buffer: &Buffer, offset: u64, out: &mut [u8]) -> Result<(), Error> {
        let _calling = self.enter();
        buffer.check_range(self.device(), offset, out.len() as u64)?;
        let (block, offset) = (buffer.block(), buffer.offset + offset);
        if out.is_empty() {
            self.wait_for_writes(buffer)?;
        } else if self.may_map() && block.host_reads_quickly() {
            self.wait_for_writes(buffer)?;
            block.read(offset, out);
        } else {
            self.download(buffer, offset, out)?;
        }
        let mut queue = self.queue();
        queue.poll()?;
        self.device().instance.check_validation()?;
        queue.failures.report_read(buffer.identity())
    }

    fn may_map(&self) -> bool {
        self.info().unified_memory && !self.device().options.force_staging
    }

    fn is_idle(&self, buffer: &Buffer) -> Result<bool, Error> {
        let mut queue = self.queue();
        queue.check_unbroken()?;
        let last_use = queue.blocking_batch(buffer, Access::Write);
        if !queue.has_finished(last_use) {
            queue.poll()?;
        }
        Ok(queue.has_finished(last_use))
    }

    fn wait_for_writes(&self, buffer: &Buffer) -> Result<(), Error> {
        let queue = self.queue();
        let last_write = queue.blocking_batch(buffer, Access::Read);
        self.wait(queue, last_write).map(drop)
    }
}
