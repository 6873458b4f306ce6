//! What a batch remembers of its commands, so that it can tell who is to hear of their failures.

use std::ops::Range;
use std::sync::Arc;

use crate::buffer::Buffer;
use crate::failures::{Failures, Identity, Stamp};
use crate::pipeline::{Program, STATUS_WORDS};
use crate::recording::Part;

/// A command that can make or move a failure. Those that own status slots take them in order.
enum Event {
    /// Indexes the batch's programs, `written` and `notes`.
    Dispatch {
        program: usize,
        stamp: Stamp,
        written: Range<usize>,
        notes: Range<usize>,
    },
    /// The serials of the part's launches count on from the stamp's.
    Replay {
        part: Arc<Part>,
        stamp: Stamp,
    },
    Copy {
        from: Identity,
        to: Identity,
    },
}

pub(crate) struct Watch {
    events: Vec<Event>,
    written: Vec<Identity>,
    notes: Vec<u64>,
}

impl Watch {
    pub(crate) fn with_capacity(commands: usize) -> Self {
        let (events, written) = (Vec::with_capacity(commands), Vec::with_capacity(commands));
        Self { events, written, notes: Vec::with_capacity(8 * commands) }
    }

    pub(crate) fn dispatch<'a>(
        &mut self,
        program: usize,
        stamp: Stamp,
        written: impl Iterator<Item = &'a Buffer>,
        notes: &[u64],
    ) {
        let starts = (self.written.len(), self.notes.len());
        self.written.extend(written.map(|buffer| buffer.identity().clone()));
        self.notes.extend_from_slice(notes);
        let (written, notes) = (starts.0..self.written.len(), starts.1..self.notes.len());
        self.events.push(Event::Dispatch { program, stamp, written, notes });
    }

    /// This also keeps the part alive.
    pub(crate) fn replay(&mut self, part: &Arc<Part>, stamp: Stamp) {
        self.events.push(Event::Replay { part: part.clone(), stamp });
    }

    pub(crate) fn copy(&mut self, from: &Buffer, to: &Buffer) {
        self.events.push(Event::Copy { from: from.identity().clone(), to: to.identity().clone() });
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
                Event::Dispatch { program, stamp, written, notes } => {
                    let words = slots.next().unwrap_or_default().as_chunks().0;
                    let (Some(explain), [code, ..]) = (&programs[*program].layout.explain, words) else { continue };
                    if *code != [0; 4] {
                        let status: [u32; STATUS_WORDS] = std::array::from_fn(|place| u32::from_ne_bytes(words[place]));
                        let stamp = replayed.map_or_else(|| stamp.clone(), |replay| replay.later(stamp.serial));
                        let message = explain(&status, &self.notes[notes.clone()]);
                        failures.add(message, &stamp, &self.written[written.clone()]);
                    }
                }
                Event::Replay { part, stamp } => {
                    part.batch.watch.collect(&part.batch.programs, slots, Some(stamp), failures);
                }
                Event::Copy { from, to } => failures.spread(from, to),
            }
        }
    }

    pub(crate) fn clear(&mut self) {
        self.events.clear();
        self.written.clear();
        self.notes.clear();
    }
}
