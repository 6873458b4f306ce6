//! Notes which calls are being traced, so that a failure in a device function can show them.

use super::tracer::{at_caller, with_tracer};

/// A call of a device function, which ends when this is dropped.
pub struct ActiveCall(());

/// Starts a call of `function`. Its twin is `#[track_caller]`, and so is whatever leads there from the user's call.
#[track_caller]
pub fn enter(function: &'static str) -> ActiveCall {
    at_caller(|tracer| {
        // The ops of the math library's routines take the location of the op that they are linked for.
        if tracer.flow.is_kernel {
            tracer.flow.span.enter(function);
        }
    });
    ActiveCall(())
}

impl Drop for ActiveCall {
    fn drop(&mut self) {
        with_tracer(|tracer| tracer.flow.span.leave());
    }
}
