//! A compiled kernel, with what its source asks of each launch.

use vulp_ir::passes::racing_store;
use vulp_ir::{Function, OpKind, Span};
use vulp_lang::__private::{Printer, printer_of};

use crate::backend::Program;
use crate::call::Kernel;
use crate::{Buffer, Error, Result};

pub(crate) struct Loaded {
    pub program: Program,
    pub demands: Demands,
}

/// Only Rust kernels have any. One from text checks its own launches.
#[derive(Default)]
pub(crate) struct Demands {
    /// The size of a workgroup, if the launch must be a whole number of them.
    pub whole_groups: Option<u64>,
    pub racing_store: Option<Span>,
    pub printer: Option<Printer>,
}

impl Demands {
    /// `function` is what `kernel` builds.
    pub(crate) fn of(kernel: &Kernel, function: &Function) -> Self {
        let &Kernel::Rust { twin, .. } = kernel else { return Self::default() };
        Self {
            whole_groups: function.group_size.filter(|_| function.contains(OpKind::Barrier)).map(u64::from),
            racing_store: racing_store(function),
            printer: function.prints.then(|| printer_of(twin)),
        }
    }

    pub(crate) fn check(&self, kernel: &str, invocations: u64) -> Result<()> {
        if let Some(size) = self.whole_groups.filter(|&size| !invocations.is_multiple_of(size)) {
            return Err(Error::invalid(format!(
                "kernel `{kernel}` has a barrier or shared memory, so it runs in whole workgroups of {size}, and \
                 {invocations} invocations are not that. Round them up with `next_multiple_of({size})`, and let the \
                 extra ones skip the buffers"
            )));
        }
        match self.racing_store.as_ref().filter(|_| invocations > 1) {
            Some(span) => Err(Error::invalid(format!(
                "kernel `{kernel}` has a data race at {span}: its {invocations} invocations store to one place. Use \
                 `vulp::atomic`, or a reduction from the crate `vulp-kernels`"
            ))),
            None => Ok(()),
        }
    }
}

/// Waits for the launch that writes `log`, and prints it, even if the kernel failed.
pub(crate) fn print(kernel: &str, printer: &Printer, log: &Buffer<u32>) -> Result<()> {
    let outcome = log.read(..1);
    let (text, is_whole) = printer.text(&log.to_vec()?);
    print!("{text}");
    if !is_whole {
        eprintln!("vulp: kernel `{kernel}` printed more than a launch can hold, so some of it is left out");
    }
    outcome.map(drop)
}
