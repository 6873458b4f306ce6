//! What a closure without `move` holds of a variable.
//!
//! Rust may borrow the variable, borrow what it refers to, or move it, and the macros cannot tell which. After the last
//! two, other code may assign the variable while the closure lives, and the closure must not see that. So the closure
//! reads a copy, and writes to both. If it does write, Rust lets nothing else, and the two stay equal.

use std::rc::Rc;

use super::{Code, Node};

impl Node {
    /// This place as a closure sees it. Only a variable that `is_reassigned` can have been moved and then changed.
    pub(in crate::trace) fn captured(&self, code: &mut Code, is_reassigned: bool) -> Self {
        match self {
            Self::Aggregate(parts) => {
                Self::Aggregate(parts.iter().map(|part| part.captured(code, is_reassigned)).collect())
            }
            Self::Closure(body, owned) => Self::Closure(body.clone(), Rc::new(owned.captured(code, is_reassigned))),
            Self::Local(_) if !is_reassigned || self.is_read_only() => self.clone(),
            Self::Local(_) | Self::Slot(_) | Self::Mirrored(_) => {
                let copy = self.to_variable(code);
                Self::Mirrored(Rc::new([copy, self.clone()]))
            }
            _ => self.clone(),
        }
    }
}
