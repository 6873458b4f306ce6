//! Scalar arguments whose values can mostly be guessed. A view's last stride is 1, and its others are those of the view
//! before it.
//!
//! Where a *guess* is right, the kernel is traced with the constant, or with the earlier parameter. It keeps the
//! parameter that was guessed, and so its signature.

use std::cell::{Cell, RefCell};

use vulp_lang::__private::{Val, literal, parameter};

/// Which of a call's guesses are right.
#[derive(Clone, Copy, Default)]
pub(super) struct Guesses {
    /// A bit for each, from the lowest. Any past the last bit count as wrong.
    pub right: u64,
    count: u32,
    /// Where the last list starts and ends among the call's scalars.
    last_list: [u32; 2],
}

thread_local! {
    /// The bits for the parameters that this thread's trace has yet to declare.
    static RIGHT: Cell<u64> = const { Cell::new(0) };
    /// What that trace uses for its last list of parameters.
    static LAST_LIST: RefCell<Vec<Val<u32>>> = const { RefCell::new(Vec::new()) };
}

impl Guesses {
    #[inline]
    pub(super) fn push(&mut self, is_right: bool) {
        self.right |= u64::from(is_right).unbounded_shl(self.count);
        self.count += 1;
    }

    /// Adds the guess that the `scalars` from `start` on are the last list again.
    #[inline]
    pub(super) fn push_list(&mut self, scalars: &[u64], start: usize) {
        let [last_start, last_end] = self.last_list;
        self.push(scalars[start..] == scalars[last_start as usize..last_end as usize]);
        self.last_list = [start as u32, scalars.len() as u32];
    }

    /// Runs a trace that takes them for granted.
    pub(super) fn during<R>(self, trace: impl FnOnce() -> R) -> R {
        RIGHT.set(self.right);
        trace()
    }
}

/// Takes the bit of the trace's next guess.
fn next_is_right() -> bool {
    let right = RIGHT.get();
    RIGHT.set(right >> 1);
    right & 1 == 1
}

/// Declares the kernel's next parameter, which is most often `guess`.
pub(crate) fn guessed_parameter(guess: u32) -> Val<u32> {
    let declared = parameter();
    if next_is_right() { literal(guess) } else { declared }
}

/// Declares the kernel's next `count` parameters, at least one, which are most often the last such list again.
pub(crate) fn guessed_list(count: usize) -> Vec<Val<u32>> {
    let declared = Vec::from_iter((0..count).map(|_| parameter()));
    if !next_is_right() {
        LAST_LIST.set(declared);
    }
    LAST_LIST.with_borrow(Vec::clone)
}
