//! Variables that hold references or closures.
//!
//! Such a variable keeps a list of *candidates*: each place that has been stored in it so far, without its indices.
//! At run time it holds a tag, which says which candidate is meant, and each candidate's indices. Most have one
//! candidate, and cost nothing.
//!
//! A loop may read the variable before the statement that adds a candidate is reached. It is then traced again.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use vulp_ir::{Flow, IntPredicate, Type, Variable};

use super::code::Moment;
use super::{Code, Form, Node};

/// A variable that holds a reference or a closure.
pub(in crate::trace) struct Slot {
    /// The form of the pointee, for a read while there is no candidate.
    pub(super) pointee: Cell<fn() -> Form>,
    pub(super) made: Moment,
    tag: Variable,
    candidates: RefCell<Vec<Candidate>>,
    /// The time of the last read, or 0.
    last_read: Cell<u64>,
    /// The time from which reads check the tag, if they do.
    checked_since: Cell<Option<u64>>,
}

struct Candidate {
    /// Its IR values stand for `variables`.
    template: Node,
    variables: Vec<Variable>,
    /// The time of the slot's last read before this was added.
    missed_by: u64,
}

impl Slot {
    pub(super) fn new(code: &mut Code, pointee: fn() -> Form) -> Rc<Self> {
        let slot = Rc::new(Self {
            pointee: Cell::new(pointee),
            made: code.now(),
            tag: code.variable(Type::I32),
            candidates: RefCell::default(),
            last_read: Cell::new(0),
            checked_since: Cell::new(None),
        });
        code.slots.push(slot.clone());
        slot
    }

    /// The reference or closure that it holds now.
    pub(super) fn read(&self, code: &mut Code) -> Node {
        self.last_read.set(code.now().time);
        let filled = |candidate: &Candidate| {
            let mut variables = candidate.variables.iter();
            candidate.template.map_values(&mut |_| code.read(*variables.next().expect("each value has a variable")))
        };
        let options: Vec<Node> = self.candidates.borrow().iter().map(filled).collect();
        let tag = code.read(self.tag);
        if self.checked_since.get().is_some() && !options.is_empty() {
            let is_known = code.cmpi_constant(IntPredicate::Ult, tag, options.len() as u64);
            code.assert(is_known, "this refers to an array of a loop's earlier iteration; make that before the loop");
        }

        match &options[..] {
            [] => Node::Blank(self.pointee.get()),
            [only] => only.clone(),
            [Node::Borrowed(_), ..] => {
                Node::Choice(tag, options.iter().map(|option| option.pointee(code)).collect()).borrowed()
            }
            // The closures have one body, so only what they captured is chosen.
            [Node::Closure(body, _), ..] => {
                let captures = options.iter().map(|option| option.captures().clone()).collect();
                Node::Closure(body.clone(), Rc::new(Node::Choice(tag, captures).read(code)))
            }
            _ => unreachable!("a slot holds references or closures"),
        }
    }

    /// Makes it hold `value`.
    pub(super) fn write(&self, code: &mut Code, value: &Node) {
        match value {
            Node::Blank(pointee) => {
                self.pointee.set(*pointee);
                self.set_tag(code, 0);
            }
            Node::Borrowed(place) => place.for_each_option(code, &mut |code, place| {
                // As a range, a buffer stays one candidate when a loop narrows the reference.
                let place = if let Node::Buffer(..) | Node::Records(_) = place {
                    let start = code.constant(Type::I32, 0);
                    let length = place.length(code);
                    place.range(code, start, length)
                } else {
                    place.clone()
                };
                self.store(code, &place.borrowed());
            }),
            _ => self.store(code, value),
        }
    }

    fn set_tag(&self, code: &mut Code, tag: usize) {
        let tag = code.constant(Type::I32, tag as u64);
        code.write(self.tag, tag);
    }

    fn store(&self, code: &mut Code, value: &Node) {
        let values = value.values();
        let mut candidates = self.candidates.borrow_mut();
        let tag = candidates.iter().position(|candidate| candidate.template.is_like(value)).unwrap_or(candidates.len());
        if tag == candidates.len() {
            // An array that is younger than the slot may have been made in a branch, and be read after that.
            for memref in value.memrefs() {
                if self.made.mark.precedes_value(code, memref) {
                    code.hoist(memref);
                }
            }
            let types = code.types(&values);
            let variables = types.into_iter().map(|ty| code.variable(ty)).collect();
            candidates.push(Candidate { template: value.clone(), variables, missed_by: self.last_read.get() });
        }

        for (&variable, value) in candidates[tag].variables.iter().zip(values) {
            code.write(variable, value);
        }
        self.set_tag(code, tag);
    }

    /// Whether a read in the loop that began at `start` needs other code than it got.
    ///
    /// A place that the loop itself makes is new in each trace of it, and Rust lets no reference to one reach the next
    /// iteration. The exceptions are `'static`, such as a shared array. Reads fail the launch if they meet one.
    pub(super) fn was_read_too_soon(&self, flow: &Flow, start: Moment, now: Moment) -> bool {
        let mut is_stale = false;
        for missed in self.candidates.borrow().iter().filter(|candidate| candidate.missed_by > start.time) {
            if missed.template.points_into_newer(flow, start) {
                let since = self.checked_since.get().unwrap_or(now.time);
                self.checked_since.set(Some(since));
                is_stale |= since > start.time;
            } else {
                is_stale = true;
            }
        }
        is_stale
    }

    /// Drops the candidates whose places were made by code that is discarded.
    pub(super) fn forget_places_since(&self, flow: &Flow, start: Moment) {
        self.candidates.borrow_mut().retain(|candidate| !candidate.template.points_into_newer(flow, start));
    }
}
