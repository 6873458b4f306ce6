//! Launches that are recorded once and replayed.

use std::fmt;

use crate::backend::{Sequence, Tape};
use crate::launch::Extent;
use crate::{Call, Device, Error, Result};

/// Takes the launches of a [`Recording`], in [`Device::record`].
pub struct Recorder {
    device: Device,
    /// A recording that lacks a launch would compute something else, so the first error spoils it.
    tape: Result<Tape, Error>,
}

/// Launches with their arguments, from [`Device::record`].
///
/// It keeps its buffers alive, and does not borrow them: each replay meets whatever they hold by then. It may be
/// dropped while a replay still runs.
pub struct Recording(Sequence);

impl Device {
    /// Compiles the launches that `launches` makes on its argument, and encodes them for the device. None runs until
    /// the result is [replayed](Recording::replay).
    ///
    /// # Errors
    ///
    /// If `launches` or any launch in it gives one.
    pub fn record(&self, launches: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<Recording> {
        let mut recorder = Recorder { device: self.clone(), tape: Ok(self.backend().tape()) };
        launches(&mut recorder)?;
        recorder.tape?.finish().map(Recording)
    }
}

impl Recorder {
    /// Records a [`Device::launch`].
    ///
    /// # Errors
    ///
    /// As that does.
    pub fn launch(&mut self, invocations: usize, call: Call<'_>) -> Result<()> {
        self.add(Extent::grid([invocations]), call)
    }

    /// Records a [`Device::launch_grid`].
    ///
    /// # Errors
    ///
    /// As that does.
    pub fn launch_grid<const SIDES: usize>(&mut self, sides: [usize; SIDES], call: Call<'_>) -> Result<()> {
        self.add(Extent::grid(sides), call)
    }

    /// Records a [`Device::launch_groups`].
    ///
    /// # Errors
    ///
    /// As that does.
    pub fn launch_groups(&mut self, groups: [usize; 3], call: Call<'_>) -> Result<()> {
        self.add(Extent::Groups(groups), call)
    }

    fn add(&mut self, extent: Extent, call: Call<'_>) -> Result<()> {
        let tape = self.tape.as_mut().map_err(|error| error.clone())?;
        self.device.launch_over(extent, call, Some(tape)).inspect_err(|error| self.tape = Err(error.clone()))
    }
}

impl Recording {
    /// Queues its launches, in order with all other work, and returns without waiting.
    ///
    /// # Errors
    ///
    /// If the device is lost or out of memory. A kernel's own failure comes from whatever waits for it.
    pub fn replay(&self) -> Result<()> {
        self.0.replay()
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("device", &self.device).finish_non_exhaustive()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
