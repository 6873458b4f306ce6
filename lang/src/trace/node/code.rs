//! The code that has been traced so far.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use vulp_ir::{Flow, Local, Mark};

use super::capture::Watch;
use super::slot::Slot;
use crate::types::Shape;

/// A [`Flow`], which it dereferences to, with what nodes keep beside that.
pub(in crate::trace) struct Code {
    pub flow: Flow,
    /// The constant arrays so far, by their shapes and bits.
    tables: HashMap<(Shape, Vec<u64>), Local>,
    pub(super) slots: Vec<Rc<Slot>>,
    pub(super) watches: Vec<Watch>,
    /// When each loop that is being traced began.
    pub loop_starts: Vec<Moment>,
    /// Why a write cannot be traced, which is that a closure may or may not own a variable.
    pub refusal: Option<&'static str>,
    clock: u64,
}

/// A point in a trace.
#[derive(Clone, Copy)]
pub(in crate::trace) struct Moment {
    /// It is greater for each later one, and never 0.
    pub(super) time: u64,
    pub(super) mark: Mark,
}

impl Code {
    pub(in crate::trace) fn new(flow: Flow) -> Self {
        Self {
            flow,
            tables: HashMap::new(),
            slots: Vec::new(),
            watches: Vec::new(),
            loop_starts: Vec::new(),
            refusal: None,
            clock: 0,
        }
    }

    pub(in crate::trace) fn now(&mut self) -> Moment {
        self.clock += 1;
        Moment { time: self.clock, mark: self.flow.mark() }
    }

    /// The one table that has these `bits`. Any part of the function can use it.
    pub(super) fn table(&mut self, shape: Shape, bits: Vec<u64>) -> Local {
        let flow = &mut self.flow;
        let table = self.tables.entry((shape, bits)).or_insert_with_key(|(shape, bits)| {
            let table = Local::constant(flow, shape, bits);
            for column in table.columns() {
                flow.hoist(column);
            }
            table
        });
        table.clone()
    }

    /// Whether the loop that has been traced since `start` must be discarded and traced again. That is if it read a
    /// reference before a later statement gave that a new place to point to.
    pub(in crate::trace) fn must_retrace(&mut self, start: Moment) -> bool {
        let now = self.now();
        let is_older = |slot: &Rc<Slot>| slot.made.get().time < start.time;
        let mut is_stale = false;
        for slot in self.slots.iter().filter(|slot| is_older(slot)) {
            is_stale |= slot.review_reads(&self.flow, start, now);
        }
        if is_stale {
            self.slots.retain(is_older);
            for slot in &self.slots {
                slot.forget_places_since(&self.flow, start);
            }
        }
        is_stale
    }
}

impl Deref for Code {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        &self.flow
    }
}

impl DerefMut for Code {
    fn deref_mut(&mut self) -> &mut Flow {
        &mut self.flow
    }
}
