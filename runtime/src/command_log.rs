//! What a batch remembers of its commands, so that it can tell [`Failures`] about them once they have finished.

use std::ops::Range;
use std::sync::Arc;

use crate::buffer::Buffer;
use crate::failures::{Effect, Failures};
use crate::identity::{Identity, LaunchId};
use crate::pipeline::{RawPipeline, STATUS_WORDS};
use crate::recording::Part;

/// A command that can make a failure or move its marks. Those that own status slots take them in order.
enum Event {
    /// One that cannot fail. It indexes `buffers`.
    Infallible { buffers: Range<usize> },
    /// A dispatch that can. It indexes the batch's pipelines, `buffers` and `notes`.
    Fallible { pipeline: usize, launch: LaunchId, buffers: Range<usize>, notes: Range<usize> },
    /// The serials of the part's launches count on from that of `launch`.
    Replay { part: Arc<Part>, launch: LaunchId },
}

/// The events of one batch. Their lists share two vectors, so that noting one allocates nothing.
pub(crate) struct CommandLog {
    events: Vec<Event>,
    buffers: Vec<(Identity, Effect)>,
    notes: Vec<u64>,
}

impl CommandLog {
    pub(crate) fn with_capacity(commands: usize) -> Self {
        Self {
            events: Vec::with_capacity(commands),
            buffers: Vec::with_capacity(4 * commands),
            notes: Vec::with_capacity(8 * commands),
        }
    }

    fn keep<'a>(&mut self, buffers: impl IntoIterator<Item = (&'a Buffer, Effect)>) -> Range<usize> {
        let start = self.buffers.len();
        self.buffers.extend(buffers.into_iter().map(|(buffer, effect)| (buffer.identity().clone(), effect)));
        start..self.buffers.len()
    }

    /// Notes a command that cannot fail.
    pub(crate) fn infallible<'a>(&mut self, buffers: impl IntoIterator<Item = (&'a Buffer, Effect)>) {
        let buffers = self.keep(buffers);
        self.events.push(Event::Infallible { buffers });
    }

    /// Notes a dispatch that has taken the next status slot.
    pub(crate) fn fallible<'a>(
        &mut self,
        pipeline: usize,
        launch: LaunchId,
        buffers: impl Iterator<Item = (&'a Buffer, Effect)>,
        notes: &[u64],
    ) {
        let buffers = self.keep(buffers);
        let start = self.notes.len();
        self.notes.extend_from_slice(notes);
        self.events.push(Event::Fallible { pipeline, launch, buffers, notes: start..self.notes.len() });
    }

    /// Notes a run of a part of a recording, and keeps that alive.
    pub(crate) fn replay(&mut self, part: &Arc<Part>, launch: LaunchId) {
        self.events.push(Event::Replay { part: part.clone(), launch });
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.events.iter().filter_map(|event| if let Event::Replay { part, .. } = event { Some(&**part) } else { None })
    }

    /// Reads the status `slots` of finished commands. If a replay ran them, their launches count on from `replayed`.
    pub(crate) fn collect<'a>(
        &self,
        pipelines: &[Arc<RawPipeline>],
        slots: &mut impl Iterator<Item = &'a [u8]>,
        replayed: Option<&LaunchId>,
        failures: &mut Failures,
    ) {
        for event in &self.events {
            match event {
                Event::Infallible { buffers } => failures.apply(&self.buffers[buffers.clone()]),
                Event::Fallible { pipeline, launch, buffers, notes } => {
                    let buffers = &self.buffers[buffers.clone()];
                    failures.apply(buffers);
                    let Some(status) = slots.next().and_then(failed_status) else { continue };
                    let Some(explain) = &pipelines[*pipeline].layout.explain else { continue };
                    let message = explain(&status, &self.notes[notes.clone()]);
                    match replayed {
                        Some(replay) => failures.add(message, &replay.later(launch.serial), buffers),
                        None => failures.add(message, launch, buffers),
                    }
                }
                Event::Replay { part, launch } => {
                    if part.batch.used.status_slots > 0 || !failures.is_empty() {
                        part.batch.log.collect(&part.batch.pipelines, slots, Some(launch), failures);
                    }
                }
            }
        }
    }

    pub(crate) fn clear(&mut self) {
        self.events.clear();
        self.buffers.clear();
        self.notes.clear();
    }
}

/// The words of a status slot, if its dispatch has failed.
fn failed_status(slot: &[u8]) -> Option<[u32; STATUS_WORDS]> {
    let (words, _) = slot.as_chunks();
    if *words.first()? == [0; 4] {
        return None;
    }
    Some(std::array::from_fn(|index| u32::from_ne_bytes(words[index])))
}
