//! Rings of host memory through which data reaches buffers that the host cannot, or cannot yet, touch.
//!
//! A ring has several segments, so that the host copies one while the device copies another. Each ring has its own
//! lock, taken before the queue's, so a long transfer does not hold up launches.

use std::sync::Mutex;

use ash::vk;

use crate::batch::Needs;
use crate::buffer::Buffer;
use crate::context::Context;
use crate::error::Error;
use crate::failures::Effect;
use crate::lock;
use crate::memory::{Block, Purpose};
use crate::transfer::work;

const SEGMENTS: usize = 4;
const SEGMENT_BYTES: usize = 4 << 20;
/// Pieces start on a boundary that suits any copy engine.
const PIECE_ALIGNMENT: usize = 256;

/// Each ring is made on first use.
#[derive(Default)]
pub(crate) struct Staging {
    upload: Mutex<Option<Ring>>,
    download: Mutex<Option<Ring>>,
}

struct Ring {
    block: Block,
    /// The last batch to use each segment.
    batches: [u64; SEGMENTS],
    /// Small uploads share a segment: the one being filled, and how much of it is taken.
    segment: usize,
    taken: usize,
}

/// The offset of a segment in its ring's block.
fn start(segment: usize) -> u64 {
    (segment * SEGMENT_BYTES) as u64
}

impl Context {
    fn ring<'a>(&self, ring: &'a mut Option<Ring>, purpose: Purpose) -> Result<&'a mut Ring, Error> {
        match ring {
            Some(ring) => Ok(ring),
            None => {
                let block = Block::new(self.device(), start(SEGMENTS), purpose)
                    .map_err(|error| self.queue().with_kernel_names(error))?;
                Ok(ring.insert(Ring { block, batches: [0; SEGMENTS], segment: 0, taken: 0 }))
            }
        }
    }

    /// Queues a write to a checked range of the buffer's block. Waits only when the ring is full.
    pub(crate) fn upload(&self, buffer: &Buffer, offset: u64, data: &[u8]) -> Result<(), Error> {
        let mut guard = lock(&self.staging().upload);
        let ring = self.ring(&mut guard, Purpose::Upload)?;
        let overwrites = buffer.is_whole() && data.len() as u64 == buffer.bytes();
        let end = offset + data.len() as u64;
        for (dst_offset, piece) in (offset..).step_by(SEGMENT_BYTES).zip(data.chunks(SEGMENT_BYTES)) {
            if ring.taken + piece.len() > SEGMENT_BYTES {
                let next = (ring.segment + 1) % SEGMENTS;
                let mut queue = self.queue();
                // The device drains the segment just filled while the host fills the next.
                queue.submit()?;
                drop(self.wait(queue, ring.batches[next])?);
                ring.segment = next;
                ring.taken = 0;
            }
            let region = vk::BufferCopy {
                src_offset: start(ring.segment) + ring.taken as u64,
                dst_offset,
                size: piece.len() as u64,
            };
            ring.block.write(region.src_offset, piece);
            ring.taken += piece.len().next_multiple_of(PIECE_ALIGNMENT);

            let mut queue = self.record(Needs::default())?;
            queue.access([(buffer, Effect::Write)]);
            queue.open.copy(&ring.block, buffer.block(), region);
            if overwrites && dst_offset + region.size == end {
                queue.log_infallible([(buffer, Effect::Overwrite)]);
            }
            ring.batches[ring.segment] = queue.newest();
            queue.recorded(work(region.size))?;
        }
        Ok(())
    }

    /// Reads a checked range of the buffer's block, after all work queued so far.
    pub(crate) fn download(&self, buffer: &Buffer, offset: u64, out: &mut [u8]) -> Result<(), Error> {
        let mut guard = lock(&self.staging().download);
        let ring = self.ring(&mut guard, Purpose::Download)?;
        // A download that ended in an error may have left copies into the ring behind.
        let last_use = ring.batches.into_iter().max().unwrap_or(0);
        drop(self.wait(self.queue(), last_use)?);
        let bytes = out.len();
        let pieces = bytes.div_ceil(SEGMENT_BYTES);
        let mut requested = 0;
        for (index, piece) in out.chunks_mut(SEGMENT_BYTES).enumerate() {
            // Keep every free segment busy.
            while requested < pieces.min(index + SEGMENTS) {
                let segment = requested % SEGMENTS;
                let done = requested * SEGMENT_BYTES;
                let region = vk::BufferCopy {
                    src_offset: offset + done as u64,
                    dst_offset: start(segment),
                    size: SEGMENT_BYTES.min(bytes - done) as u64,
                };
                let mut queue = self.record(Needs::default())?;
                queue.access([(buffer, Effect::Read)]);
                queue.open.copy(buffer.block(), &ring.block, region);
                ring.batches[segment] = queue.newest();
                queue.submit()?;
                requested += 1;
            }
            drop(self.wait(self.queue(), ring.batches[index % SEGMENTS])?);
            ring.block.read(start(index % SEGMENTS), piece);
        }
        Ok(())
    }
}
