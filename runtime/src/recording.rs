//! Dispatches and transfers that are encoded once, in secondary command buffers, and run any number of times.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use ash::vk;

use crate::batch::{Batch, Needs};
use crate::buffer::Buffer;
use crate::context::Context;
use crate::dispatch::{Descriptors, Dispatch};
use crate::error::Error;
use crate::hazards::Access;
use crate::identity::{Identity, Stamp};
use crate::queue::Queue;
use crate::transfer::Transfer;

/// As many commands as one submission may hold.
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

/// Commands for [`Context::replay`]. It keeps their buffers and pipelines alive, and may be dropped in flight.
pub struct Recording {
    parts: Vec<Arc<Part>>,
    launches: u64,
}

fn address(buffer: &Buffer) -> usize {
    Arc::as_ptr(buffer.storage()) as usize
}

impl Recorder {
    /// Adds what [`Context::enqueue_replacing`] would queue. After an error, the recorder is good only for dropping.
    pub fn dispatch(&mut self, dispatch: &Dispatch<'_>, replaced: u64) -> Result<(), Error> {
        let _calling = self.context.enter();
        let needs = dispatch.check(self.context.device())?;
        if dispatch.groups == 0 {
            return Ok(());
        }
        self.begin_command(needs, dispatch.groups.into(), dispatch.accesses())?;
        self.launches += u64::from(!dispatch.continues);
        let batch = &mut self.parts.last_mut().expect("a command has begun").batch;
        batch.dispatch(dispatch, needs, &mut self.descriptors)?;
        if dispatch.can_fail() {
            batch.watch_fallible(dispatch, replaced, Stamp { thread: Identity::default(), serial: self.launches });
        } else {
            batch.watch.sure(dispatch.effects(replaced));
        }
        Ok(())
    }

    /// Adds what [`Context::transfer`] would queue.
    pub fn transfer(&mut self, transfer: &Transfer<'_>) -> Result<(), Error> {
        let _calling = self.context.enter();
        transfer.check(self.context.device())?;
        if transfer.is_empty() {
            return Ok(());
        }
        self.begin_command(Needs::default(), transfer.work(), transfer.accesses())?;
        let batch = &mut self.parts.last_mut().expect("a command has begun").batch;
        batch.transfer(transfer);
        batch.watch.sure(transfer.effects());
        Ok(())
    }

    /// Takes a place for a command in the last part, orders it after what it conflicts with, and keeps its buffers.
    fn begin_command<'a>(
        &mut self,
        needs: Needs,
        work: u64,
        accesses: impl Iterator<Item = (&'a Buffer, Access)> + Clone,
    ) -> Result<(), Error> {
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
        if accesses.clone().any(conflicts) {
            part.batch.barrier();
            self.unordered.clear();
        }
        for (buffer, access) in accesses {
            let since_barrier = self.unordered.entry(address(buffer)).or_insert(access);
            *since_barrier = access.max(*since_barrier);
            let (_, overall) = part.buffers.entry(address(buffer)).or_insert_with(|| (buffer.clone(), access));
            *overall = access.max(*overall);
        }
        part.batch.take(needs);
        part.batch.work += work;
        Ok(())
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

    /// Queues a recording's commands, as if this thread had made them again.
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
            self.last_fallible = self.newest();
            let device = &part.batch.device.raw;
            let commands = self.open.commands;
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
