//! Variables that hold references or closures.
//!
//! Such a variable keeps a list of *candidates*: each place that has been stored in it so far, without its indices.
//! At run time it holds a tag, which says which candidate is meant, and each candidate's indices. Most have one
//! candidate, and cost nothing.
//!
//! One type of closure has one body. So a variable for it only waits for the first to see what it captures.
//!
//! A loop may read the variable before the statement that adds a candidate is reached. It is then traced again.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use vulp_ir::{Flow, IntPredicate, Mark, OpKind, Type, Variable};

use super::code::Moment;
use super::{Code, Form, Node};

/// The tag of a reference that no invocation uses.
const BLANK: u64 = u32::MAX as u64;

/// A variable that holds a reference or a closure.
pub(in crate::trace) struct Slot {
    /// The form of the pointee, for a read while there is no candidate.
    pub(super) pointee: Cell<fn() -> Form>,
    pub(super) made: Cell<Moment>,
    /// It can be read where the arrays that were made after this are out of scope.
    outlives: Cell<Mark>,
    tag: Variable,
    candidates: RefCell<Vec<Candidate>>,
    /// The variable for a closure, and the time of the last read before it was made.
    closure: OnceCell<(Node, u64)>,
    /// The time of the last read, or 0.
    last_read: Cell<u64>,
    /// The time from which reads check the tag, if they do.
    checked_since: Cell<Option<u64>>,
}

struct Candidate {
    /// A place, whose IR values stand for `variables`.
    template: Node,
    variables: Vec<Variable>,
    /// The time of the slot's last read before this was added.
    missed_by: u64,
}

impl Slot {
    pub(super) fn new(code: &mut Code, pointee: fn() -> Form) -> Rc<Self> {
        let made = code.now();
        let slot = Rc::new(Self {
            pointee: Cell::new(pointee),
            made: Cell::new(made),
            outlives: Cell::new(made.mark),
            tag: code.variable(Type::I32),
            candidates: RefCell::default(),
            closure: OnceCell::new(),
            last_read: Cell::new(0),
            checked_since: Cell::new(None),
        });
        code.slots.push(slot.clone());
        slot
    }

    /// The reference or closure that it holds now.
    pub(super) fn read(&self, code: &mut Code) -> Node {
        self.last_read.set(code.now().time);
        if let Some((closure, _)) = self.closure.get() {
            return closure.read(code);
        }
        let filled = |candidate: &Candidate| {
            let mut variables = candidate.variables.iter();
            candidate.template.map_values(&mut |_| code.read(*variables.next().expect("each value has a variable")))
        };
        let places: Vec<Node> = self.candidates.borrow().iter().map(filled).collect();
        let tag = code.read(self.tag);
        if self.checked_since.get().is_some() {
            let is_known = code.cmpi_constant(IntPredicate::Ult, tag, places.len() as u64);
            let is_blank = code.cmpi_constant(IntPredicate::Eq, tag, BLANK);
            let is_valid = code.apply(OpKind::OrI, &[is_known, is_blank]);
            code.assert(is_valid, "this refers to an array of a loop's earlier iteration; make that before the loop");
        }

        match &places[..] {
            [] => Node::Blank(self.pointee.get()),
            [only] => only.clone().borrowed(),
            _ => Node::Choice(tag, places.into()).borrowed(),
        }
    }

    /// Makes it hold `value`.
    pub(super) fn write(&self, code: &mut Code, value: &Node) {
        match value {
            Node::Blank(pointee) => {
                self.pointee.set(*pointee);
                self.set_tag(code, BLANK);
            }
            Node::Borrowed(place) => place.for_each_option(code, &mut |code, place| {
                if !matches!(place, Node::Buffer(..) | Node::Records(_)) {
                    return self.point_to(code, place);
                }
                // As a range, a buffer stays one candidate when a loop narrows the reference.
                let start = code.constant(Type::I32, 0);
                let length = place.length(code);
                let whole = place.range(code, start, length);
                self.point_to(code, &whole);
            }),
            closure => {
                let (variable, _) =
                    self.closure.get_or_init(|| (self.variable_for(code, closure), self.last_read.get()));
                variable.write(code, closure);
            }
        }
    }

    /// A variable for `closure`, which is as if it had been made with this slot.
    fn variable_for(&self, code: &mut Code, closure: &Node) -> Node {
        let first_new = code.slots.len();
        let variable = closure.variable_like(code);
        for slot in &code.slots[first_new..] {
            slot.made.set(self.made.get());
        }
        variable.hoist_since(code, self.outlives.get());
        variable
    }

    fn set_tag(&self, code: &mut Code, tag: u64) {
        let tag = code.constant(Type::I32, tag);
        code.write(self.tag, tag);
    }

    fn point_to(&self, code: &mut Code, place: &Node) {
        place.hoist_since(code, self.outlives.get());
        let values = place.values();
        let mut candidates = self.candidates.borrow_mut();
        let tag = candidates.iter().position(|candidate| candidate.template.is_like(place)).unwrap_or(candidates.len());
        if tag == candidates.len() {
            let types = code.types(&values);
            let variables = types.into_iter().map(|ty| code.variable(ty)).collect();
            candidates.push(Candidate { template: place.clone(), variables, missed_by: self.last_read.get() });
        }

        for (&variable, value) in candidates[tag].variables.iter().zip(values) {
            code.write(variable, value);
        }
        self.set_tag(code, tag as u64);
    }

    /// See [`Node::hoist_since`].
    pub(super) fn hoist_since(&self, flow: &mut Flow, mark: Mark) {
        if mark < self.outlives.get() {
            self.outlives.set(mark);
            let candidates = self.candidates.borrow();
            let closure = self.closure.get().map(|(closure, _)| closure);
            for node in candidates.iter().map(|candidate| &candidate.template).chain(closure) {
                node.hoist_since(flow, mark);
            }
        }
    }

    /// Looks back on the loop that began at `start`. Returns whether a read in it needs other code than it got.
    ///
    /// A place that the loop itself makes is new in each trace of it, and Rust lets no reference to one reach the next
    /// iteration. The exceptions are `'static`, such as a shared array. So for such a place, this has the reads check
    /// their tags from `now` on, and asks for just one more trace to put those checks in.
    pub(super) fn review_reads(&self, flow: &Flow, start: Moment, now: Moment) -> bool {
        let mut is_stale = self.closure.get().is_some_and(|&(_, missed_by)| missed_by > start.time);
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

    /// Drops the candidates whose places were made by code that is discarded. Only that code has used the tags which
    /// this changes, since the candidates from before it come first.
    pub(super) fn forget_places_since(&self, flow: &Flow, start: Moment) {
        self.candidates.borrow_mut().retain(|candidate| !candidate.template.points_into_newer(flow, start));
    }
}
