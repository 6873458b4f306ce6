//! Work that runs in the middle of a recording only to be timed, and is then undone.
//!
//! Recording must leave buffers as they are, and [`Device::tune`](crate::Device::tune) may be given a closure that
//! writes any of them. So a buffer is copied aside before a trial first writes it, and copied back at the end.

use std::cell::RefCell;
use std::rc::Rc;

use super::Memory;
use super::command::Command;
use crate::Result;

/// A trial in progress. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Trial(Rc<RefCell<Changes>>);

#[derive(Default)]
struct Changes {
    /// The addresses of the buffers that the trial made itself, which need no restoring.
    allocated: Vec<usize>,
    /// Each memory with a copy of it, oldest first.
    saved: Vec<(Memory, Memory)>,
}

impl Trial {
    pub(super) fn allocated(&self, memory: &Memory) {
        self.0.borrow_mut().allocated.push(memory.identity().address());
    }

    /// Saves what `command` writes, and runs it.
    pub(super) fn run(&self, command: &Command) -> Result<()> {
        let Changes { allocated, saved } = &mut *self.0.borrow_mut();
        for memory in command.written() {
            let is_saved = saved.iter().any(|(earlier, _)| earlier.contains(memory));
            if !is_saved && !allocated.contains(&memory.identity().address()) {
                let copy = memory.allocate_beside(memory.bytes())?;
                Command::Copy { from: memory.clone(), to: copy.clone() }.run()?;
                saved.push((memory.clone(), copy));
            }
        }
        command.run()
    }

    /// Restores what was saved. Slices may overlap, so the oldest copy goes back last.
    pub(super) fn undo(&self) -> Result<()> {
        for (memory, copy) in self.0.take().saved.into_iter().rev() {
            Command::Copy { from: copy, to: memory }.run()?;
        }
        Ok(())
    }
}
