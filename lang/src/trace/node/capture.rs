//! What a closure without `move` holds of a variable.
//!
//! Rust may borrow the variable, borrow what it refers to, or move it, and the macros cannot tell which. After the last
//! two, other code may assign the variable while the closure lives, and the closure must not see that. So the closure
//! reads a copy, and writes to both. While it borrows what it writes, nothing else does, and the two stay equal.
//!
//! Where that is not enough, the kernel is refused. `move` always settles it.

use std::rc::Rc;

use vulp_ir::Local;

use super::code::Moment;
use super::{Code, Node};

/// Through how many references a closure looks for others. Only a linked list has more.
const MAX_DEPTH: usize = 3;

impl Node {
    /// This place as a closure sees it. Only a variable that `is_reassigned` can have been moved and then changed.
    pub(in crate::trace) fn captured(&self, code: &mut Code, is_reassigned: bool) -> Self {
        self.mirrored(code, is_reassigned, 0)
    }

    fn mirrored(&self, code: &mut Code, with_data: bool, depth: usize) -> Self {
        let mut each = |nodes: &[Self]| nodes.iter().map(|node| node.mirrored(code, with_data, depth)).collect();
        match self {
            Self::Aggregate(parts) => Self::Aggregate(each(parts)),
            Self::Choice(tag, options) => Self::Choice(*tag, each(options)),
            Self::Closure(body, owned) => Self::Closure(body.clone(), Rc::new(owned.mirrored(code, with_data, depth))),
            Self::Borrowed(place) if depth < MAX_DEPTH => place.mirrored(code, false, depth + 1).borrowed(),
            Self::Local(_) if !with_data || self.is_read_only() => self.clone(),
            // Rust captures each field apart.
            Self::Local(local) if !local.is_array() && local.part_count().is_some() => Self::Aggregate(each(
                &Vec::from_iter((0..local.part_count().unwrap_or(0)).map(|index| self.part(index))),
            )),
            Self::Local(_) | Self::Slot(_) | Self::Mirrored(_) => {
                let copy = self.read(code).mirrored(code, false, depth).to_variable(code);
                code.watch(&copy, self);
                Self::Mirrored(Rc::new([copy, self.clone()]))
            }
            _ => self.clone(),
        }
    }
}

/// A closure's copy of a variable, and whether other code has written the variable since it was made.
pub(super) struct Watch {
    copy: Local,
    original: Local,
    is_stale: bool,
}

impl Code {
    fn watch(&mut self, copy: &Node, original: &Node) {
        if let (Node::Local(copy), Node::Local(original)) = (copy, original) {
            self.watches.push(Watch { copy: copy.clone(), original: original.clone(), is_stale: false });
        }
    }

    /// Notes a write to `place` that is no closure's.
    pub(super) fn note_write(&mut self, place: &Local) {
        for watch in self.watches.iter_mut().filter(|watch| !watch.is_stale) {
            watch.is_stale = watch.original.overlaps(place);
        }
    }

    /// Writes `value` to both of a closure's `pair`.
    ///
    /// If the variable was assigned in between, the closure has moved it, and its write must not reach the variable.
    /// Or that was in another branch, and it must. Only `move` can tell which.
    pub(super) fn write_both(&mut self, [copy, original]: &[Node; 2], value: &Node) {
        let is_own = |watch: &Watch| matches!(copy, Node::Local(copy) if watch.copy.overlaps(copy));
        let own = self.watches.iter().position(is_own);
        if own.is_some_and(|index| self.watches[index].is_stale) {
            self.refusal = Some(
                "this closure changes a variable that was assigned after it was made; make it later, or write `move`",
            );
        }
        copy.write(self, value);
        original.write(self, value);
        if let Some(index) = own {
            self.watches[index].is_stale = false;
        }
    }

    /// Notes that the `captures` of a closure without `move` are stored in `place`.
    ///
    /// A loop's variables, and the copies that are made in it, are used again by its next iteration. So a closure that
    /// is kept outside the loop would see them change.
    pub(super) fn note_kept(&mut self, place: &Node, captures: &Node) {
        let is_left =
            |&start: &Moment| !place.points_into_newer(self, start) && captures.points_into_newer(self, start);
        if self.loop_starts.iter().any(is_left) {
            self.refusal = Some("this closure is kept outside the loop that makes it; write `move` before it");
        }
    }
}
