//! Scalar arguments that nearly always have one value, as the last stride of a view is 1.
//!
//! Where that *guess* is right, the kernel is traced with the constant. It keeps the parameter, and so its signature.

use std::cell::Cell;

use vulp_lang::__private::{Val, literal, parameter};

/// Which of a call's guesses are right.
#[derive(Clone, Copy, Default)]
pub(super) struct Guesses {
    /// A bit for each, from the lowest. Any past the last bit count as wrong.
    pub right: u32,
    count: u32,
}

thread_local! {
    /// The bits for the parameters that this thread's trace has yet to declare.
    static RIGHT: Cell<u32> = const { Cell::new(0) };
}

impl Guesses {
    #[inline]
    pub(super) fn push(&mut self, is_right: bool) {
        self.right |= u32::from(is_right).unbounded_shl(self.count);
        self.count += 1;
    }

    /// Runs a trace that takes them for granted.
    pub(super) fn during<R>(self, trace: impl FnOnce() -> R) -> R {
        RIGHT.set(self.right);
        trace()
    }
}

/// Declares the kernel's next parameter, which is most often `guess`.
pub(crate) fn guessed_parameter(guess: u32) -> Val<u32> {
    let declared = parameter();
    let right = RIGHT.get();
    RIGHT.set(right >> 1);
    if right & 1 == 1 { literal(guess) } else { declared }
}
