//! Dispatches that are encoded once, in secondary command buffers, and run any number of times.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use ash::vk;

use crate::batch::{Batch, Needs};
use crate::buffer::Buffer;
use crate::context::Context;
use crate::dispatch::{Descriptors, Dispatch};
use crate::error::Error;
use crate::failures::{Identity, Stamp};
use crate::hazards::Access;
use crate::queue::Queue;

/// As many dispatches as one submission may hold.
pub(crate) struct Part {
    pub(crate) batch: Box<Batch>,
    /// One entry for each storage, by its address, with the strongest access to it.
    buffers: HashMap<usize, (Buffer, Access)>,
}

/// Builds a [`Recording`], from [`Context::recorder`].
pub struct Recorder {
    context: Context,
    parts: Vec<Part>,
    /// What the last part has done to each storage since its last barrier.
    unordered: HashMap<usize, Access>,
    descriptors: Descriptors,
    launches: u64,
}

/// Dispatches for [`Context::replay`]. It keeps their buffers and pipelines alive, and may be dropped in flight.
pub struct Recording {
    parts: Vec<Arc<Part>>,
    launches: u64,
}

fn address(buffer: &Buffer) -> usize {
    Arc::as_ptr(buffer.storage()) as usize
}

impl Recorder {
    /// Adds a dispatch, to run after the earlier ones. After an error, the recorder is good only for dropping.
    pub fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<(), Error> {
        let _calling = self.context.enter();
        let needs = dispatch.check(self.context.device())?;
        if dispatch.groups == 0 {
            return Ok(());
        }
        if !self.parts.last().is_some_and(|part| part.batch.has_room(needs)) {
            let mut batch = Batch::new(self.context.device(), vk::CommandBufferLevel::SECONDARY)?;
            batch.begin()?;
            self.parts.push(Part { batch, buffers: HashMap::new() });
            self.unordered.clear();
        }
        let part = self.parts.last_mut().expect("one was added above");
        let conflicts = |(buffer, access): (&Buffer, Access)| {
            self.unordered.get(&address(buffer)).is_some_and(|&earlier| earlier.max(access) == Access::Write)
        };
        if dispatch.accesses().any(conflicts) {
            part.batch.barrier();
            self.unordered.clear();
        }
        for (buffer, access) in dispatch.accesses() {
            let since_barrier = self.unordered.entry(address(buffer)).or_insert(access);
            let (_, overall) = part.buffers.entry(address(buffer)).or_insert_with(|| (buffer.clone(), access));
            (*since_barrier, *overall) = (access.max(*since_barrier), access.max(*overall));
        }
        self.launches += u64::from(!dispatch.continues);
        part.batch.take(needs);
        part.batch.work += u64::from(dispatch.groups);
        let stamp = || Stamp { thread: Identity::default(), serial: self.launches };
        part.batch.dispatch(dispatch, needs, stamp, &mut self.descriptors)
    }

    /// Stops recording.
    pub fn finish(self) -> Result<Recording, Error> {
        let _calling = self.context.enter();
        let end = |mut part: Part| part.batch.end().map(|()| Arc::new(part));
        Ok(Recording { parts: self.parts.into_iter().map(end).collect::<Result<_, _>>()?, launches: self.launches })
    }
}

impl Context {
    /// Starts a recording. Nothing in it runs until it is replayed.
    pub fn recorder(&self) -> Recorder {
        let (parts, unordered, descriptors) = Default::default();
        Recorder { context: self.clone(), parts, unordered, descriptors, launches: 0 }
    }

    /// Queues a recording's dispatches, as if this thread had made them again.
    pub fn replay(&self, recording: &Recording) -> Result<(), Error> {
        let _calling = self.enter();
        let stamp = Stamp::reserve(recording.launches);
        for part in &recording.parts {
            self.device().check_owns(&part.batch.device, "recording")?;
            let Needs { status_slots, load, .. } = part.batch.used;
            let mut queue = self.record(Needs { status_slots, load, ..Needs::default() })?;
            queue.execute(part, stamp.clone()).map_err(|error| queue.blame(error))?;
            queue.recorded(part.batch.work)?;
        }
        Ok(())
    }
}

impl Queue {
    fn execute(&mut self, part: &Arc<Part>, stamp: Stamp) -> Result<(), Error> {
        let slots = part.batch.used.status_slots;
        let status = (slots > 0).then(|| self.open.status_slots(slots)).transpose()?;
        self.access(part.buffers.values().map(|(buffer, access)| (buffer, *access)));
        self.open.execute(part, stamp);
        // Every replay reports in the part's own slots, so they are moved out and cleared for the next.
        if let (Some(to), Some(from)) = (status, &part.batch.status) {
            let (device, commands) = (&part.batch.device.raw, self.open.commands);
            let region = vk::BufferCopy { src_offset: 0, dst_offset: to.offset, size: to.range };
            self.barrier();
            // SAFETY: the batch is recording and keeps the part alive, and both blocks hold this many slots.
            unsafe { device.cmd_copy_buffer(commands, from.raw, to.buffer, &[region]) };
            self.barrier();
            // SAFETY: as above.
            unsafe { device.cmd_fill_buffer(commands, from.raw, 0, to.range, 0) };
            self.barrier();
        }
        Ok(())
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("launches", &self.launches).finish_non_exhaustive()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("launches", &self.launches).finish_non_exhaustive()
    }
}
