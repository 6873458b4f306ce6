//! Notes which calls are being traced, so that a failure in a device function can show them.

use vulp_ir::Span;

use super::tracer::{Tracer, at_caller, with_tracer};

/// A call, which ends when this is dropped.
pub struct ActiveCall {
    /// The caller's location, and whether that is in the library.
    span: Span,
    was_in_library: bool,
}

impl ActiveCall {
    fn new(tracer: &mut Tracer, is_library: bool) -> Self {
        Self {
            span: tracer.flow.span.clone(),
            was_in_library: std::mem::replace(&mut tracer.is_in_library, is_library),
        }
    }
}

/// Starts a call of `function`. Its twin is `#[track_caller]`, and so is whatever leads there from the user's call.
#[track_caller]
pub fn enter(function: &'static str) -> ActiveCall {
    at_caller(|tracer| {
        let call = ActiveCall::new(tracer, false);
        // The ops of the math library's routines take the location of the op that they are linked for.
        if tracer.flow.is_kernel {
            tracer.flow.span.enter(function);
        }
        call
    })
}

/// The same for a function of the standard library. A failure in that is shown at the call.
#[track_caller]
pub fn enter_library() -> ActiveCall {
    at_caller(|tracer| ActiveCall::new(tracer, true))
}

/// The same for a closure, which is the library's only if that made it.
pub(super) fn enter_closure(is_library: bool) -> ActiveCall {
    with_tracer(|tracer| ActiveCall::new(tracer, is_library))
}

impl Drop for ActiveCall {
    fn drop(&mut self) {
        with_tracer(|tracer| {
            tracer.flow.span = self.span.clone();
            tracer.is_in_library = self.was_in_library;
        });
    }
}
