//! What a batch remembers of its commands, so that it can tell [`Failures`] about them once they have finished.

use std::ops::Range;
use std::sync::Arc;

use crate::buffer::Buffer;
use crate::failures::{Effect, Failures};
use crate::identity::{Identity, Stamp};
use crate::pipeline::{Program, STATUS_WORDS};
use crate::recording::Part;

/// A command that can make a failure or move its marks. Those that own status slots take them in order.
enum Event {
    /// One that cannot fail. It indexes `buffers`.
    Sure { buffers: Range<usize> },
    /// A dispatch that can. It indexes the batch's programs, `buffers` and `notes`.
    Fallible { program: usize, stamp: Stamp, buffers: Range<usize>, notes: Range<usize> },
    /// The serials of the part's launches count on from the stamp's.
    Replay { part: Arc<Part>, stamp: Stamp },
}

pub(crate) struct Watch {
    events: Vec<Event>,
    buffers: Vec<(Identity, Effect)>,
    notes: Vec<u64>,
}

impl Watch {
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
    pub(crate) fn sure<'a>(&mut self, buffers: impl IntoIterator<Item = (&'a Buffer, Effect)>) {
        let buffers = self.keep(buffers);
        self.events.push(Event::Sure { buffers });
    }

    /// Notes a dispatch that has taken the next status slot.
    pub(crate) fn fallible<'a>(
        &mut self,
        program: usize,
        stamp: Stamp,
        buffers: impl Iterator<Item = (&'a Buffer, Effect)>,
        notes: &[u64],
    ) {
        let buffers = self.keep(buffers);
        let start = self.notes.len();
        self.notes.extend_from_slice(notes);
        self.events.push(Event::Fallible { program, stamp, buffers, notes: start..self.notes.len() });
    }

    /// This also keeps the part alive.
    pub(crate) fn replay(&mut self, part: &Arc<Part>, stamp: Stamp) {
        self.events.push(Event::Replay { part: part.clone(), stamp });
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.events.iter().filter_map(|event| if let Event::Replay { part, .. } = event { Some(&**part) } else { None })
    }

    /// Reads the status `slots` of finished commands. `replayed` is the stamp of the replay that ran them, if one did.
    pub(crate) fn collect<'a>(
        &self,
        programs: &[Arc<Program>],
        slots: &mut impl Iterator<Item = &'a [u8]>,
        replayed: Option<&Stamp>,
        failures: &mut Failures,
    ) {
        for event in &self.events {
            match event {
                Event::Sure { buffers } => failures.apply(&self.buffers[buffers.clone()]),
                Event::Fallible { program, stamp, buffers, notes } => {
                    let buffers = &self.buffers[buffers.clone()];
                    failures.apply(buffers);
                    let words = slots.next().unwrap_or_default().as_chunks().0;
                    let (Some(explain), [code, ..]) = (&programs[*program].layout.explain, words) else { continue };
                    if *code != [0; 4] {
                        let status: [u32; STATUS_WORDS] = std::array::from_fn(|place| u32::from_ne_bytes(words[place]));
                        let stamp = replayed.map_or_else(|| stamp.clone(), |replay| replay.later(stamp.serial));
                        failures.add(explain(&status, &self.notes[notes.clone()]), &stamp, buffers);
                    }
                }
                Event::Replay { part, stamp } => {
                    if part.batch.used.status_slots > 0 || !failures.is_empty() {
                        part.batch.watch.collect(&part.batch.programs, slots, Some(stamp), failures);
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
